//! Finding the functions and types of one file.

mod finder;
mod lenient;
mod loose;
mod macro_items;
mod template;
mod token_hash;
mod types;

pub use finder::{ChildFile, ChildKind};
pub(crate) use lenient::{lenient_statements, starts_item};
pub(crate) use loose::deferred_code;
pub use template::{is_metavariable, is_punct, is_stand_in_call, is_word, repeater};
pub(crate) use template::{is_stand_in, is_unparsed_statement};
pub use token_hash::hash_tokens;

use crate::comments::ExcludingComments;
use crate::{Cfg, MacroArguments, Piece, Source};
use gbt_model::{ContentHash, FunctionKey, SkipReason, Skipped, Span};
use proc_macro2::TokenStream;
use std::collections::BTreeSet;
use std::ops::Range;

/// What is known about a file before it is read.
#[derive(Clone, Debug)]
pub struct FileContext {
    /// Its path relative to the workspace root, with `/` between folders.
    pub file: String,
    /// Its module's path, starting with the crate's name.
    pub module: String,
    /// The options that it is compiled with.
    pub cfg: Cfg,
    /// Whether all of it is test code.
    pub role: Role,
    /// Whether a macro declares its module, so that it may never be compiled.
    pub in_macro: bool,
    /// Why all of it is left out, if it is.
    pub skip: Option<SkipReason>,
}

impl FileContext {
    /// The context of a file of ordinary code.
    pub fn new(file: impl Into<String>, module: impl Into<String>, cfg: Cfg) -> Self {
        Self {
            file: file.into(),
            module: module.into(),
            cfg,
            role: Role::Product,
            in_macro: false,
            skip: None,
        }
    }
}

/// Whether code is measured, or does the measuring.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Ordinary code.
    Product,
    /// A test, or code that only tests compile.
    Test,
}

/// A parsed file.
#[expect(missing_docs, reason = "the other fields are what their names say")]
pub struct SourceFile {
    pub context: FileContext,
    pub source: Source,
    /// Its syntax tree, with the code that `cfg` removes.
    pub ast: syn::File,
    /// Each function with a body, and all other code, that `cfg` does not remove, outer before inner.
    pub functions: Vec<Function>,
    /// Each struct and enum that `cfg` does not remove and no attribute leaves out.
    pub types: Vec<OwnType>,
    /// The names of the types for which it implements `State` by hand.
    pub hand_written_states: BTreeSet<String>,
    /// The lines and ranges that comments exclude.
    pub excluded: Vec<Span>,
    /// The macros that it defines. For a file of a whole crate, those of its crate that all of it can see.
    pub own_macros: BTreeSet<String>,
    /// The other macros of its crate, each with bytes in which its name means it.
    pub scoped_macros: Vec<(String, Range<usize>)>,
    /// The names that it imports from `gbt`, `*` among them.
    pub gbt_imports: BTreeSet<String>,
    /// The paths of its modules that are test code.
    pub test_modules: Vec<String>,
    /// The files that it brings in.
    pub children: Vec<ChildFile>,
}

/// What a [`Function`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodeKind {
    /// A `fn` that is not `const`.
    Function,
    /// A `const fn`.
    ConstFunction,
    /// The value of a `const` or a `static`. The compiler runs it, but for its closures.
    Initialiser,
    /// The value of a static that a macro computes when it is first used.
    LazyInitialiser,
    /// A call of a macro, where an item can stand.
    MacroCall,
    /// What a `macro_rules!` expands to, but for its items.
    Template,
}

/// A function with a body, or some code that belongs to none.
#[derive(Clone)]
#[expect(missing_docs, reason = "the other fields are what their names say")]
pub struct Function {
    pub key: FunctionKey,
    pub kind: CodeKind,
    /// Its code, unless it [is a function](Function::is_function).
    pub pieces: Vec<Piece>,
    /// Its path: `demo::sort`, `demo::Stack::push`, `demo::<Stack as Display>::fmt`.
    pub name: String,
    /// The path of its module, which `name` starts with.
    pub module: String,
    /// Its bytes, without its attributes.
    pub range: Range<usize>,
    /// The bytes of its own name.
    pub name_range: Range<usize>,
    /// Its outer and inner attributes.
    pub attrs: Vec<syn::Attribute>,
    /// Its signature. Inside a macro, that may not be parsable.
    pub signature: Option<syn::Signature>,
    /// Its body. Inside `macro_rules!`, each `$name` is an [identifier](is_metavariable), and each repetition
    /// a call of a macro.
    pub body: syn::Block,
    /// The `impl` or trait that it is a method of.
    pub owner: Option<MethodOwner>,
    /// Whether it is plain `pub`, or a method of a trait or of a trait impl.
    pub public: bool,
    pub is_async: bool,
    pub role: Role,
    /// Whether it, or an item around it, has `#[gbt::instrument]`.
    pub annotated: bool,
    /// Whether the nearest such attribute says `(coverage)`.
    pub coverage_only: bool,
    /// Whether it is written inside a macro, so that it may be compiled any number of times.
    pub in_macro: bool,
    /// Whether that is a `macro_rules!`, and not a call.
    pub in_template: bool,
    /// Whether that macro is exported, so that other crates compile it too.
    pub is_exported: bool,
    /// Why it is left out, if it is.
    pub skip: Option<SkipReason>,
    /// The hash of its tokens and attributes, without documentation.
    pub tokens: ContentHash,
}

