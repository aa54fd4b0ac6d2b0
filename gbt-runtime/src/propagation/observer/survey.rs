//! Sums up each call from test code: its output, and for each watched point how far a difference could have got.
//!
//! The summary has a fixed size however many calls lie beneath it.

use super::super::UNCAPTURED;
use super::super::view::Viewed;
use super::{Observer, Roots, Seen, WatchedPoint, is_watched, log};
use gbt_model::Hasher;
use gbt_model::propagation::{
    DirectCall, Gap, GapKind, Level, Print, Request, Sample, Scalar, Site, TracedEvent, Visits,
};
use gbt_model::wire::Wire;
use std::collections::{HashMap, HashSet};

/// How many depths of the stack are told apart.
const MAX_LEVELS: usize = 16;
/// The work after which only calls from test code are fingerprinted.
const INNER_BUDGET: usize = 1 << 23;
/// The work after which the process ends.
const BUDGET: usize = 1 << 26;
/// The most distinct samples of one point.
const MAX_SAMPLES: usize = 32;
/// The most calls of one function whose arguments are described.
const MAX_DESCRIBED: usize = 32;

pub struct SurveyObserver {
    request: &'static Request,
    limit: u64,
    frames: Vec<SurveyFrame>,
    call: DirectCall,
    /// For each of `call.points`, the least depth of a visit.
    depths: Vec<usize>,
    spent: usize,
    samples: HashMap<Site, HashSet<u64>>,
    described: HashMap<Site, usize>,
}

#[derive(Default)]
struct SurveyFrame {
    function: Site,
    arguments: Option<String>,
    /// The points that ran in it or beneath it, as indices into `call.points`.
    touched: Vec<usize>,
    /// The points whose statement has not ended.
    pending: Vec<(usize, WatchedPoint)>,
    /// The operands of points that have no value yet.
    operands: Vec<Sample>,
}

impl SurveyObserver {
    pub fn new(request: &'static Request, limit: u64) -> Self {
        let (frames, depths, samples, described) = Default::default();
        Self { request, limit, frames, call: DirectCall::default(), depths, spent: 0, samples, described }
    }

