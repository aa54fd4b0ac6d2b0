//! What may run what, judged by names.
//!
//! Without types, a method call may be any method of that name, and naming a type may run any of its impls of
//! foreign traits (`Drop`, `Display`, operators). So the graph errs on the side of too many edges.

use super::scope::{Meaning, Namespace, Placed, Scope, names};
use super::{Constants, effects};
use gbt_model::FunctionKey;
use gbt_program::CrateSource;
use gbt_syntax::{Function, Role, SourceFile};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use syn::Item;
use syn::visit::Visit;

#[derive(Default)]
pub(super) struct Graph {
    nodes: Vec<Node>,
    by_name: BTreeMap<String, Vec<usize>>,
    by_key: BTreeMap<FunctionKey, usize>,
}

/// A function, a type, a constant or a macro.
#[derive(Default)]
struct Node {
    key: Option<FunctionKey>,
    /// The type or trait that it belongs to.
    owner: Option<String>,
    is_type: bool,
    /// Whether it may run without being named.
    implicit: bool,
    module: String,
    /// Whether its file deals in paths, so that `exists` may be that of `Path`.
    near_paths: bool,
    mentions: BTreeSet<Mention>,
    constants: Constants,
    edges: Vec<usize>,
    effect: Option<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Mention {
    Path(Vec<String>),
    Method(String),
    /// An `extern` block or assembly.
    Foreign,
}

/// What lies behind one function or type.
#[derive(Default)]
pub(super) struct Reach {
    pub functions: Vec<FunctionKey>,
    pub constants: Constants,
    pub effect: Option<String>,
}

impl Graph {
    /// `worldly` has the names of the dependencies that can reach outside the process.
    pub fn new(source: &CrateSource, scope: &Scope<'_>, worldly: &BTreeSet<String>) -> Self {
        let mut graph = Self::default();
        for file in &source.files {
            let near_paths = file.source.text().contains("Path");
            for function in file.functions.iter().filter(|it| it.role == Role::Product) {
                graph.add_function(function, file, scope, near_paths);
            }
        }
        scope.items.iter().for_each(|placed| graph.add_item(placed));
        for index in 0..graph.nodes.len() {
            graph.nodes[index].edges = graph.edges(index, scope);
            if graph.nodes[index].effect.is_none() {
                graph.nodes[index].effect = graph.own_effect(&graph.nodes[index], scope, worldly);
            }
        }
        graph
    }

    pub fn constants(&self) -> Constants {
        let mut all = Constants::default();
        self.nodes.iter().for_each(|node| all.add_all(&node.constants));
        all
    }

    pub fn reach_of_function(&self, key: FunctionKey) -> Reach {
        self.reach(self.by_key.get(&key).copied())
    }

    pub fn reach_of_type(&self, name: &str) -> Reach {
        self.reach(self.named(name).filter(|index| self.nodes[*index].is_type))
    }

    /// Breadth first, so that the nearest constants fill the pool and the nearest effect is the one named.
    fn reach(&self, start: impl IntoIterator<Item = usize>) -> Reach {
        let mut pending: VecDeque<usize> = start.into_iter().collect();
        let mut seen: BTreeSet<usize> = pending.iter().copied().collect();
        let mut reach = Reach::default();
        while let Some(node) = pending.pop_front().map(|index| &self.nodes[index]) {
            reach.functions.extend(node.key);
            reach.constants.add_all(&node.constants);
            reach.effect = reach.effect.or_else(|| node.effect.clone());
            pending.extend(node.edges.iter().filter(|next| seen.insert(**next)));
        }
        reach
    }

    fn add_function(&mut self, function: &Function, file: &SourceFile, scope: &Scope<'_>, near_paths: bool) {
        let owner = function.owner.as_ref();
        let own_trait = |path| {
            matches!(scope.resolve(&function.module, &names(path), Namespace::Types), Meaning::Item(_))
        };
        let mut node = Node {
            key: Some(function.key),
            owner: owner.and_then(|it| it.self_type.as_ref()).and_then(type_name),
            implicit: owner.and_then(|it| it.trait_path.as_ref()).is_some_and(|path| !own_trait(path)),
            module: function.module.clone(),
            near_paths,
            ..Node::default()
        };
        node.read(function.body.to_token_stream());
        node.read(
            function
                .signature
                .iter()
                .flat_map(|it| [it.inputs.to_token_stream(), it.output.to_token_stream()])
                .collect(),
        );
        node.mentions.extend(node.owner.clone().map(|name| Mention::Path(vec![name])));
        node.constants.visit_block(&function.body);
        node.constants.add_documentation(&function.attrs);
        self.by_key.insert(function.key, self.nodes.len());
        self.push(file.source.slice(function.name_range.clone()), node);
    }

