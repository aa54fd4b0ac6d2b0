//! What is kept of a struct or an enum.

/// A struct or an enum.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnType {
    /// Its name, as it is written.
    pub name: String,
    /// The offset after its attributes, where another can stand.
    pub head: usize,
    /// The offset after the attributes of each field, and whether they leave it out. Unknown inside a macro.
    pub(super) fields: Vec<(usize, bool)>,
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