    fn print(&mut self, values: &[Seen<'_>], is_root: bool) -> Print {
        if self.spent > INNER_BUDGET && !is_root {
            return Print { hash: 0, gap: Some(Gap { kind: GapKind::Budget, subject: "".into() }) };
        }
        let viewed = Viewed::of(values, false);
        self.spent += viewed.cost;
        viewed.print
    }

    /// The depth of the call that `site` belongs to. A closure can run beneath other calls, or after its own.
    fn owner(&self, site: Site) -> Option<usize> {
        self.frames
            .iter()
            .rposition(|frame| frame.function == site.function())
            .or(self.frames.len().checked_sub(1))
    }

    fn visits(&mut self, point: Site, depth: usize) -> usize {
        let index = self.call.points.iter().position(|visits| visits.point == point).unwrap_or_else(|| {
            self.call.points.push(Visits { point, values: Some(0), ..Visits::default() });
            self.depths.push(depth);
            self.depths.len() - 1
        });
        self.depths[index] = self.depths[index].min(depth);
        index
    }

    fn sample(&mut self, depth: usize, point: Site, value: Option<Scalar>) {
        let frame = &mut self.frames[depth];
        let operands = frame
            .operands
            .iter()
            .position(|sample| sample.point == point)
            .map(|index| frame.operands.swap_remove(index));
        let seen = self.samples.entry(point).or_default();
        if seen.len() >= MAX_SAMPLES {
            return;
        }
        let mut sample = Sample { point, value, ..operands.unwrap_or_default() };
        sample.arguments = frame.arguments.clone().map(Into::into);
        if seen.insert(Hasher::new().bytes(&sample.to_bytes()).finish()) {
            log::emit(TracedEvent::Sample(sample));
        }
    }

    fn end_root(&mut self, output: Print) {
        let mut call = DirectCall { output, ..std::mem::take(&mut self.call) };
        for (visits, depth) in call.points.iter_mut().zip(self.depths.drain(..)) {
            visits.levels.truncate(depth + 1);
        }
        let is_last = call.ordinal + 1 >= self.limit || self.spent > BUDGET;
        log::emit(TracedEvent::Direct(call));
        Roots::end();
        if is_last {
            log::finish();
        }
        log::flush();
    }
}

impl Observer for SurveyObserver {
    fn enter(&mut self, function: Site, arguments: &[Seen<'_>]) {
        if self.frames.is_empty() {
            let (ordinal, detached) = Roots::start();
            let input = self.print(arguments, true);
            self.call = DirectCall { ordinal, function, detached, input, ..DirectCall::default() };
        }
        let describe = self.request.describe && is_watched(self.request, function) && {
            let count = self.described.entry(function).or_default();
            *count += 1;
            *count <= MAX_DESCRIBED
        };
        let arguments = describe.then(|| Viewed::of(arguments, true).arguments());
        self.frames.push(SurveyFrame { function, arguments, ..SurveyFrame::default() });
    }

    fn leave(&mut self, outputs: Option<&[Seen<'_>]>) {
        let Some(frame) = self.frames.pop() else { return };
        let depth = self.frames.len();
        if frame.touched.is_empty() && depth > 0 {
            return;
        }
        let output = outputs.map_or_else(Print::default, |outputs| self.print(outputs, depth == 0));
        for (index, _) in &frame.pending {
            self.call.points[*index].states.append(&output);
        }
        for &index in &frame.touched {
            let levels = &mut self.call.points[index].levels;
            if depth < MAX_LEVELS {
                levels.resize_with(levels.len().max(depth + 1), Level::default);
                if levels[depth].function == Site::default() {
                    levels[depth].function = frame.function;
                }
                levels[depth].outputs.append(&output);
            }
            if let Some(caller) = self.frames.last_mut().filter(|caller| !caller.touched.contains(&index)) {
                caller.touched.push(index);
            }
        }
        if depth == 0 {
            self.end_root(output);
        }
    }

    fn step(&mut self, site: Site) -> bool {
        let frame = self.frames.last().filter(|frame| frame.function == site.function());
        frame.is_some_and(|frame| frame.pending.iter().any(|(_, point)| point.ended_by(site)))
    }

    fn state(&mut self, site: Site, variables: &[Seen<'_>]) {
        let mut state = self.print(variables, false);
        state.hash ^= site.0;
        let Some(frame) = self.frames.last_mut() else { return };
        for (index, _) in frame.pending.extract_if(.., |(_, point)| point.ended_by(site)) {
            self.call.points[index].states.append(&state);
        }
    }

    fn point(&mut self, point: WatchedPoint, value: Option<Scalar>) {
        let Some(depth) = self.owner(point.site) else {
            // Test code runs a closure that a function gave it. What becomes of its result cannot be seen.
            self.enter(point.site.function(), &[]);
            self.call.detached = true;
            self.point(point, value);
            return self.leave(Some(&[Seen::missing("", &UNCAPTURED)]));
        };
        if self.request.describe {
            self.sample(depth, point.site, value);
        }
        let index = self.visits(point.site, depth);
        let visits = &mut self.call.points[index];
        visits.values = visits
            .values
            .zip(value)
            .map(|(all, value)| Hasher::new().word(all).word(value.low).word(value.high).finish());
        let frame = &mut self.frames[depth];
        if !frame.touched.contains(&index) {
            frame.touched.push(index);
        }
        if frame.pending.iter().all(|(pending, _)| *pending != index) {
            frame.pending.push((index, point));
        }
    }

    fn operand(&mut self, point: Site, is_right: bool, value: Scalar) {
        let Some(depth) = self.owner(point).filter(|_| self.request.describe) else { return };
        let operands = &mut self.frames[depth].operands;
        let index = operands.iter().position(|sample| sample.point == point).unwrap_or_else(|| {
            operands.push(Sample { point, ..Sample::default() });
            operands.len() - 1
        });
        let Sample { left, right, .. } = &mut operands[index];
        let operand = if is_right { right } else { left };
        *operand = Some(value);
    }
}