    fn add_item(&mut self, placed: &Placed<'_>) {
        let node =
            |is_type| Node { module: placed.module.clone(), is_type, near_paths: true, ..Node::default() };
        let mut add = |name: &syn::Ident, mut node: Node, tokens: TokenStream, attrs: &[syn::Attribute]| {
            node.read(tokens);
            node.constants.add_documentation(attrs);
            self.push(&name.to_string(), node);
        };
        let valued = |expr| {
            let mut node = node(false);
            node.constants.visit_expr(expr);
            node
        };
        match placed.item {
            Item::Const(it) => add(&it.ident, valued(&it.expr), it.expr.to_token_stream(), &[]),
            Item::Static(it) => add(&it.ident, valued(&it.expr), it.expr.to_token_stream(), &[]),
            Item::Struct(it) => add(&it.ident, node(true), field_types(&it.fields), &it.attrs),
            Item::Enum(it) => {
                add(
                    &it.ident,
                    node(true),
                    it.variants.iter().map(|it| field_types(&it.fields)).collect(),
                    &it.attrs,
                );
            }
            Item::Type(it) => add(&it.ident, node(false), it.ty.to_token_stream(), &[]),
            Item::Macro(it) if let Some(name) = &it.ident => {
                add(name, node(false), it.mac.tokens.clone(), &[])
            }
            Item::Macro(it) => {
                // `thread_local!` and its like define statics whose initialisers run on first use.
                let tokens: Vec<TokenTree> = it.mac.tokens.clone().into_iter().collect();
                for pair in tokens.windows(2) {
                    if let [TokenTree::Ident(keyword), TokenTree::Ident(name)] = pair
                        && (keyword == "static" || keyword == "ref")
                    {
                        add(name, node(false), it.mac.tokens.clone(), &[]);
                    }
                }
            }
            Item::Impl(block) => {
                for item in &block.items {
                    if let syn::ImplItem::Const(it) = item {
                        let node = Node { owner: type_name(&block.self_ty), ..valued(&it.expr) };
                        add(&it.ident, node, it.expr.to_token_stream(), &[]);
                    }
                }
            }
            Item::ForeignMod(block) => {
                for item in &block.items {
                    if let syn::ForeignItem::Fn(it) = item {
                        let effect = Some(format!("foreign code (`{}`)", it.sig.ident));
                        add(&it.sig.ident, Node { effect, ..node(false) }, TokenStream::new(), &[]);
                    }
                }
            }
            _ => {}
        }
    }

    fn push(&mut self, name: &str, node: Node) {
        self.by_name.entry(name.to_owned()).or_default().push(self.nodes.len());
        self.nodes.push(node);
    }

    fn named(&self, name: &str) -> impl Iterator<Item = usize> + use<'_> {
        self.by_name.get(name).into_iter().flatten().copied()
    }

    fn edges(&self, index: usize, scope: &Scope<'_>) -> Vec<usize> {
        let node = &self.nodes[index];
        let mut edges = BTreeSet::new();
        for mention in &node.mentions {
            match mention {
                Mention::Method(name) => {
                    edges.extend(self.named(name).filter(|it| self.answers_to_name(*it)))
                }
                Mention::Path(path) => self.path_edges(node, path, scope, &mut edges),
                Mention::Foreign => {}
            }
        }
        if node.is_type {
            let owns = |other: &Node| {
                other.owner.as_ref().is_some_and(|name| self.named(name).any(|it| it == index))
            };
            edges.extend(
                (0..self.nodes.len()).filter(|it| self.nodes[*it].implicit && owns(&self.nodes[*it])),
            );
        }
        edges.into_iter().collect()
    }

    /// Whether any method call of the right name may run this node. The impl of a foreign trait for one of the
    /// crate's types is reached through that type instead, or one `next` would stand for every iterator.
    fn answers_to_name(&self, index: usize) -> bool {
        let node = &self.nodes[index];
        let of_own_type =
            node.owner.iter().flat_map(|name| self.named(name)).any(|it| self.nodes[it].is_type);
        node.key.is_some() && !(node.implicit && of_own_type)
    }

    fn path_edges(&self, node: &Node, path: &[String], scope: &Scope<'_>, edges: &mut BTreeSet<usize>) {
        // An import may have renamed what the path names.
        let defined = |namespace| match scope.resolve(&node.module, path, namespace) {
            Meaning::Item(index) => scope.name(index),
            _ => None,
        };
        let renamed: Vec<String> =
            [Namespace::Values, Namespace::Types].into_iter().filter_map(defined).collect();
        let unowned = |index: &usize| self.nodes[*index].owner.is_none();
        edges.extend(path.iter().chain(&renamed).flat_map(|name| self.named(name)).filter(unowned));
        let [.., qualifier, name] = path else { return };
        let qualifier = node.owner.as_ref().filter(|_| qualifier == "Self").unwrap_or(qualifier);
        let certain = self.named(qualifier).any(|it| self.nodes[it].is_type) || is_std_type(qualifier);
        edges.extend(
            self.named(name).filter(|it| !certain || self.nodes[*it].owner.as_ref() == Some(qualifier)),
        );
    }

