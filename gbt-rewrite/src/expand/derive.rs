//! The derive of `State`, which serves `#[derive(gbt::State)]`, the attribute and the command line alike.
//!
//! The command line compiles this file alone, with the user's rustc, so it reads tokens without syn. A derive gets
//! an item after `cfg` and macros have done their work, and needs only its generics and the names of its fields.

use proc_macro::{Delimiter, Group, Spacing, TokenStream, TokenTree};

/// Who asks for the derive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asker {
    /// The user, whose derive gives way where gbt adds one itself.
    User,
    /// The attribute or the command line.
    Gbt,
}

/// Implements `State` for `item`. `import` is an item that names the runtime `__gbt`.
///
/// No bound is added and nothing is asked of a field, so whatever compiles without this compiles with it.
pub fn derive_state(item: TokenStream, import: &str, asker: Asker) -> TokenStream {
    let tokens = flattened(item);
    let Some(keyword) = tokens.iter().position(|token| is_word(token, &["struct", "enum", "union"])) else {
        return TokenStream::new();
    };
    let (attributes, rest) = (attributes(&tokens[..keyword]), &tokens[keyword + 2..]);
    let is_left_to_gbt =
        |words: &Vec<String>| matches!(&*words.join("::"), "gbt::seen" | "gbt::instrument" | "instrument");
    if asker == Asker::User && attributes.iter().any(is_left_to_gbt) {
        return TokenStream::new();
    }
    if is_word(&tokens[keyword], &["union"]) {
        let message = "a union cannot be a `gbt::State`, since nothing says which field it holds";
        let error = code(&format!("compile_error! {{ {message:?} }}")).into_iter().map(|mut token| {
            token.set_span(tokens[keyword].span());
            token
        });
        return error.collect();
    }
    let name = tokens[keyword + 1].to_string();
    let (generics, body) = Generics::split(rest);
    let arms = if is_word(&tokens[keyword], &["enum"]) {
        let variants = body.map(|body| flattened(body.stream())).unwrap_or_default();
        list(&variants, Angles::OnlyAfterPaths).into_iter().map(variant).collect()
    } else {
        let is_packed =
            attributes.iter().any(|words| words[0] == "repr" && words.iter().any(|word| word == "packed"));
        arm("Self", &name, body, is_packed)
    };
    let mut items = code(import);
    items.extend(generics.implement("__gbt::State", &name, "", &format!(
        "fn fingerprint(&self, __gbt_walker: &mut __gbt::Walker<'_>) {{ use __gbt::Pick as _; match *self {{ {arms} }} }}"
    )));
    items.extend(generics.deep(&name));
    if generics.types.is_empty() && !generics.has_constants {
        let lifetimes = vec!["'static"; generics.arguments.len()].join(", ");
        items.extend(code(&format!("__gbt::register!({name}<{lifetimes}>);")));
    }
    [code("const _: () ="), braces(items), code(";")].into_iter().collect()
}

/// The parameters and the `where` clause of a type. They stay tokens, since text would lose a `$crate`.
#[derive(Default)]
struct Generics {
    /// Without their defaults, each with a comma.
    parameters: TokenStream,
    arguments: Vec<String>,
    types: Vec<String>,
    has_constants: bool,
    predicates: TokenStream,
}

impl Generics {
    /// Reads what follows a type's name, and gives its fields or variants too.
    fn split(tokens: &[TokenTree]) -> (Self, Option<&Group>) {
        let mut generics = Self::default();
        let has_parameters = tokens.first().is_some_and(|first| is_punct(first, '<'));
        let end = depths(tokens, Angles::All).position(|depth| depth == 0).filter(|_| has_parameters);
        for parameter in end.map(|end| list(&tokens[1..end], Angles::All)).unwrap_or_default() {
            generics.add(after_attributes(parameter));
        }
        let (body, clause) = match &tokens[end.map_or(0, |end| end + 1)..] {
            [TokenTree::Group(body), clause @ ..] | [clause @ .., TokenTree::Group(body)] => {
                (Some(body), clause)
            }
            clause => (None, clause),
        };
        generics.predicates = clause.iter().skip(1).filter(|token| !is_punct(token, ';')).cloned().collect();
        (generics, body)
    }

    fn add(&mut self, parameter: &[TokenTree]) {
        let mut tokens = parameter.iter().zip(depths(parameter, Angles::All));
        let default = tokens.position(|(token, depth)| depth == 0 && is_punct(token, '='));
        self.parameters.extend(parameter[..default.unwrap_or(parameter.len())].iter().cloned());
        self.parameters.extend(code(","));
        self.arguments.push(match parameter {
            [quote, name, ..] if is_punct(quote, '\'') => format!("'{name}"),
            [keyword, name, ..] if is_word(keyword, &["const"]) => {
                self.has_constants = true;
                name.to_string()
            }
            _ => {
                self.types.push(parameter[0].to_string());
                parameter[0].to_string()
            }
        });
    }

    fn implement(&self, trait_path: &str, name: &str, bounds: &str, items: &str) -> TokenStream {
        let head = format!("> {trait_path} for {name}<{}> where {bounds}", self.arguments.join(", "));
        let start = code("#[automatically_derived] impl<");
        [start, self.parameters.clone(), code(&head), self.predicates.clone(), braces(code(items))]
            .into_iter()
            .collect()
    }

