//! The types of the values that calls take and give.

/// A type whose values come of calls, with its generic arguments chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ObjectId(pub usize);

/// The type of a value that the search can make.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Type {
    Bool,
    Char,
    Int(Int),
    Float {
        single: bool,
    },
    Str,
    String,
    Reference {
        to: Box<Type>,
        mutable: bool,
        forever: bool,
    },
    Slice(Box<Type>),
    Vec(Box<Type>),
    Array(Box<Type>, usize),
    Option(Box<Type>),
    Tuple(Vec<Type>),
    /// A value that a fixed template makes from its parts: a `Duration`, a map, a `Box`.
    Built {
        rust: String,
        template: String,
        parts: Vec<Type>,
    },
    Object(ObjectId),
    /// One that cannot be made, in a result.
    Unknown,
}

/// An integer type, or a range of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Int {
    pub name: &'static str,
    pub min: i128,
    pub max: i128,
}

impl Type {
    /// The type behind any references.
    pub fn peeled(&self) -> &Self {
        match self {
            Self::Reference { to, .. } => to.peeled(),
            other => other,
        }
    }

    /// The type of the item at `index`, if this type has items.
    pub fn item(&self, index: usize) -> Option<&Self> {
        match self.peeled() {
            Self::Slice(item) | Self::Vec(item) | Self::Array(item, _) | Self::Option(item) => {
                Some(item.peeled())
            }
            Self::Tuple(parts) | Self::Built { parts, .. } => parts.get(index).map(Self::peeled),
            _ => None,
        }
    }

    /// Whether a value of it has no parts and is `Copy`.
    pub fn is_scalar(&self) -> bool {
        matches!(self, Self::Bool | Self::Char | Self::Int(_) | Self::Float { .. })
    }

    /// Whether a value of it is a list of any length.
    pub fn is_list(&self) -> bool {
        matches!(self, Self::Slice(_) | Self::Vec(_))
    }

    pub fn is_mutable(&self) -> bool {
        matches!(self, Self::Reference { mutable: true, .. })
    }

    /// Whether it lends a text or bytes that may grow.
    pub fn is_buffer(&self) -> bool {
        let grows = |ty: &Self| *ty == Self::String || matches!(ty, Self::Vec(item) if item.is_byte());
        matches!(self, Self::Reference { to, mutable: true, .. } if grows(to))
    }

    /// Whether it can be had only behind a reference.
    pub fn is_unsized(&self) -> bool {
        matches!(self, Self::Str | Self::Slice(_))
    }

    pub fn is_byte(&self) -> bool {
        matches!(self, Self::Int(int) if int.name == "u8")
    }

    /// Whether the two have the same values.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self.peeled(), other.peeled()) {
            (Self::Str | Self::String, Self::Str | Self::String) => true,
            (Self::Slice(one) | Self::Vec(one), Self::Slice(other) | Self::Vec(other)) => one.is_like(other),
            (one, other) => one == other,
        }
    }

    pub fn is_unit(&self) -> bool {
        matches!(self, Self::Tuple(parts) if parts.is_empty())
    }

    /// The object that it is or refers to.
    pub fn object(&self) -> Option<ObjectId> {
        if let Self::Object(id) = self.peeled() { Some(*id) } else { None }
    }

    /// Whether a value of it is sure to have a literal, but for its length or a NaN.
    pub fn is_plain(&self) -> bool {
        match self.peeled() {
            Self::Slice(item) | Self::Vec(item) | Self::Array(item, _) | Self::Option(item) => {
                item.is_plain()
            }
            Self::Tuple(parts) => parts.iter().all(Self::is_plain),
            other => other.is_scalar() || matches!(other, Self::Str | Self::String),
        }
    }

    pub fn shared(self) -> Self {
        Self::Reference { to: Box::new(self), mutable: false, forever: false }
    }
}
