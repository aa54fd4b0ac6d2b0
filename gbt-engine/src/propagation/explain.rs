//! Finds out why survivors survived.
//!
//! Surveys tell how far a survivor's difference got, and in which call. Only that call is then told step by step.

use super::survey::{Sighting, Surveyor, Survivor};
use super::tracer::{TracedBuild, request};
use gbt_analysis::propagation::{
    Cause, Change, Explained, Explanation, Location, Masked, NotInfected, Obstacle, Stage, Zoomed,
    not_infected, obstacle,
};
use gbt_model::mutation::{Mutant, MutantId, Operator, Reason};
use gbt_model::propagation::{Request, Site, TracedEvent, Watching};
use gbt_runner::{Result, in_parallel};
use std::collections::{BTreeMap, BTreeSet};

/// Explains each of `survivors`, which `tracer` must follow.
pub fn explain(tracer: &mut TracedBuild<'_>, survivors: &[&Mutant]) -> Result<BTreeMap<MutantId, Explained>> {
    let (mut explained, mut reached, mut unreached) = (BTreeMap::new(), Vec::new(), Vec::new());
    for &mutant in survivors {
        let tests: BTreeMap<_, _> = tracer.planner.infections(mutant).collect();
        match tracer.doubt(mutant).map_or_else(|| tracer.point(mutant).cloned(), Err) {
            Err(cause) => _ = explained.insert(mutant.id, untraced(tracer, mutant, cause).into()),
            Ok(point) if tests.is_empty() => unreached.push((mutant.id, point)),
            Ok(point) => reached.push(Survivor::new(mutant, point, tests)),
        }
    }
    let mut surveyor = Surveyor::default();
    surveyor.survey_all(
        tracer,
        &mut reached,
        tracer.ready().filter(|test| !tracer.is_doctest(*test)).collect(),
    )?;
    let doctests: BTreeSet<_> =
        reached.iter().flat_map(|survivor| needed_doctests(tracer, survivor)).collect();
    let leading = if unreached.is_empty() { Vec::new() } else { leading_doctests(tracer) };
    tracer.compile_doctests(doctests.iter().copied().chain(leading))?;
    surveyor.survey_all(tracer, &mut reached, doctests.into_iter().collect())?;
    explained.extend(in_parallel(&reached, tracer.jobs, |survivor| {
        Ok((survivor.mutant.id, conclude(tracer, survivor)?))
    })?);
    let sites = if unreached.is_empty() { BTreeSet::new() } else { reached_sites(tracer)? };
    for (id, point) in unreached {
        explained.insert(
            id,
            Explanation::NotReached(obstacle(&tracer.plans, &sites, point.site, point.span)).into(),
        );
    }
    Ok(explained)
}

/// What the switch of a `survivor` has shown, which for this `cause` cannot be followed any further.
fn untraced(tracer: &TracedBuild<'_>, survivor: &Mutant, cause: Cause) -> Explanation {
    let Mutant { function, file, span, .. } = survivor.clone();
    match tracer.planner.reason(survivor) {
        _ if tracer.doubt(survivor).is_some() => Explanation::Unknown(cause),
        Reason::NotReached if survivor.operator == Operator::AlternativeDeletion => {
            Explanation::NotReached(Obstacle::Unmatched(Location { function, file, span }))
        }
        Reason::NotReached => Explanation::NotReached(Obstacle::Untraced(Location { function, file, span })),
        Reason::NotInfected => Explanation::NotInfected(NotInfected::default()),
        _ => Explanation::Unknown(cause),
    }
}

/// The doctests that could take `survivor` further than the other tests did; or one, if only doctests reach it.
fn needed_doctests(tracer: &TracedBuild<'_>, survivor: &Survivor<'_>) -> Vec<usize> {
    let doctests: Vec<_> = survivor
        .tests
        .keys()
        .copied()
        .filter(|test| tracer.is_doctest(*test) && !survivor.is_settled())
        .collect();
    let only = doctests.first().filter(|_| survivor.furthest.is_none());
    survivor.infectable(&doctests).into_iter().chain(only.copied()).collect()
}