    /// The walk for code that knows the type's arguments, and so can tell the fields how to see them.
    fn deep(&self, name: &str) -> TokenStream {
        let each = |write: fn(&String) -> String| self.types.iter().map(write).collect::<String>();
        let walk = match &*each(|name| format!("__gbt::Known::of::<{name}>(),")) {
            "" => "__gbt::State::fingerprint(self, __gbt_walker)".to_owned(),
            known => format!(
                "__gbt_walker.knowing(&[{known}], __gbt::seen(\"\", self, __gbt::State::fingerprint))"
            ),
        };
        let bounds = each(|name| format!("{name}: __gbt::See<__gbt::Deep>,"));
        let method = format!("fn see(&self, __gbt_walker: &mut __gbt::Walker<'_>) {{ {walk} }}");
        self.implement("__gbt::See<__gbt::Deep>", name, &bounds, &method)
    }
}

fn variant(tokens: &[TokenTree]) -> String {
    let (name, rest) = after_attributes(tokens).split_first().expect("rustc has parsed the variant");
    let fields = if let [TokenTree::Group(fields), ..] = rest { Some(fields) } else { None };
    arm(&format!("Self::{name}"), &name.to_string(), fields, false)
}

/// The arm that walks one struct or variant.
fn arm(path: &str, name: &str, fields: Option<&Group>, is_packed: bool) -> String {
    let are_named = fields.is_some_and(|fields| fields.delimiter() == Delimiter::Brace);
    let tokens = fields.map(|fields| flattened(fields.stream())).unwrap_or_default();
    let (mut pattern, mut copies, mut seen) = (String::new(), String::new(), String::new());
    for (index, field) in list(&tokens, Angles::All).into_iter().enumerate() {
        let declaration = after_attributes(field);
        if attributes(&field[..field.len() - declaration.len()]).iter().any(|words| words == &["gbt", "skip"])
        {
            continue;
        }
        let colon = declaration.iter().position(|token| is_punct(token, ':')).filter(|_| are_named);
        let label = colon.map(|colon| declaration[colon - 1].to_string());
        let (member, value) = (label.clone().unwrap_or(index.to_string()), format!("__gbt_{index}"));
        if is_packed {
            copies += &format!("let {value} = &*unsafe {{ __gbt::unaligned(&raw const self.{member}) }};");
        } else {
            pattern += &format!("{member}: ref {value},");
        }
        let label = label.unwrap_or_default().replace("r#", "");
        seen += &format!("__gbt::seen({label:?}, {value}, __gbt::token({value}).gbt_sight()),");
    }
    format!(
        "{path} {{ {pattern} .. }} => {{ {copies} __gbt_walker.record({:?}, &[{seen}]) }}",
        name.replace("r#", "")
    )
}

/// Which `<` open a bracket. In a variant's discriminant, most compare or shift.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Angles {
    All,
    OnlyAfterPaths,
}

/// How many angle brackets are open after each token.
fn depths(tokens: &[TokenTree], angles: Angles) -> impl Iterator<Item = usize> {
    let mut depth = 0usize;
    tokens.iter().enumerate().map(move |(at, token)| {
        let follows = |character| at > 0 && is_punct(&tokens[at - 1], character);
        let is_arrow = follows('-')
            && matches!(&tokens[at - 1], TokenTree::Punct(dash) if dash.spacing() == Spacing::Joint);
        if is_punct(token, '<') && (angles == Angles::All || depth > 0 || follows(':')) {
            depth += 1;
        } else if is_punct(token, '>') && !is_arrow {
            depth = depth.saturating_sub(1);
        }
        depth
    })
}

/// The parts of a list with commas.
fn list(tokens: &[TokenTree], angles: Angles) -> Vec<&[TokenTree]> {
    let mut depths = depths(tokens, angles);
    tokens
        .split(|token| depths.next() == Some(0) && is_punct(token, ','))
        .filter(|part| !part.is_empty())
        .collect()
}

fn after_attributes(mut tokens: &[TokenTree]) -> &[TokenTree] {
    while let [pound, _, rest @ ..] = tokens
        && is_punct(pound, '#')
    {
        tokens = rest;
    }
    tokens
}

/// The words of each attribute among `tokens`: `gbt` and `skip` for both `#[gbt::skip]` and `#[gbt(skip)]`.
fn attributes(tokens: &[TokenTree]) -> Vec<Vec<String>> {
    fn words(tokens: TokenStream) -> Vec<String> {
        let of_token = |token| match token {
            TokenTree::Ident(word) => vec![word.to_string()],
            TokenTree::Group(group) => words(group.stream()),
            _ => Vec::new(),
        };
        tokens.into_iter().flat_map(of_token).collect()
    }
    let brackets = tokens.iter().filter_map(|token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => Some(words(group.stream())),
        _ => None,
    });
    brackets.collect()
}

/// `tokens`, without the invisible groups around a macro's `$name` or `$lifetime`. Those around types stay.
fn flattened(tokens: TokenStream) -> Vec<TokenTree> {
    let open = |token| match token {
        TokenTree::Group(group)
            if group.delimiter() == Delimiter::None && group.stream().into_iter().count() <= 2 =>
        {
            flattened(group.stream())
        }
        token => vec![token],
    };
    tokens.into_iter().flat_map(open).collect()
}

fn is_word(token: &TokenTree, words: &[&str]) -> bool {
    matches!(token, TokenTree::Ident(word) if words.contains(&&*word.to_string()))
}

fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

fn code(text: &str) -> TokenStream {
    text.parse().expect("the derive keeps brackets balanced")
}

fn braces(tokens: TokenStream) -> TokenStream {
    TokenTree::from(Group::new(Delimiter::Brace, tokens)).into()
}
