//! What a test could assert, and which of that it does.

use crate::Candidate;
use crate::api::{Api, CallableKind, CallableUse, Intrusion, ObjectKind, Type, template, views_in};
use gbt_model::generation::{Access, Check, CheckRoot, Stated};
use std::cmp::Reverse;

/// The longest value that is written out whole where its parts could be asserted.
const MAX_COMPOSED: usize = 240;

/// What it costs an assertion to look at something private, which a refactoring may change.
pub(crate) const PRIVATE_COST: usize = 20;

/// How much a reader has to take in, for a value that is stated so.
pub(crate) fn cost_of(seen: &Stated) -> usize {
    match seen {
        Stated::Comparable => 6,
        Stated::Present => 8,
        Stated::Literal(text, _) => 10 + text.len() / 20,
        Stated::Length(_) => 12,
        Stated::Display(text) => 14 + text.len() / 20,
        Stated::Debug(_) => 100,
    }
}

/// Whether this is a `Debug` text so long that it is bound to show what other crates keep private.
pub(crate) fn is_brittle(seen: &Stated) -> bool {
    matches!(seen, Stated::Debug(text) if text.len() > 160)
}

/// One assertion.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Assertion {
    /// The check that says where it is. One that is only [`Stated::Comparable`] stands for the value written out whole.
    pub head: usize,
    /// The checks that it states.
    pub states: Vec<usize>,
}

/// The checks of one candidate, each of which holds in every run.
#[derive(Clone, Copy)]
pub(crate) struct Sightings<'a> {
    pub api: &'a Api,
    pub candidate: &'a Candidate,
    pub checks: &'a [Check],
}