/// The `impl` or trait around a method. Inside a macro, its parts may not be parsable.
#[derive(Clone, Default)]
pub struct MethodOwner {
    /// The type of an `impl`.
    pub self_type: Option<syn::Type>,
    /// The trait that is defined or implemented.
    pub trait_path: Option<syn::Path>,
    /// The generics of the `impl` or trait.
    pub generics: syn::Generics,
}

/// A struct or an enum.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnType {
    /// Its name, as it is written.
    pub name: String,
    /// The offset after its attributes, where another can stand.
    pub head: usize,
    /// The offset after the attributes of each field, and whether they leave it out. Unknown inside a macro.
    fields: Vec<(usize, bool)>,
    /// Where it is written.
    pub site: TypeSite,
    /// Whether it, or an item around it, has a `#[gbt::instrument]` that records states.
    pub annotated: bool,
    /// Whether it already has the derive that gbt adds.
    pub is_seen: bool,
}

/// Where a type is written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum TypeSite {
    /// In plain code.
    #[default]
    Item,
    /// In the `macro_rules!` with this name.
    Template(String),
    /// In a call of the macro with this name.
    Argument(String),
}

impl SourceFile {
    /// Parses `text` and finds its functions.
    pub fn parse(text: impl Into<String>, context: &FileContext) -> Result<Self, SkipReason> {
        let source = Source::new(text);
        let tokens = source.tokens()?;
        Self::from_tokens(source, tokens, context)
    }

    /// Finds the functions in `tokens`, which were lexed from `source`.
    pub fn from_tokens(
        source: Source,
        tokens: TokenStream,
        context: &FileContext,
    ) -> Result<Self, SkipReason> {
        let exclusions = ExcludingComments::find(&source, &tokens);
        let ast = parse_file(tokens).map_err(|error| {
            SkipReason::Unparsable(format!("{error} at line {}", error.span().start().line))
        })?;
        let found = finder::find(&ast, &source, context, &exclusions);
        Ok(Self {
            context: context.clone(),
            functions: found.functions,
            types: found.types,
            hand_written_states: found.hand_written_states,
            excluded: exclusions.spans(),
            own_macros: found.own_macros,
            scoped_macros: Vec::new(),
            gbt_imports: found.gbt_imports,
            test_modules: found.test_modules,
            children: found.children,
            source,
            ast,
        })
    }

    /// The name of `mac`, if that is the name of a standard macro and not of one of the crate's own.
    pub fn standard_macro(&self, mac: &syn::Macro) -> Option<String> {
        let is_own = |name: &String| {
            let at = || mac.bang_token.span.byte_range().start;
            self.own_macros.contains(name)
                || self.scoped_macros.iter().any(|(own, bytes)| own == name && bytes.contains(&at()))
        };
        crate::macro_name(mac).filter(|name| mac.path.segments.len() > 1 || !is_own(name))
    }

    /// The arguments of `mac`, if it is a standard macro that is known to take expressions.
    pub fn macro_arguments(&self, mac: &syn::Macro) -> Option<MacroArguments> {
        self.standard_macro(mac).and_then(|_| crate::macros::macro_arguments(mac))
    }

    /// The code in a call of a macro.
    pub fn pieces(&self, mac: &syn::Macro) -> Vec<Piece> {
        let is_own = crate::macro_name(mac).is_some() && self.standard_macro(mac).is_none();
        if is_own { crate::pieces::pieces_of_own(mac) } else { crate::pieces::pieces(mac) }
    }

    /// `function` as an entry in the list of what is left out.
    pub fn skipped(&self, function: &Function, reason: SkipReason) -> Skipped {
        let span = self.source.span(function.range.clone());
        Skipped { file: self.context.file.clone(), span, name: function.name.clone(), reason }
    }
}

/// Parses a file of any edition.
fn parse_file(tokens: TokenStream) -> syn::Result<syn::File> {
    syn::parse2(tokens.clone()).or_else(|error| syn::parse2(template::modernize(tokens)).map_err(|_| error))
}
