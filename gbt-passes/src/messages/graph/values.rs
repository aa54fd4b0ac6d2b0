//! What an expression may hold.

use crate::messages::names::KnownItem;
use gbt_model::messages::Place;
use std::collections::BTreeSet;
use syn::{GenericArgument, PathArguments, Type};

/// How deep within tuples and collections an end is followed.
const MAX_NESTING: usize = 4;

/// The types whose parameter is an element. Every other wrapper, such as `Arc` or `Option`, is looked through.
const COLLECTIONS: [&str; 7] = ["Vec", "VecDeque", "HashMap", "BTreeMap", "LinkedList", "Iter", "IntoIter"];

#[derive(Clone, Default, PartialEq)]
pub(super) struct Holdings(BTreeSet<Held>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Held {
    End(HeldEnd),
    /// A type with this name, anywhere in the value.
    Type(String),
    Timer,
    Mutex,
    Spawner,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct HeldEnd {
    /// Where its channel is made. `None` if only its type is known.
    pub channel: Option<Place>,
    pub sends: bool,
    /// The way to it from the value, last step first.
    within: Vec<ValuePart>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ValuePart {
    Field(usize),
    Element,
}

impl Holdings {
    pub fn of(held: Held) -> Self {
        Self(BTreeSet::from([held]))
    }

    pub fn end(channel: Option<Place>, sends: bool) -> Self {
        Self::of(Held::End(HeldEnd { channel, sends, within: Vec::new() }))
    }

    /// What a value of type `ty` holds.
    pub fn of_type(ty: &Type, resolve: &impl Fn(&syn::Path) -> Option<KnownItem>) -> Self {
        let inner = |ty| Self::of_type(ty, resolve);
        match ty {
            Type::Reference(ty) => inner(&ty.elem),
            Type::Paren(ty) => inner(&ty.elem),
            Type::Array(syn::TypeArray { elem, .. }) | Type::Slice(syn::TypeSlice { elem, .. }) => {
                inner(elem).inside(ValuePart::Element)
            }
            Type::Tuple(tuple) => Self::tuple(tuple.elems.iter().map(inner)),
            Type::Path(ty) => {
                let Some(last) = ty.path.segments.last() else { return Self::default() };
                let own = match resolve(&ty.path) {
                    Some(end @ (KnownItem::Sender | KnownItem::Receiver)) => {
                        return Self::end(None, end == KnownItem::Sender);
                    }
                    Some(KnownItem::Mutex) => Held::Mutex,
                    Some(KnownItem::Spawner) => Held::Spawner,
                    _ => Held::Type(last.ident.to_string()),
                };
                let PathArguments::AngleBracketed(arguments) = &last.arguments else { return Self::of(own) };
                let types = arguments.args.iter().filter_map(|argument| match argument {
                    GenericArgument::Type(ty) => Some(inner(ty)),
                    _ => None,
                });
                let contents: Self = types.collect();
                let collects = COLLECTIONS.iter().any(|name| last.ident == name);
                Self::of(own).and(if collects { contents.inside(ValuePart::Element) } else { contents })
            }
            _ => Self::default(),
        }
    }

    pub fn tuple(fields: impl IntoIterator<Item = Self>) -> Self {
        fields.into_iter().enumerate().map(|(index, field)| field.inside(ValuePart::Field(index))).collect()
    }

    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    /// Adds `other`, and returns whether that was news.
    pub fn absorb(&mut self, other: Self) -> bool {
        let before = self.0.len();
        self.0.extend(other.0);
        self.0.len() > before
    }

    pub fn has(&self, held: &Held) -> bool {
        self.0.contains(held)
    }

    pub fn types(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|held| if let Held::Type(name) = held { Some(name.as_str()) } else { None })
    }

    /// Only the types that `keep` accepts, which keeps values small.
    pub fn with_types(mut self, keep: impl Fn(&str) -> bool) -> Self {
        self.0.retain(|held| !matches!(held, Held::Type(name) if !keep(name)));
        self
    }

    /// The channels of the ends that it is. A collection has no `send` or `recv`, so with `loosely` its
    /// elements count too: they make up for an `Option` that was taken for an iterator.
    pub fn channels(&self, sends: bool, loosely: bool) -> Vec<Option<Place>> {
        let is_it = |end: &HeldEnd| end.within.iter().all(|part| loosely && *part == ValuePart::Element);
        let ends = self.0.iter().filter_map(|held| if let Held::End(end) = held { Some(end) } else { None });
        ends.filter(|end| end.sends == sends && is_it(end)).map(|end| end.channel.clone()).collect()
    }

    fn map_ends(self, change: impl Fn(&mut Vec<ValuePart>) -> bool) -> Self {
        let changed = self.0.into_iter().filter_map(|held| match held {
            Held::End(mut end) => change(&mut end.within).then_some(Held::End(end)),
            other => Some(other),
        });
        Self(changed.collect())
    }

    /// A tuple or collection that has it as `part`.
    pub fn inside(self, part: ValuePart) -> Self {
        self.map_ends(|within| {
            within.push(part);
            within.len() <= MAX_NESTING
        })
    }

    /// Its `part`. Ends whose place in it is not known, as after `zip` or `enumerate`, are in every part.
    pub fn part(self, part: ValuePart) -> Self {
        self.map_ends(|within| match (within.last(), part) {
            (Some(outer), _) if *outer == part => within.pop().is_some(),
            (Some(ValuePart::Field(_)), ValuePart::Field(_)) => false,
            _ => true,
        })
    }

    /// It without the ends that it is, as opposed to those that it contains.
    pub fn without_own_ends(self) -> Self {
        self.map_ends(|within| !within.is_empty())
    }

    /// A collection of pairs as a pair of collections.
    pub fn unzipped(self) -> Self {
        let pair = self.part(ValuePart::Element);
        Self::tuple([0, 1].map(|index| pair.clone().part(ValuePart::Field(index)).inside(ValuePart::Element)))
    }
}

impl FromIterator<Holdings> for Holdings {
    fn from_iter<I: IntoIterator<Item = Holdings>>(values: I) -> Self {
        values.into_iter().fold(Self::default(), Self::and)
    }
}