impl<'a> Sightings<'a> {
    /// The type of the value that `check` starts from.
    pub fn root_type(&self, check: &Check) -> &'a Type {
        let callable = &self.api[self.candidate.all_calls()[check.call as usize].callable];
        match check.root {
            _ if !callable.allows(CallableUse::Look) => &Type::Unknown,
            CheckRoot::Result => &callable.result,
            CheckRoot::Before(index) | CheckRoot::After(index) => {
                callable.parameters[index as usize].ty.peeled()
            }
        }
    }

    /// The value at the check `head` as an expression, and the checks that say so. `name` gives the text for a template.
    pub fn composed(
        &self,
        head: usize,
        name: &mut dyn FnMut(&str) -> String,
    ) -> Option<(String, Vec<usize>)> {
        let check = &self.checks[head];
        let ty = check.path.iter().fold(self.root_type(check), |ty, access| self.api.inside(ty, *access));
        let mut composer = Composer { sightings: *self, head: check, name, states: Vec::new() };
        Some((composer.value(ty, &check.path)?, composer.states))
    }

    fn claims(&self) -> Vec<Assertion> {
        let claim = |(head, check): (usize, &Check)| match check.seen {
            _ if matches!(check.root, CheckRoot::Before(_)) => None,
            Stated::Comparable => {
                let composed = self
                    .composed(head, &mut template::shorten)
                    .filter(|(text, _)| text.len() <= MAX_COMPOSED);
                composed.map(|(_, states)| Assertion { head, states })
            }
            _ => Some(Assertion { head, states: vec![head] }),
        };
        self.checks.iter().enumerate().filter_map(claim).collect()
    }

    /// How much a reader has to take in.
    fn cost(&self, claim: &Assertion) -> usize {
        let check = &self.checks[claim.head];
        let is_private = |index: &&usize| {
            views_in(&self.checks[**index]).any(|view| self.api[view].intrusion > Intrusion::None)
        };
        let form = cost_of(&check.seen) + PRIVATE_COST * claim.states.iter().filter(is_private).count();
        let is_collected = |access: &&Access| matches!(access, Access::View(view) if self.api.callables[*view as usize].template.ends_with(">()"));
        form + 3 * check.path.len() + 6 * check.path.iter().filter(is_collected).count()
    }

    /// The assertions of the test: on its last result, on what that call changed, and whatever else it takes to notice
    /// the first `needed` of the mutants. `noticed` has, for each mutant that it kills, the checks that fail.
    /// One that `is_terse` has only the last kind, if there is any.
    pub fn choose(&self, noticed: &[Vec<usize>], needed: usize, is_terse: bool) -> Vec<Assertion> {
        let (claims, last) = (self.claims(), self.candidate.all_calls().len() as u32 - 1);
        let notices =
            |claim: &Assertion, failed: &Vec<usize>| claim.states.iter().any(|check| failed.contains(check));
        let is_debug = |claim: &Assertion| matches!(self.checks[claim.head].seen, Stated::Debug(_));
        let best = |fits: &dyn Fn(&Check) -> bool| {
            let rank = |claim: &&Assertion| {
                let is_bare = self.checks[claim.head].seen == Stated::Present;
                let kills = noticed.iter().filter(|failed| notices(claim, failed)).count();
                (
                    !is_debug(claim),
                    kills,
                    !is_bare,
                    claim.states.len(),
                    Reverse(self.cost(claim)),
                    Reverse(claim.head),
                )
            };
            claims
                .iter()
                .filter(|claim| self.checks[claim.head].call == last && fits(&self.checks[claim.head]))
                .max_by_key(rank)
        };
        let has_changed = |after: &Check| {
            let CheckRoot::After(index) = after.root else { return false };
            after.seen != Stated::Comparable
                && !self.checks.contains(&Check { root: CheckRoot::Before(index), ..after.clone() })
        };
        let mut chosen = Vec::from_iter(best(&|check| check.root == CheckRoot::Result));
        chosen.extend(best(&has_changed));
        if chosen.is_empty() {
            chosen.extend(best(&|_| true));
        }
        if !chosen.iter().all(|claim| is_debug(claim)) {
            chosen.retain(|claim| !is_debug(claim));
        }
        if is_terse {
            chosen.retain(|claim| needed == 0 && self.cost(claim) < 2 * PRIVATE_COST);
            chosen.truncate(1);
        }
        // A step that can fail says whether it has.
        let is_outcome = |check: &Check| {
            check.call != last
                && check.seen == Stated::Present
                && matches!(check.path[..], [Access::Ok | Access::Err])
        };
        chosen.extend(claims.iter().filter(|claim| is_outcome(&self.checks[claim.head])));
        loop {
            let open = Vec::from_iter(
                noticed[..needed].iter().filter(|failed| !chosen.iter().any(|claim| notices(claim, failed))),
            );
            let worth = |claim: &Assertion| {
                open.iter().filter(|failed| notices(claim, failed)).count() * 1000 / self.cost(claim)
            };
            let Some(next) =
                claims.iter().rev().max_by_key(|claim| worth(claim)).filter(|claim| worth(claim) > 0)
            else {
                break;
            };
            chosen.push(next);
        }
        let mut kept = Vec::from_iter(
            chosen
                .iter()
                .filter(|claim| !chosen.iter().any(|other| self.implies(other, claim)))
                .copied()
                .cloned(),
        );
        kept.sort_by_key(|claim| claim.head);
        kept.dedup();
        kept
    }

    /// Whether `claim` says nothing that another, `other`, does not.
    fn implies(&self, other: &Assertion, claim: &Assertion) -> bool {
        let (theirs, own) = (&self.checks[other.head], &self.checks[claim.head]);
        let passes = |(theirs, own): (&Access, &Access)| match (*theirs, *own) {
            (Access::View(payload), Access::View(variant)) if payload != variant => {
                matches!(self.api.callables[payload as usize].kind, CallableKind::Payload(of) if of.0 == variant as usize)
            }
            _ => theirs == own,
        };
        let is_on_the_way = own.seen == Stated::Present
            && own.path.len() <= theirs.path.len()
            && theirs.path.iter().zip(&own.path).all(passes);
        let is_part = theirs.seen == Stated::Comparable
            && own.path.len() > theirs.path.len()
            && claim.states.iter().all(|check| other.states.contains(check));
        other != claim && (theirs.call, theirs.root) == (own.call, own.root) && (is_on_the_way || is_part)
    }
}

