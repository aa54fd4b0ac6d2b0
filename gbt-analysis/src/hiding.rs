//! Where a fault could hide: the functions and expressions whose output forgets most, with calls that show it.

use crate::{FunctionCoverage, InformationLoss, Squeeziness};
use gbt_model::{Criterion, Fingerprint, Observation, Point, Side};
use std::collections::BTreeMap;

/// The fewest distinct inputs from which a share of lost information says anything.
pub const ENOUGH_INPUTS: usize = 8;

/// A function that gave one output for different inputs.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Hiding<'a> {
    pub function: &'a FunctionCoverage<'a>,
    pub loss: InformationLoss,
    /// The arguments of two calls.
    pub inputs: [&'a str; 2],
    /// What both gave.
    pub output: &'a str,
    /// Its expression that loses the largest share, if two calls show that. They are then those above.
    pub expression: Option<LostExpression<'a>>,
    /// The arguments and the output of a call that gave something else.
    pub contrast: Option<(&'a str, &'a str)>,
}

/// An expression whose value the output of its function forgets.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the names say it")]
pub struct LostExpression<'a> {
    pub point: &'a Point,
    pub loss: InformationLoss,
    /// What it was in the two calls.
    pub values: [&'a str; 2],
}

/// A call whose input and output were written down.
struct Described<'a> {
    input: &'a str,
    output: &'a str,
    observation: &'a Observation,
}

impl<'a> Hiding<'a> {
    /// Those of `functions` that lose information and had enough inputs: the longest first, and then the one that
    /// loses the largest share. On real crates, size foretells masked mutants better than the share does.
    pub fn ranked(functions: impl Iterator<Item = &'a FunctionCoverage<'a>>) -> Vec<Self> {
        let mut places: Vec<_> = functions.filter_map(Self::of).collect();
        let size = |place: &Self| place.function.totals[Criterion::Statement].total;
        places.sort_by(|a, b| size(b).cmp(&size(a)).then(by_share(&b.loss, &a.loss)));
        places
    }

    fn of(function: &'a FunctionCoverage<'a>) -> Option<Self> {
        let found = Squeeziness::of(function).filter(Squeeziness::sees_whole_output)?;
        let loss = found.function.filter(|loss| loss.values >= ENOUGH_INPUTS && loss.bits > 0.0)?;
        let visits = || function.visits.iter().map(|(_, visit)| *visit);
        let texts: BTreeMap<_, _> = visits().flat_map(|visit| &visit.texts).collect();
        let text = |side, print| texts.get(&(side, print)).map(|text| text.as_str());
        let describe = |observation: &'a Observation| {
            let (input, output) =
                (text(Side::Input, observation.input?)?, text(Side::Output, observation.output)?);
            Some(Described { input, output, observation })
        };
        let mut calls: Vec<_> = visits().flat_map(|visit| &visit.observations).filter_map(describe).collect();
        // Short calls read best, and are the least likely to be cut before the place where they differ.
        calls.sort_by_key(|call| (call.input.len() + call.output.len(), call.input, call.observation));
        let mut points: Vec<_> =
            found.points.iter().filter_map(|(point, loss)| Some((*point, (*loss)?))).collect();
        points.sort_by(|(_, a), (_, b)| by_share(b, a));
        let shown = points.into_iter().find_map(|(point, loss)| {
            let value = |call: &Described<'a>| {
                let (_, value) = call.observation.points.iter().find(|(id, _)| *id == point.id)?;
                text(Side::Point(point.id), *value)
            };
            let (pair, values) = colliding(&calls, value)?;
            Some((pair, Some(LostExpression { point, loss, values })))
        });
        let (pair, expression) =
            shown.or_else(|| Some((colliding(&calls, |call| Some(call.input))?.0, None)))?;
        let (inputs, output) = (pair.map(|call| call.input), pair[0].output);
        let contrast = calls.iter().find(|call| call.output != output).map(|call| (call.input, call.output));
        Some(Self { function, loss, inputs, output, expression, contrast })
    }
}

/// Of two equal shares, the one of more bits is the larger. A share is rounded, since sums of logarithms are.
fn by_share(a: &InformationLoss, b: &InformationLoss) -> std::cmp::Ordering {
    let rounded = |loss: &InformationLoss| (loss.share() * 1e6).round();
    rounded(a).total_cmp(&rounded(b)).then(a.bits.total_cmp(&b.bits))
}

/// The first two calls that have one output, inputs that read differently, and a different `value`.
fn colliding<'c, 'a>(
    calls: &'c [Described<'a>],
    value: impl Fn(&Described<'a>) -> Option<&'a str>,
) -> Option<([&'c Described<'a>; 2], [&'a str; 2])> {
    let mut firsts: BTreeMap<Fingerprint, _> = BTreeMap::new();
    calls.iter().find_map(|call| {
        let own = value(call)?;
        let (first, other) = *firsts.entry(call.observation.output).or_insert((call, own));
        (other != own && first.input != call.input).then_some(([first, call], [other, own]))
    })
}