/// The doctests that get somewhere that no other test does, as far as the mutation run saw.
fn leading_doctests(tracer: &TracedBuild<'_>) -> Vec<usize> {
    let (doctests, others): (Vec<_>, Vec<_>) =
        (0..tracer.profiles.len()).partition(|test| tracer.is_doctest(*test));
    let sites = |test: &usize| tracer.profiles[*test].seen.sites.keys();
    let mut seen: BTreeSet<_> = others.iter().flat_map(sites).collect();
    doctests.into_iter().filter(|test| sites(test).filter(|site| seen.insert(site)).count() > 0).collect()
}

fn reached_sites(tracer: &TracedBuild<'_>) -> Result<BTreeSet<Site>> {
    let batches =
        tracer.batches(tracer.ready().filter(|test| !tracer.profiles[*test].seen.sites.is_empty()).collect());
    let sites = in_parallel(&batches, tracer.jobs, |tests| {
        let events = tracer.run(tests, &request(Watching::Reach, []), None)?.events.into_iter();
        Ok(BTreeSet::from_iter(
            events.filter_map(|event| if let TracedEvent::Reached(site) = event { Some(site) } else { None }),
        ))
    })?;
    Ok(sites.into_iter().flatten().collect())
}

fn conclude(tracer: &TracedBuild<'_>, survivor: &Survivor<'_>) -> Result<Explained> {
    let Survivor { mutant, point, furthest: Some(furthest), .. } = survivor else {
        return Ok(Explanation::Unknown(Cause::NotProbed("only flaky tests reach it".into())).into());
    };
    let (plans, test) = (&tracer.plans, tracer.name(furthest.test));
    let varies = || Explanation::Unknown(Cause::Varies(test.to_owned()));
    let mut sampled = survivor.sampled;
    let explanation = match furthest.stage.clone() {
        Stage::Unvisited | Stage::Clean if point.acts_elsewhere => Explanation::Unknown(Cause::ActsElsewhere),
        Stage::Unvisited | Stage::Clean => {
            Explanation::NotInfected(not_infected(plans, point, Change::of(mutant), &survivor.samples))
        }
        Stage::Varies { .. } => return Ok(varies().into()),
        Stage::Contained(cause) | Stage::Unknown(cause) => Explanation::Unknown(cause),
        Stage::Masked { ordinal, function, .. } => match zoom(tracer, survivor, furthest, ordinal)? {
            Some(zoomed) => {
                sampled |= zoomed.cut;
                Explanation::Masked(zoomed.masked(plans, test, point, function))
            }
            None => Explanation::Masked(Masked::within(plans.location(function), test)),
        },
        // One differing call is the whole proof, whatever else was not looked at.
        Stage::Surfaced { ordinal } => {
            let found = zoom(tracer, survivor, furthest, ordinal)?
                .and_then(|zoomed| zoomed.not_asserted(plans, test));
            return Ok(found.map_or_else(varies, Explanation::NotAsserted).into());
        }
    };
    let set_aside = survivor.varying.map(|test| tracer.name(test).to_owned());
    Ok(Explained { explanation, sampled, set_aside, solved: None })
}

fn zoom(
    tracer: &TracedBuild<'_>,
    survivor: &Survivor<'_>,
    at: &Sighting,
    ordinal: u64,
) -> Result<Option<Zoomed>> {
    let request =
        Request { use_debug: at.use_debug, ..request(Watching::Zoom(ordinal), [survivor.point.site]) };
    let run = |mutant| tracer.run(&[at.test], &request, mutant).map(|traced| traced.events);
    Ok(Zoomed::new(run(None)?, run(Some(survivor.mutant.switch))?))
}