/// Writes a value out from what is known of its parts.
struct Composer<'a, 'n> {
    sightings: Sightings<'a>,
    head: &'a Check,
    name: &'n mut dyn FnMut(&str) -> String,
    states: Vec<usize>,
}

impl<'a> Composer<'a, '_> {
    /// What the check at `path` that `fits` has seen.
    fn find(&mut self, path: &[Access], fits: fn(&Stated) -> bool) -> Option<&'a Stated> {
        let is_there = |check: &Check| {
            (check.call, check.root) == (self.head.call, self.head.root) && check.path == path
        };
        let index = self.sightings.checks.iter().position(|check| is_there(check) && fits(&check.seen))?;
        self.states.push(index);
        Some(&self.sightings.checks[index].seen)
    }

    fn is_present(&mut self, path: &[Access], access: Access) -> bool {
        self.find(&[path, &[access]].concat(), |seen| *seen == Stated::Present).is_some()
    }

    fn parts(
        &mut self,
        ty: &Type,
        path: &[Access],
        accesses: impl IntoIterator<Item = Access>,
    ) -> Option<Vec<String>> {
        let api = self.sightings.api;
        accesses
            .into_iter()
            .map(|access| self.value(api.inside(ty, access), &[path, &[access]].concat()))
            .collect()
    }

    fn value(&mut self, ty: &Type, path: &[Access]) -> Option<String> {
        let api = self.sightings.api;
        if let Some(Stated::Literal(_, exact)) = self.find(path, |seen| matches!(seen, Stated::Literal(..))) {
            return Some(exact.clone());
        }
        Some(match ty {
            Type::Reference { to, mutable: false, .. } if !to.is_unsized() => {
                format!("&{}", self.value(to, path)?)
            }
            Type::Reference { .. } => return None,
            Type::Tuple(_) => template::tuple(self.parts(ty, path, api.accesses(ty))?),
            Type::Vec(_) | Type::Array(..) => {
                let Stated::Length(length) = self.find(path, |seen| matches!(seen, Stated::Length(_)))?
                else {
                    return None;
                };
                let items = self.parts(ty, path, (0..*length as u32).map(Access::Item))?.join(", ");
                format!("{}[{items}]", if ty.is_list() { "vec!" } else { "" })
            }
            Type::Option(_) if self.is_present(path, Access::None) => "None".into(),
            Type::Object(id) if api[*id].kind == ObjectKind::Own => {
                let views = || api[*id].views.iter().copied();
                let mut variants = views().filter(|view| api[*view].kind == CallableKind::Variant);
                let variant = variants.find(|variant| self.is_present(path, Access::View(variant.0 as u32)));
                let kind = variant.map_or(CallableKind::Field, CallableKind::Payload);
                let fields = Vec::from_iter(
                    views().filter(|view| api[*view].kind == kind).map(|view| Access::View(view.0 as u32)),
                );
                let name = variant.map_or(&api[*id].name, |variant| &api[variant].name);
                let mut makers = api[*id].makers.iter().map(|maker| &api[*maker]);
                let literal = makers.find(|maker| {
                    maker.kind == CallableKind::Literal
                        && maker.name == *name
                        && maker.parameters.len() == fields.len()
                })?;
                let parts = self.parts(ty, path, fields)?;
                template::fill(&(self.name)(&literal.template), |index, _| parts[index].clone())
            }
            _ => {
                let variant = api.accesses(ty).into_iter().find(|access| self.is_present(path, *access))?;
                format!("{variant:?}({})", self.parts(ty, path, [variant])?.join(""))
            }
        })
    }
}
