//! The nearest branch that keeps tests from a place.

use super::plans::locate;
use super::{Obstacle, Plans};
use gbt_model::propagation::{FunctionPlan, Gate, Site, StepSite, Way};
use gbt_model::{Position, Span};
use std::collections::{BTreeSet, VecDeque};

/// What keeps tests from `place` in the function of `site`, given the sites that they reach.
///
/// If no test enters that function, the search goes on from the places that name it, nearest first.
pub fn obstacle(plans: &Plans, reached: &BTreeSet<Site>, site: Site, place: Span) -> Obstacle {
    let mut pending = VecDeque::from_iter(plans.function(site).map(|plan| (plan, place.start)));
    let mut visited = BTreeSet::new();
    while let Some((plan, place)) = pending.pop_front() {
        if reached.contains(&plan.site) {
            // A place that names the function and is reached means another function of that name.
            if let Some(obstacle) = within(plan, reached, place) {
                return obstacle;
            }
        } else if visited.insert(plan.site) {
            pending.extend(mentions(plans, plan));
        }
    }
    Obstacle::Uncalled(plans.location(site.function()))
}

/// The places that name `callee`. There are none if the name is not its alone, since any could mean another.
fn mentions<'a>(plans: &'a Plans, callee: &FunctionPlan) -> Vec<(&'a FunctionPlan, Position)> {
    let name = callee.last_name();
    if plans.functions().any(|plan| plan.site != callee.site && plan.last_name() == name) {
        return Vec::new();
    }
    let places = plans.functions().flat_map(|plan| plan.callees.iter().map(move |mention| (plan, mention)));
    places.filter(|(_, (named, _))| named == name).map(|(plan, (_, span))| (plan, span.start)).collect()
}

fn within(plan: &FunctionPlan, reached: &BTreeSet<Site>, place: Position) -> Option<Obstacle> {
    let untaken = || {
        let ways = plan.gates.iter().flat_map(|gate| gate.ways.iter().map(move |way| (gate, way)));
        ways.filter(|(gate, way)| reached.contains(&gate.step) && !reached.contains(&way.site))
    };
    let branch = |(gate, way): (&Gate, &Way)| Obstacle::Branch {
        at: locate(plan, gate.span),
        outcome: way.outcome.clone(),
    };
    let around = untaken().filter(|(_, way)| way.body.is_some_and(|body| body.contains(place)));
    if let Some(way) = around.min_by_key(|(_, way)| way.body) {
        return Some(branch(way));
    }
    let Some(missed) =
        plan.steps.iter().find(|step| step.span.contains(place) && !reached.contains(&step.site))
    else {
        // The statement starts, so only a `?` earlier in it can stand in the way.
        let own = plan.steps.iter().rfind(|step| step.span.contains(place))?;
        return untaken()
            .find(|(gate, way)| gate.step == own.site && way.body.is_none() && gate.span.end <= place)
            .map(branch);
    };
    // Every way that tests take leaves before the missed statement. One that just goes on is the best to ask for.
    let before =
        plan.steps.iter().filter(|step| step.span.end <= missed.span.start && reached.contains(&step.site));
    let last: &StepSite = before.max_by_key(|step| (step.span.end, std::cmp::Reverse(step.span.start)))?;
    let inside = untaken().filter(|(gate, _)| last.span.contains(gate.span.start));
    let best = inside.min_by_key(|(gate, way)| (way.body.is_some(), gate.span));
    Some(best.map_or_else(|| Obstacle::Statement(locate(plan, last.span)), branch))
}
