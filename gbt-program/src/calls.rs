//! What may run what, judged by names.
//!
//! Without types, a method call may be any method of that name, and naming a type may run any of its impls of
//! foreign traits (`Drop`, `Display`, operators). So the graph errs on the side of too many edges.

use crate::mentions::{self, Mention};
use crate::syntax::{is_standard_crate, item_attributes, last_name};
use crate::{Def, Items, ModuleId, Namespace, Program, effects};
use gbt_syntax::{Function, Presence, Role, SourceFile, is_punct, is_word};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use syn::Item;

/// The functions, types, constants and macros of some programs, and which of them each may run.
#[derive(Default)]
pub struct CallGraph<'a> {
    nodes: Vec<CallNode<'a>>,
    by_name: BTreeMap<String, Vec<usize>>,
    /// The functions that may run without being named, by the name of their type.
    implicit: BTreeMap<String, Vec<usize>>,
    edges: Vec<Vec<usize>>,
    /// The methods that may be called through a trait object, by the name of their type.
    dynamic: BTreeMap<String, Vec<usize>>,
}

/// A function, a type, a constant or a macro.
#[expect(missing_docs, reason = "the names say it")]
pub struct CallNode<'a> {
    pub name: String,
    pub code: NodeCode<'a>,
    /// The tokens whose names count.
    pub tokens: Vec<TokenStream>,
    /// The type that it belongs to.
    owner: Option<String>,
    /// Whether it may run without being named.
    is_implicit: bool,
    is_test: bool,
    items: &'a Items,
    module: ModuleId,
    /// Whether its file deals in paths, so that `exists` may be that of `Path`.
    near_paths: bool,
    mentions: BTreeSet<Mention>,
}

