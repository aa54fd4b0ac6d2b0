//! Looking up sites.

use super::{Cause, Location};
use gbt_model::Span;
use gbt_model::mutation::Mutant;
use gbt_model::propagation::{FunctionPlan, Gap, MutatedPoint, Site};
use std::collections::BTreeMap;

/// The plans of all the functions of a build.
#[derive(Clone, Debug, Default)]
pub struct Plans {
    functions: BTreeMap<Site, FunctionPlan>,
    points: BTreeMap<(String, Span), Site>,
}

impl FromIterator<FunctionPlan> for Plans {
    fn from_iter<I: IntoIterator<Item = FunctionPlan>>(plans: I) -> Self {
        let functions: BTreeMap<_, _> = plans.into_iter().map(|plan| (plan.site, plan)).collect();
        let points = functions
            .values()
            .flat_map(|plan| plan.points.iter().map(|point| ((plan.file.clone(), point.span), point.site)));
        Self { points: points.collect(), functions }
    }
}

impl Plans {
    /// The point of `mutant`, if it has a probe.
    pub fn point(&self, mutant: &Mutant) -> Option<&MutatedPoint> {
        let site = *self.points.get(&(mutant.file.clone(), mutant.span))?;
        self.function(site)?.points.iter().find(|point| point.site == site)
    }

    /// The cause that names `gap` in the function of `site`.
    pub fn cause(&self, site: Site, gap: &Gap) -> Cause {
        Cause::Gap { function: self.location(site).function, gap: gap.clone() }
    }

    /// Where the step `site` is, or else the name of its function.
    pub fn location(&self, site: Site) -> Location {
        let Some(plan) = self.function(site) else { return Location::default() };
        locate(plan, plan.steps.iter().find(|step| step.site == site).map_or(plan.span, |step| step.span))
    }

    /// A call of the function of `site`, without the name of its crate.
    pub fn call(&self, site: Site, arguments: &str) -> String {
        let name = self.function(site).map_or("", |plan| &plan.name);
        format!("{}({arguments})", name.split_once("::").map_or(name, |(_, path)| path))
    }

    /// What happens on the way `site`.
    pub(super) fn outcome(&self, site: Site) -> Option<&str> {
        let mut ways = self.function(site)?.gates.iter().flat_map(|gate| &gate.ways);
        ways.find(|way| way.site == site).map(|way| way.outcome.as_str())
    }

    pub(super) fn function(&self, site: Site) -> Option<&FunctionPlan> {
        self.functions.get(&site.function())
    }

    pub(super) fn functions(&self) -> impl Iterator<Item = &FunctionPlan> {
        self.functions.values()
    }
}

pub(super) fn locate(plan: &FunctionPlan, span: Span) -> Location {
    Location { function: plan.name.clone(), file: plan.file.clone(), span }
}
