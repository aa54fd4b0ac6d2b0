//! What a file says of the names that the rules go by.

use super::is_among;
use super::purity::has_evident_effect;
use gbt_syntax::{SourceFile, mentions};
use std::collections::{HashMap, HashSet};
use syn::visit::{self, Visit};
use syn::{Expr, ItemImpl, Macro, Path, Type};

/// The collections whose capacity is a hint.
const COLLECTIONS: &str = "AHashMap AHashSet BinaryHeap BufReader BufWriter BytesMut DashMap FxHashMap FxHashSet HashMap HashSet \
                           IndexMap IndexSet OsString PathBuf Slab SmallVec String Vec VecDeque";

const LOGGERS: &str = "defmt log slog tracing";

/// The macros that log, whoever defines them.
const LOGGING: &str = "debug eprint eprintln info trace warn";

/// Those that log in a file that does so anyway. Elsewhere, an `error!` may well return.
const MAYBE_LOGGING: &str = "error event log";

#[derive(Default)]
pub struct FileFacts<'a> {
    pub impls: Vec<&'a ItemImpl>,
    /// The names of its own types and functions.
    own: HashSet<String>,
    /// Its own macros, and whether each has an evident effect.
    macros: HashMap<String, bool>,
    fields: Vec<(String, &'a Type)>,
    logs: bool,
    /// Whether some code depends on what a collection has reserved.
    pub reads_capacity: bool,
}

impl<'a> FileFacts<'a> {
    pub fn of(file: &'a SourceFile) -> Self {
        let mut facts = Self::default();
        facts.visit_file(&file.ast);
        facts
    }

    pub fn defines(&self, name: &impl ToString) -> bool {
        self.own.contains(&name.to_string())
    }

    pub fn is_logging(&self, mac: &Macro) -> bool {
        let names = Vec::from_iter(mac.path.segments.iter().map(|segment| &segment.ident));
        let is_known = |name| is_among(name, LOGGING) || is_among(name, MAYBE_LOGGING);
        let logs = match names[..] {
            [name] => match self.macros.get(&name.to_string()) {
                Some(has_effect) => is_known(name) && !has_effect,
                None => is_among(name, LOGGING) || self.logs && is_known(name),
            },
            [.., logger, name] => (is_among(logger, LOGGERS) || logger == "std") && is_known(name),
            [] => false,
        };
        logs && !has_evident_effect(mac.tokens.clone())
    }

    fn names_collection(&self, name: &syn::Ident) -> bool {
        is_among(name, COLLECTIONS) && !self.defines(name)
    }

    pub fn is_collection(&self, of: &Type) -> bool {
        match of {
            Type::Reference(reference) => self.is_collection(&reference.elem),
            Type::Path(named) => {
                named.path.segments.last().is_some_and(|last| self.names_collection(&last.ident))
            }
            _ => false,
        }
    }

    /// Whether `path` is that of a function of a collection, such as `Vec::new`.
    pub fn is_of_collection(&self, path: &Path) -> bool {
        path.segments.iter().nth_back(1).is_some_and(|owner| self.names_collection(&owner.ident))
    }

    pub fn makes_collection(&self, value: &Expr) -> bool {
        match value {
            Expr::Call(call) => {
                matches!(&*call.func, Expr::Path(named) if self.is_of_collection(&named.path))
            }
            Expr::Macro(call) => call.mac.path.is_ident("vec"),
            _ => false,
        }
    }

    /// Whether there are fields called `name`, and each is a collection.
    pub fn field_is_collection(&self, name: &str) -> bool {
        let mut types = self.fields.iter().filter(|(own, _)| own == name).peekable();
        types.peek().is_some() && types.all(|(_, of)| self.is_collection(of))
    }
}

impl<'a> Visit<'a> for FileFacts<'a> {
    fn visit_item(&mut self, item: &'a syn::Item) {
        use syn::Item;
        match item {
            Item::Impl(block) => self.impls.push(block),
            Item::Use(import) => self.logs |= mentions(import, &Vec::from_iter(LOGGERS.split(' '))),
            Item::Macro(syn::ItemMacro { ident: Some(name), mac, .. }) => {
                *self.macros.entry(name.to_string()).or_default() |= has_evident_effect(mac.tokens.clone());
            }
            Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. })
            | Item::Trait(syn::ItemTrait { ident, .. }) => _ = self.own.insert(ident.to_string()),
            Item::Fn(function) => _ = self.own.insert(function.sig.ident.to_string()),
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_field(&mut self, field: &'a syn::Field) {
        self.fields.extend(field.ident.as_ref().map(|name| (name.to_string(), &field.ty)));
    }

    fn visit_macro(&mut self, mac: &'a Macro) {
        self.logs |= mac.path.get_ident().is_some_and(|name| is_among(name, "debug info trace warn"));
        let text = mac.tokens.to_string();
        self.reads_capacity |= text.contains(". capacity ()") || text.contains(".capacity()");
    }

    fn visit_expr_method_call(&mut self, call: &'a syn::ExprMethodCall) {
        self.reads_capacity |= is_among(&call.method, "capacity read_buf set_len spare_capacity_mut");
        visit::visit_expr_method_call(self, call);
    }
}