/// What a [`CallNode`] is.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "the names say it")]
pub enum NodeCode<'a> {
    Function(&'a Function),
    /// A constant, with its value.
    Const(&'a syn::Expr),
    Static(&'a syn::ItemStatic),
    /// A struct or an enum, with its attributes.
    Type(&'a [syn::Attribute]),
    /// A function of an `extern` block.
    Foreign,
    /// An alias, a macro, or a static that a macro declares.
    Other,
}

impl<'a> CallGraph<'a> {
    /// The graph of `programs`, which may call each other. Test code is part of it if `most` is [`Role::Test`].
    pub fn new(programs: impl IntoIterator<Item = &'a Program>, most: Role) -> Self {
        let (mut graph, mut objects) = (Self::default(), BTreeSet::new());
        for program in programs {
            let items = program.items();
            for file in &program.files {
                let words = Vec::from_iter(mentions::words(file.source.text()));
                let after = (0..words.len()).filter(|at| words[*at] == "dyn").map(|at| &words[at + 1..]);
                objects.extend(after.filter_map(|path| {
                    path.iter().copied().find(|word| word.starts_with(char::is_uppercase))
                }));
                let is_path = |word: &str| word.ends_with("Path") || word.ends_with("PathBuf");
                let near_paths = mentions::words(file.source.text()).any(is_path);
                for function in file.functions.iter().filter(|function| function.role <= most) {
                    graph.add_function(function, file, items, near_paths);
                }
            }
            for file in program.files.iter().filter(|file| file.context.role <= most) {
                graph.add_items(&file.ast.items, &file.context.module, file, items, most);
            }
        }
        for (index, node) in graph.nodes.iter().enumerate() {
            if let (NodeCode::Function(Function { owner: Some(owner), .. }), Some(name)) =
                (node.code, &node.owner)
                && owner.trait_path.as_ref().is_some_and(|path| objects.contains(&*last_name(path)))
            {
                graph.dynamic.entry(name.clone()).or_default().push(index);
            }
        }
        graph.edges = graph.nodes.iter().map(|node| graph.edges_of(node)).collect();
        graph
    }

    /// Its nodes, which their indices here stand for.
    pub fn nodes(&self) -> &[CallNode<'a>] {
        &self.nodes
    }

    /// The structs and enums that have this name.
    pub fn types_named(&self, name: &str) -> impl Iterator<Item = usize> {
        self.named(name).filter(|index| matches!(self.nodes[*index].code, NodeCode::Type(_)))
    }

    /// The nodes that `node` itself may run.
    pub fn named_by(&self, node: usize) -> &[usize] {
        &self.edges[node]
    }

    /// The nodes of `start` and all that they may run, the nearest first.
    pub fn reached_from(&self, start: impl IntoIterator<Item = usize>) -> Vec<usize> {
        breadth_first(&self.edges, start)
    }

    /// As [`CallGraph::reached_from`], for a caller that answers for the values that it passes in. So a method counts only
    /// once its type is named, and whatever names a type may have made a trait object of it. Product code runs no test code.
    pub fn run_by(&self, start: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut order = Vec::from_iter(start);
        let (mut seen, mut next) = (BTreeSet::from_iter(order.iter().copied()), 0);
        let mut waiting = BTreeMap::<&str, Vec<usize>>::new();
        while let Some(&index) = order.get(next) {
            let node = &self.nodes[index];
            next += 1;
            let mut callees = self.edges[index].clone();
            callees.retain(|callee| node.is_test || !self.nodes[*callee].is_test);
            if matches!(node.code, NodeCode::Type(_)) {
                callees.extend(waiting.remove(&*node.name).into_iter().flatten());
                callees.extend(self.dynamic.get(&node.name).into_iter().flatten());
            }
            for callee in callees {
                let owner = self.nodes[callee].owner.as_deref();
                let is_unnamed = |name: &&str| {
                    self.types_named(name).next().is_some()
                        && !self.types_named(name).any(|ty| seen.contains(&ty))
                };
                match owner.filter(is_unnamed) {
                    Some(name) => waiting.entry(name).or_default().push(callee),
                    None => order.extend(seen.insert(callee).then_some(callee)),
                }
            }
        }
        order
    }

    /// The nodes of `ends` and all that may run them.
    pub fn leading_to(&self, ends: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut callers = vec![Vec::new(); self.nodes.len()];
        for (caller, callees) in self.edges.iter().enumerate() {
            callees.iter().for_each(|callee| callers[*callee].push(caller));
        }
        breadth_first(&callers, ends)
    }

    /// What `node` itself can reach outside the process, in words. `worldly` has the names of the dependencies
    /// that can reach anything there.
    pub fn effect_of(&self, node: &CallNode<'_>, worldly: &BTreeSet<String>) -> Option<String> {
        if matches!(node.code, NodeCode::Foreign) {
            return Some(format!("foreign code (`{}`)", node.name));
        }
        let of_crate = |name: &String| {
            let what = || format!("the crate `{name}`, which uses files, the network or other processes");
            worldly.contains(name).then(what)
        };
        let of_path = |path: Vec<String>| {
            let known = effects::of_path(&path).map(|what| format!("{what} (`{}`)", path.join("::")));
            known.or_else(|| of_crate(path.first().filter(|_| path.len() > 1)?))
        };
        let mentioned = node.mentions.iter().find_map(|mention| match mention {
            Mention::Path(path) => node.meanings(path).into_iter().find_map(|meaning| match meaning {
                Some(Def::External(full)) => of_path(full),
                Some(Def::Opaque(_)) | None => of_path(path.clone()),
                Some(_) => None,
            }),
            Mention::Method(name) if node.near_paths || self.named(name).next().is_none() => {
                effects::of_method(name).map(|what| format!("{what} (`{name}`)"))
            }
            Mention::Method(_) => None,
            Mention::Foreign { .. } => Some("foreign code".to_owned()),
        });
        let of_glob = |path: &[String]| {
            let known = effects::of_glob(path).map(|what| format!("{what} (`{}::*`)", path.join("::")));
            known.or_else(|| of_crate(path.first()?))
        };
        mentioned.or_else(|| node.items.external_globs(node.module).into_iter().find_map(of_glob))
    }

    fn add_function(
        &mut self,
        function: &'a Function,
        file: &SourceFile,
        items: &'a Items,
        near_paths: bool,
    ) {
        let Some(module) = items.module_named(&function.module) else { return };
        let is_foreign = |path| !matches!(items.resolve(module, path, Namespace::Type), Some(Def::Trait(..)));
        let types = |syn::Signature { inputs, output, .. }: &syn::Signature| quote::quote!(#inputs #output);
        let (name, owner) = (file.source.slice(function.name_range.clone()), function.owner.as_ref());
        let tokens = vec![function.body.to_token_stream(), function.signature.iter().map(types).collect()];
        let mut node = CallNode {
            owner: owner.and_then(|owner| owner.self_type.as_ref()).map(type_name),
            is_implicit: owner.and_then(|owner| owner.trait_path.as_ref()).is_some_and(is_foreign),
            near_paths,
            is_test: function.role == Role::Test || items[module].is_test,
            ..CallNode::new(name.to_owned(), NodeCode::Function(function), tokens, items, module)
        };
        node.mentions.extend(node.owner.clone().map(|name| Mention::Path(vec![name])));
        self.push(node);
    }

    fn add_items(&mut self, list: &'a [Item], path: &str, file: &SourceFile, items: &'a Items, most: Role) {
        let Some(module) = items.module_named(path) else { return };
        let last_kept = if most == Role::Test { Presence::TestOnly } else { Presence::Live };
        for item in list.iter().filter(|item| file.context.cfg.presence(item_attributes(item)) <= last_kept) {
            if let Item::Mod(syn::ItemMod { ident, content: Some((_, inner)), .. }) = item {
                self.add_items(inner, &format!("{path}::{ident}"), file, items, most);
            }
            let owner = if let Item::Impl(block) = item { Some(type_name(&block.self_ty)) } else { None };
            for (name, code, tokens) in nodes_of(item) {
                let node = CallNode::new(name, code, vec![tokens], items, module);
                self.push(CallNode { owner: owner.clone(), ..node });
            }
        }
    }

    fn push(&mut self, node: CallNode<'a>) {
        self.by_name.entry(node.name.clone()).or_default().push(self.nodes.len());
        if let Some(owner) = node.owner.as_ref().filter(|_| node.is_implicit) {
            self.implicit.entry(owner.clone()).or_default().push(self.nodes.len());
        }
        self.nodes.push(node);
    }

    fn named(&self, name: &str) -> impl Iterator<Item = usize> {
        self.by_name.get(name).into_iter().flatten().copied()
    }

    fn edges_of(&self, node: &CallNode<'_>) -> Vec<usize> {
        let mut edges = BTreeSet::new();
        for mention in &node.mentions {
            match mention {
                Mention::Method(name) => {
                    edges.extend(self.named(name).filter(|other| self.answers_to_name(*other)))
                }
                Mention::Path(path) => self.path_edges(node, path, &mut edges),
                Mention::Foreign { .. } => {}
            }
        }
        if matches!(node.code, NodeCode::Type(_)) {
            edges.extend(self.implicit.get(&node.name).into_iter().flatten());
        }
        edges.into_iter().collect()
    }

    /// Whether any method call of the right name may run this node. The impl of a foreign trait for one of the
    /// crate's types is reached through that type instead, or one `next` would stand for every iterator.
    fn answers_to_name(&self, index: usize) -> bool {
        let node = &self.nodes[index];
        let of_own_type = node.owner.iter().any(|name| self.types_named(name).next().is_some());
        matches!(node.code, NodeCode::Function(_)) && !(node.is_implicit && of_own_type)
    }

    fn path_edges(&self, node: &CallNode<'_>, path: &[String], edges: &mut BTreeSet<usize>) {
        // An import may have renamed what the path names, also if that is in another of the programs.
        let meanings: Vec<Def> = node.meanings(path).into_iter().flatten().collect();
        let renamed = meanings.iter().filter_map(|def| match def {
            Def::External(full) if path.len() == 1 && !is_standard_crate(&full[0]) => {
                full.last().map(String::as_str)
            }
            _ => node.items.name_of(def),
        });
        let names = path.iter().map(String::as_str).chain(renamed);
        edges.extend(
            names.flat_map(|name| self.named(name)).filter(|other| self.nodes[*other].owner.is_none()),
        );
        let [.., qualifier, name] = path else { return };
        let qualifier = node.owner.as_ref().filter(|_| qualifier == "Self").unwrap_or(qualifier);
        let certain = self.types_named(qualifier).next().is_some() || is_std_type(qualifier);
        edges.extend(
            self.named(name).filter(|other| !certain || self.nodes[*other].owner.as_ref() == Some(qualifier)),
        );
    }
}

impl<'a> CallNode<'a> {
    fn new(
        name: String,
        code: NodeCode<'a>,
        tokens: Vec<TokenStream>,
        items: &'a Items,
        module: ModuleId,
    ) -> Self {
        let mut mentions = BTreeSet::new();
        for part in &tokens {
            mentions::scan(part.clone(), &mut |mention, _| _ = mentions.insert(mention));
        }
        let (owner, is_implicit, near_paths) = (None, false, true);
        Self {
            name,
            code,
            tokens,
            owner,
            is_implicit,
            is_test: items[module].is_test,
            items,
            module,
            near_paths,
            mentions,
        }
    }

    /// What `path` may mean as a value, and as a type.
    fn meanings(&self, path: &[String]) -> Vec<Option<Def>> {
        let mut meanings = Vec::new();
        for space in [Namespace::Value, Namespace::Type] {
            let meaning = self.items.resolve_mention(self.module, path, space);
            // Other crates' items are not told apart by kind: `fs::write` and `core::write` seem to clash.
            if let Some(Def::Opaque(name)) = &meaning {
                meanings.extend(self.items.imports_of(name, space).into_iter().map(Some));
            }
            meanings.push(meaning);
        }
        meanings
    }
}

/// The nodes that `item` defines, other than functions with bodies: each with its name and its tokens.
fn nodes_of(item: &Item) -> Vec<(String, NodeCode<'_>, TokenStream)> {
    let node =
        |name: &syn::Ident, code, tokens: &dyn ToTokens| (name.to_string(), code, tokens.to_token_stream());
    match item {
        Item::Const(constant) => vec![node(&constant.ident, NodeCode::Const(&constant.expr), &constant.expr)],
        Item::Static(variable) => vec![node(&variable.ident, NodeCode::Static(variable), &variable.expr)],
        Item::Struct(record) => {
            vec![node(&record.ident, NodeCode::Type(&record.attrs), &field_types(&record.fields))]
        }
        Item::Enum(choice) => {
            let types =
                TokenStream::from_iter(choice.variants.iter().map(|variant| field_types(&variant.fields)));
            vec![node(&choice.ident, NodeCode::Type(&choice.attrs), &types)]
        }
        Item::Type(alias) => vec![node(&alias.ident, NodeCode::Other, &alias.ty)],
        Item::Macro(syn::ItemMacro { ident: Some(name), mac, .. }) => {
            vec![node(name, NodeCode::Other, &mac.tokens)]
        }
        // `thread_local!` and its like define statics whose initialisers run on first use.
        Item::Macro(call) => {
            let statics = static_declarations(call.mac.tokens.clone()).into_iter();
            statics.map(|(name, tokens)| (name, NodeCode::Other, tokens.into_iter().collect())).collect()
        }
        Item::Impl(block) => Vec::from_iter(block.items.iter().filter_map(|member| match member {
            syn::ImplItem::Const(constant) => {
                Some(node(&constant.ident, NodeCode::Const(&constant.expr), &constant.expr))
            }
            _ => None,
        })),
        Item::ForeignMod(block) => Vec::from_iter(block.items.iter().filter_map(|member| match member {
            syn::ForeignItem::Fn(function) => {
                Some(node(&function.sig.ident, NodeCode::Foreign, &TokenStream::new()))
            }
            _ => None,
        })),
        _ => Vec::new(),
    }
}

/// The name and the tokens of each static among `tokens`. `lazy_static!` has a syntax of its own for them.
pub(crate) fn static_declarations(tokens: TokenStream) -> Vec<(String, Vec<TokenTree>)> {
    let tokens = Vec::from_iter(tokens);
    let declaration = |statement: &[TokenTree]| {
        // In `'static` the word follows a quote.
        let is_keyword = |at: &usize| {
            is_word(&statement[*at], "static") && (*at == 0 || !is_punct(&statement[at - 1], '\''))
        };
        let rest = &statement[(0..statement.len()).find(is_keyword)?..];
        let name = rest[1..].iter().find(|token| !is_word(token, "ref") && !is_word(token, "mut"))?;
        Some((name.to_string(), rest.to_vec()))
    };
    tokens.split(|token| is_punct(token, ';')).filter_map(declaration).collect()
}

fn breadth_first(edges: &[Vec<usize>], start: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut pending = VecDeque::from_iter(start);
    let (mut seen, mut order) = (BTreeSet::from_iter(pending.iter().copied()), Vec::new());
    while let Some(index) = pending.pop_front() {
        order.push(index);
        pending.extend(edges[index].iter().filter(|next| seen.insert(**next)));
    }
    order
}

fn field_types(fields: &syn::Fields) -> TokenStream {
    fields.iter().map(|field| &field.ty).map(|ty| quote::quote!(#ty,)).collect()
}

fn type_name(ty: &syn::Type) -> String {
    match ty {
        syn::Type::Path(path) => last_name(&path.path),
        syn::Type::Reference(reference) => type_name(&reference.elem),
        other => other.to_token_stream().to_string(),
    }
}

/// Whether `name::new` and the like surely belong to std, and so to none of the crate's types.
fn is_std_type(name: &str) -> bool {
    let containers =
        ["Vec", "String", "Box", "Rc", "Arc", "Cell", "RefCell", "Mutex", "Duration", "PathBuf", "Path"];
    containers.contains(&name) || ["Map", "Set", "Deque", "Heap"].iter().any(|end| name.ends_with(end))
}
