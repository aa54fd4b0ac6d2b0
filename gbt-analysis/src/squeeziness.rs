//! Squeeziness: how much of what went into a function, or passed a point in it, its output forgets.

use crate::FunctionCoverage;
use crate::loss::{InformationLoss, Losses};
use gbt_model::{Point, PointId, StateGap};
use std::collections::{BTreeMap, BTreeSet};

/// The squeeziness of one function and of its points.
#[derive(Clone, Debug)]
pub struct Squeeziness<'a> {
    /// H(input | output), if a call was observed of whose input and output something is seen.
    pub function: Option<InformationLoss>,
    /// Each point, with H(value | output) if it was observed.
    pub points: Vec<(&'a Point, Option<InformationLoss>)>,
    /// Why observations are missing.
    pub gaps: BTreeSet<&'a StateGap>,
}

impl<'a> Squeeziness<'a> {
    /// What the selected tests show, unless the function's states were not recorded.
    pub fn of(function: &'a FunctionCoverage) -> Option<Self> {
        let points = function.map.points.as_ref()?;
        let losses = function.losses.get_or_init(|| Losses::of(&function.visits));
        Some(Self {
            function: losses.function,
            points: points.iter().map(|point| (point, losses.points.get(&point.id).copied())).collect(),
            gaps: function.visits.iter().flat_map(|(_, visit)| &visit.gaps).collect(),
        })
    }

    /// Whether a bound on the number of calls, or on the size of a value, was hit.
    pub fn is_bounded(&self) -> bool {
        self.gaps
            .iter()
            .any(|gap| matches!(gap, StateGap::SampleBound | StateGap::SizeBound | StateGap::CutShort))
    }

    /// The full names of the types that are unseen in the function's figure or, if one is given, in a point's.
    pub fn opaque_types(&self, point: Option<PointId>) -> BTreeSet<&'a str> {
        let name = |gap: &'a StateGap| match gap {
            StateGap::OpaqueOutput(name) => Some(name.as_str()),
            StateGap::OpaqueInput(name) if point.is_none() => Some(name.as_str()),
            StateGap::OpaquePoint(id, name) if point == Some(*id) => Some(name.as_str()),
            _ => None,
        };
        // It is the type behind a reference that lacks a fingerprint.
        let names = self.gaps.iter().copied().filter_map(name);
        names.map(|name| name.trim_start_matches("&mut ").trim_start_matches('&')).collect()
    }

    /// Each part that the function's figure, or a point's, leaves out, in a few words.
    pub fn unseen(&self, point: Option<PointId>) -> BTreeSet<String> {
        let others = self.gaps.iter().filter_map(|gap| match gap {
            StateGap::CutShort => Some("the rest of a value that is too large or too deep".to_owned()),
            StateGap::Locked(name) => Some(format!("{} while it is in use", short_type_name(name))),
            StateGap::LostArgument(name) => Some(format!("{name} after the call")),
            _ => None,
        });
        self.opaque_types(point).into_iter().map(short_type_name).chain(others).collect()
    }

    /// Whether two outputs with one fingerprint are known to be the same.
    pub fn sees_whole_output(&self) -> bool {
        use StateGap::{CutShort, Locked, LostArgument, OpaqueOutput};
        !self.gaps.iter().any(|gap| matches!(gap, OpaqueOutput(_) | CutShort | Locked(_) | LostArgument(_)))
    }
}

/// `name` without the modules of the types in it. An `Error` of another crate keeps that crate.
fn short_type_name(name: &str) -> String {
    let is_in_path = |character: char| character.is_alphanumeric() || "_:{}".contains(character);
    let shorten = |piece: &str| {
        let path = piece.trim_end_matches(|character| !is_in_path(character));
        let short = match (path.split_once("::"), path.rsplit_once("::")) {
            (_, Some((_, "{{closure}}"))) => "closure".to_owned(),
            (Some((root, _)), Some((_, "Error"))) if !["core", "std"].contains(&root) => {
                format!("{root}::Error")
            }
            (_, last) => last.map_or(path, |(_, last)| last).to_owned(),
        };
        short + &piece[path.len()..]
    };
    name.split_inclusive(|character| !is_in_path(character)).map(shorten).collect()
}

/// The workspace's own types that lack a `State`, each with the number of functions whose figures leave it out,
/// most first.
pub fn unseen_own_types<'a>(functions: &[&'a FunctionCoverage]) -> Vec<(&'a str, usize)> {
    let root = |path: &'a str| path.split("::").next().unwrap_or_default();
    let crates: BTreeSet<_> = functions.iter().map(|function| root(&function.map.name)).collect();
    let (mut counts, mut generic, mut seen_by_methods) =
        (BTreeMap::<_, usize>::new(), BTreeSet::new(), BTreeSet::new());
    for function in functions {
        let Some(found) = Squeeziness::of(function) else { continue };
        let mut heads = BTreeSet::new();
        for name in found.opaque_types(None).into_iter().filter(|name| !name.ends_with("{{closure}}")) {
            let head = name.split('<').next().unwrap_or(name);
            generic.extend((head != name).then_some(head));
            heads.extend(crates.contains(root(head)).then_some(head));
        }
        let owner = function.map.name.rsplit("::").nth(1);
        let owner = owner.and_then(|owner| owner.trim_start_matches('<').split(' ').next());
        seen_by_methods.extend(
            owner.filter(|owner| found.function.is_some() && !heads.iter().any(|head| head.ends_with(owner))),
        );
        heads.into_iter().for_each(|head| *counts.entry(head).or_default() += 1);
    }
    // Generic code cannot see a generic type even if that has a `State`, as it must have if its own methods see it.
    counts.retain(|head, _| {
        !generic.contains(head) || !seen_by_methods.contains(head.rsplit("::").next().unwrap_or(head))
    });
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_is_named_as_its_user_writes_it() {
        let names = [
            ("dyn shop::store::Store + core::marker::Send", "dyn Store + Send"),
            ("std::sync::mpsc::Sender<(shop::Event, &str)>", "Sender<(Event, &str)>"),
            ("serde_json::error::Error", "serde_json::Error"),
            ("dyn core::error::Error", "dyn Error"),
            ("shop::tests::totals::{{closure}}", "closure"),
        ];
        for (full, short) in names {
            assert_eq!(short_type_name(full), short);
        }
    }
}