    fn own_effect(&self, node: &Node, scope: &Scope<'_>, worldly: &BTreeSet<String>) -> Option<String> {
        let of_path = |path: &[String], known: fn(&[String]) -> Option<&'static str>| match known(path) {
            Some(what) => Some(format!("{what} (`{}`)", path.join("::"))),
            None if path.len() > 1 && worldly.contains(&path[0]) => {
                Some(format!("the crate `{}`, which uses files, the network or other processes", path[0]))
            }
            None => None,
        };
        let mentioned = node.mentions.iter().find_map(|mention| match mention {
            Mention::Path(path) => [Namespace::Values, Namespace::Types].into_iter().find_map(|namespace| {
                let Meaning::External(path) = scope.resolve(&node.module, path, namespace) else {
                    return None;
                };
                of_path(&path, effects::of_path)
            }),
            Mention::Method(name) if node.near_paths || self.named(name).next().is_none() => {
                effects::of_method(name).map(|what| format!("{what} (`{name}`)"))
            }
            Mention::Method(_) => None,
            Mention::Foreign => Some("foreign code".to_owned()),
        });
        let glob = |mut path: Vec<String>| {
            let named = effects::of_glob(&path).map(|what| format!("{what} (`{}::*`)", path.join("::")));
            path.push("*".into());
            named.or_else(|| of_path(&path, |_| None))
        };
        mentioned.or_else(|| scope.external_globs(&node.module).into_iter().find_map(glob))
    }
}

impl Node {
    fn read(&mut self, tokens: TokenStream) {
        self.constants.add_tokens(tokens.clone(), false);
        mentions(tokens, &[], &mut self.mentions);
    }
}

/// Collects the paths and method names in `tokens`. `prefix` is the path before the braces of an import.
fn mentions(tokens: TokenStream, prefix: &[String], found: &mut BTreeSet<Mention>) {
    let mut path: Vec<String> = Vec::new();
    let (mut colons, mut dots) = (0, 0);
    for token in tokens {
        let continued = colons == 2 && !path.is_empty();
        match &token {
            TokenTree::Punct(punct) if punct.as_char() == ':' => {
                colons += 1;
                continue;
            }
            TokenTree::Ident(name) if continued => path.push(name.to_string()),
            TokenTree::Group(group) if continued && group.delimiter() == Delimiter::Brace => {
                mentions(group.stream(), &path, found);
            }
            _ => {
                let foreign = path == ["asm"] || path == ["extern"] && matches!(token, TokenTree::Literal(_));
                found.extend(foreign.then_some(Mention::Foreign));
                found.extend((!path.is_empty()).then(|| Mention::Path(std::mem::take(&mut path))));
                match &token {
                    // After `>::` the qualifier is a type with arguments, which may be any.
                    TokenTree::Ident(name) if dots == 1 || colons == 2 && name != "std" => {
                        found.insert(Mention::Method(name.to_string()));
                        path.extend((colons == 2).then(|| name.to_string()));
                    }
                    TokenTree::Ident(name) => path = [prefix, &[name.to_string()]].concat(),
                    TokenTree::Group(group) => mentions(group.stream(), &[], found),
                    _ => {}
                }
            }
        }
        dots = if matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '.') { dots + 1 } else { 0 };
        colons = 0;
    }
    found.extend((!path.is_empty()).then_some(Mention::Path(path)));
}

fn field_types(fields: &syn::Fields) -> TokenStream {
    fields.iter().map(|field| &field.ty).map(|ty| quote::quote!(#ty,)).collect()
}

fn type_name(ty: &syn::Type) -> Option<String> {
    match ty {
        syn::Type::Path(path) => names(&path.path).pop(),
        syn::Type::Reference(reference) => type_name(&reference.elem),
        other => Some(other.to_token_stream().to_string()),
    }
}

/// Whether `name::new` and the like surely belong to std, and so to none of the crate's types.
fn is_std_type(name: &str) -> bool {
    let containers =
        ["Vec", "String", "Box", "Rc", "Arc", "Cell", "RefCell", "Mutex", "Duration", "PathBuf", "Path"];
    containers.contains(&name) || ["Map", "Set", "Deque", "Heap"].iter().any(|end| name.ends_with(end))
}
