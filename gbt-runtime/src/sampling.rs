//! Observing one call: its input, the first value of each point, and its output.
//!
//! Nothing here is `inline(always)`: unoptimised, that would make the user's stack frames several times larger.

use crate::counters::{Shareable, records};
use crate::platform::Bank;
use crate::state::sink::{PrintSink, TextSink, Unseen};
use crate::state::{ArgumentRole, Seen, Sight, Watched, seen};
use gbt_model::Hasher;
use gbt_model::trace::{GapCode, RecordKind};
use gbt_model::value::GapKind;
use std::cell::Cell;

/// Sampling of a function stops, for one thread, after this many distinct observations or this much work.
/// A part of a value is one unit of work, and a call is [`CALL_WORK`] more.
const MAX_OBSERVATIONS: u64 = 1 << 14;
const MAX_WORK: u64 = 1 << 20;
const CALL_WORK: u64 = 10;

/// The most parts of one value that go into a fingerprint.
const MAX_PARTS: usize = 1 << 14;

/// So many distinct calls are also written down as text, so that a report can show two with one output. If no two
/// of them have one, more are from the first later call that repeats an output.
const FIRST_DESCRIBED: u64 = 8;
const LATER_DESCRIBED: u64 = 32;
const MAX_TEXT: usize = 160;

/// The slots, among the function's counters, in which sampling keeps its own counts. The high half of
/// `OBSERVATIONS` holds the count at which describing ends, once an output has been repeated.
const STOPPED: usize = 0;
const OBSERVATIONS: usize = 1;
const WORK: usize = 2;

/// A call of a function that returns `R`, has `POINTS` points and takes `WATCHED` `&mut` arguments.
/// If it is sampled, it is recorded when it is dropped.
pub enum SampledCall<R, const POINTS: usize, const WATCHED: usize> {
    /// Generated code names this variant, which sets one word. Unoptimised, a constructor would copy the whole size.
    Unsampled,
    /// What is known of the call so far.
    Sampled(Shareable<CallSample<R, POINTS, WATCHED>>),
}

pub struct CallSample<R, const POINTS: usize, const WATCHED: usize> {
    observer: Sampler,
    output_sight: Sight<R>,
    /// 0 until the point is visited.
    points: [Cell<u64>; POINTS],
    watched: [Option<Watched>; WATCHED],
}

/// The part of a sample that does not depend on the function's types.
struct Sampler {
    key: u64,
    sampling: Bank,
    /// `None` if nothing of the arguments is seen.
    input: Option<u64>,
    returned: Cell<ReturnState>,
    work: Cell<u64>,
    /// Whether a call that does not reach a probe has returned unseen; an async one may have been cancelled.
    must_return: bool,
    was_panicking: bool,
    /// Whether a `&mut` argument cannot be read afterwards.
    has_lost_output: bool,
    describes: bool,
}

#[derive(Clone, Copy)]
enum ReturnState {
    NotYet,
    /// The function has no return value.
    Nothing,
    Unseen,
    Value(u64),
}

/// Where in a call some values are.
#[derive(Clone, Copy)]
enum ValuePlace {
    Input,
    Point(usize),
    /// The output, after the part of it that has this fingerprint.
    Output(Option<u64>),
}

impl<R, const POINTS: usize, const WATCHED: usize> SampledCall<R, POINTS, WATCHED> {
    /// Starts to sample this call. Of the two flags, the first says that a probe sees its return value, and the
    /// second that it may be cancelled.
    pub fn sample(
        &mut self,
        key: u64,
        bank: Bank,
        slot: usize,
        flags: [bool; 2],
        output_sight: Sight<R>,
        arguments: &[Seen<'_>],
    ) {
        let (points, mut watched) = ([const { Cell::new(0) }; POINTS], [None; WATCHED]);
        let observer = Sampler::start(key, bank.skip(slot), flags, arguments, &mut watched);
        *self = Self::Sampled(Shareable(CallSample { observer, output_sight, points, watched }));
    }

    #[inline]
    pub(crate) fn returns(&self, value: &R) {
        if let Self::Sampled(Shareable(sample)) = self {
            sample.observer.returns(seen("", value, sample.output_sight));
        }
    }
}

impl<R, const POINTS: usize, const WATCHED: usize> Drop for CallSample<R, POINTS, WATCHED> {
    fn drop(&mut self) {
        self.observer.finish(&self.points, &self.watched);
    }
}

impl Sampler {
    /// A visited point that has no fingerprint.
    const UNKNOWN: u64 = 1;

    fn start(
        key: u64,
        sampling: Bank,
        [has_probes, is_async]: [bool; 2],
        arguments: &[Seen<'_>],
        watched: &mut [Option<Watched>],
    ) -> Self {
        let counts = sampling.get(OBSERVATIONS);
        let mut observer = Self {
            key,
            sampling,
            input: None,
            returned: Cell::new(if has_probes { ReturnState::NotYet } else { ReturnState::Nothing }),
            work: Cell::new(CALL_WORK),
            must_return: !is_async,
            was_panicking: std::thread::panicking(),
            has_lost_output: false,
            describes: counts & u64::from(u32::MAX) < FIRST_DESCRIBED.max(counts >> 32),
        };
        observer.input = observer.print(ValuePlace::Input, arguments);
        let mut free = watched.iter_mut();
        for argument in arguments {
            if argument.role == ArgumentRole::Lost {
                observer.has_lost_output = true;
                observer.gap(GapCode::LostArgument, 0, argument.name);
            } else if let Some(copy) = Watched::of(argument) {
                free.next().into_iter().for_each(|slot| *slot = Some(copy));
            }
        }
        observer
    }

    /// The fingerprint of what is seen of `values`, unless there are some and that is nothing.
    fn print(&self, side: ValuePlace, values: &[Seen<'_>]) -> Option<u64> {
        let (code, point, earlier) = match side {
            ValuePlace::Input => (GapCode::OpaqueInput, 0, None),
            ValuePlace::Point(point) => (GapCode::OpaquePoint, point, None),
            ValuePlace::Output(earlier) => (GapCode::OpaqueOutput, 0, earlier),
        };
        let mut note = |Unseen { kind, subject }| match kind {
            GapKind::TooLarge => self.gap(GapCode::CutShort, 0, ""),
            GapKind::Unreadable => self.gap(GapCode::Locked, 0, subject),
            _ => self.gap(code, point, subject),
        };
        let mut printer = PrintSink::new(&mut note);
        if let Some(earlier) = earlier {
            printer.hasher.word(earlier);
        }
        for value in values {
            self.work.set(self.work.get() + 1 + value.walk(&mut printer, MAX_PARTS) as u64);
        }
        if !printer.has_seen && !values.is_empty() {
            return earlier;
        }
        let print = printer.hasher.finish();
        if self.describes {
            self.describe(side, print, values);
        }
        Some(print)
    }

    #[inline(never)]
    fn describe(&self, side: ValuePlace, print: u64, values: &[Seen<'_>]) {
        let numbers = match side {
            ValuePlace::Input => [0, print, 0],
            ValuePlace::Output(earlier) => [1, print, earlier.unwrap_or_default()],
            ValuePlace::Point(point) => [2 + point as u64, print, 0],
        };
        if !records::is_new(records::identity(RecordKind::Text, self.key, &numbers), self.sampling) {
            return;
        }
        let mut all = [0; 2 * MAX_TEXT];
        let mut all = TextSink::new(&mut all);
        for (index, value) in values.iter().enumerate() {
            // A long `self` must leave room for the other arguments.
            let mut buffer = [0; MAX_TEXT];
            let mut text = TextSink::new(&mut buffer);
            value.walk(&mut text, MAX_PARTS);
            let label = if value.name.is_empty() { "" } else { " = " };
            for piece in [if index == 0 { "" } else { ", " }, value.name, label, text.as_str()] {
                all.say(piece);
            }
        }
        records::record_text(RecordKind::Text, self.key, &numbers, all.as_str());
    }

    fn returns(&self, value: Seen<'_>) {
        self.returned.set(
            self.print(ValuePlace::Output(None), &[value]).map_or(ReturnState::Unseen, ReturnState::Value),
        );
    }

    fn visit(&self, point: usize, first: &Cell<u64>, value: Seen<'_>) {
        first.set(self.print(ValuePlace::Point(point), &[value]).unwrap_or_default().max(Self::UNKNOWN));
    }

    fn finish(&self, points: &[Cell<u64>], watched: &[Option<Watched>]) {
        if self.sampling.get(STOPPED) != 0 {
            return;
        }
        match self.returned.get() {
            _ if std::thread::panicking() && !self.was_panicking => {}
            ReturnState::NotYet if self.must_return => self.gap(GapCode::HiddenReturn, 0, ""),
            ReturnState::NotYet => {}
            returned => {
                self.output(returned, watched).into_iter().for_each(|output| self.observe(output, points))
            }
        }
        self.sampling.set(WORK, self.sampling.get(WORK) + self.work.get() + points.len() as u64);
        if self.sampling.get(WORK) > MAX_WORK {
            self.stop();
        }
    }

    /// The fingerprint of the return value and the `&mut` arguments, unless there are some and nothing is seen.
    fn output(&self, returned: ReturnState, watched: &[Option<Watched>]) -> Option<u64> {
        let mut output = if let ReturnState::Value(print) = returned { Some(print) } else { None };
        let mut has_output = self.has_lost_output || !matches!(returned, ReturnState::Nothing);
        for argument in watched.iter().flatten() {
            output = self.print(ValuePlace::Output(output), &[argument.seen()]);
            has_output = true;
        }
        if has_output { output } else { Some(gbt_model::Fingerprint::NOTHING.0) }
    }

    fn observe(&self, output: u64, points: &[Cell<u64>]) {
        let mut identity = *Hasher::new().word(self.key).word(self.input.unwrap_or(0)).word(output);
        for point in points {
            identity.word(point.get());
        }
        if !records::is_new(identity.finish(), self.sampling) {
            return;
        }
        let counts = self.sampling.get(OBSERVATIONS);
        let (count, mut described) = (counts & u64::from(u32::MAX), counts >> 32);
        if count >= MAX_OBSERVATIONS {
            return self.stop();
        }
        let repeats = || {
            !records::is_new(records::identity(RecordKind::Observation, self.key, &[output]), self.sampling)
        };
        if described == 0 && repeats() {
            described = if count < FIRST_DESCRIBED { FIRST_DESCRIBED } else { count + LATER_DESCRIBED };
        }
        self.sampling.set(OBSERVATIONS, described << 32 | (count + 1));
        let known = || (0..).zip(points.iter().map(Cell::get)).filter(|(_, print)| *print > Self::UNKNOWN);
        if let Some(draft) = records::claim(RecordKind::Observation, self.key, 3 + 2 * known().count()) {
            let head = [self.input.is_some().into(), self.input.unwrap_or(0), output];
            draft.fill(head.into_iter().chain(known().flat_map(<[u64; 2]>::from)));
            draft.finish();
        }
    }

    fn stop(&self) {
        self.sampling.set(STOPPED, 1);
        self.gap(GapCode::SampleBound, 0, "");
    }

    fn gap(&self, code: GapCode, point: usize, subject: &'static str) {
        let numbers = [code as u64, point as u64];
        let identity =
            records::identity(RecordKind::Gap, self.key, &[numbers[0], numbers[1], subject.as_ptr() as u64]);
        if records::is_new(identity, self.sampling) {
            records::record_text(RecordKind::Gap, self.key, &numbers, subject);
        }
    }
}

/// Stops the sampling of a function whose return type cannot be named.
pub fn opaque_output(key: u64, bank: Bank, slot: usize, type_name: &str) {
    if bank.get(slot + STOPPED) == 0 {
        bank.set(slot + STOPPED, 1);
        records::record_text(RecordKind::Gap, key, &[GapCode::OpaqueOutput as u64, 0], type_name);
    }
}

/// Stands for an argument of this type that no probe may touch.
pub fn unread(type_name: &'static &'static str) -> Seen<'static> {
    seen("", type_name, |type_name, walker| walker.unseen(GapKind::Opaque, type_name))
}

/// Stands around what a function returns.
#[inline]
pub fn out<R, const POINTS: usize, const WATCHED: usize>(
    call: &SampledCall<R, POINTS, WATCHED>,
    value: R,
) -> R {
    call.returns(&value);
    value
}

/// Stands around a point. The result is a tuple, so that the type that the context expects does not reach the
/// operator, which would not have seen it either.
#[inline]
pub fn value<T, R, const POINTS: usize, const WATCHED: usize>(
    value: T,
    call: &SampledCall<R, POINTS, WATCHED>,
    point: usize,
) -> (T,) {
    if let SampledCall::Sampled(Shareable(sample)) = call
        && sample.points[point].get() == 0
    {
        sample.observer.visit(point, &sample.points[point], Seen::found(&value));
    }
    (value,)
}

/// Stands around a condition that can end a logical point: `ends` has the point's value, 0 or 1, for when the
/// condition is false and for when it is true, or 2 if evaluation goes on.
#[inline]
pub fn outcome<R, const POINTS: usize, const WATCHED: usize>(
    condition: bool,
    call: &SampledCall<R, POINTS, WATCHED>,
    point: usize,
    ends: [u8; 2],
) -> bool {
    if let end @ 0..2 = ends[condition as usize] {
        value(end == 1, call, point);
    }
    condition
}

/// The fingerprint of what is seen of `value`, a space, and its text: what confirms that two runs differ.
pub fn sighted(value: Seen<'_>) -> String {
    let (mut ignore, mut buffer) = (|_| {}, [0; 400]);
    let (mut printer, mut text) = (PrintSink::new(&mut ignore), TextSink::new(&mut buffer));
    value.walk(&mut printer, MAX_WORK as usize);
    value.walk(&mut text, MAX_WORK as usize);
    format!("{:x} {}", printer.hasher.finish(), text.as_str())
}

/// A value of any type, for a branch that is never taken.
pub fn dead<T>() -> T {
    unreachable!("gbt took a branch that it made to be dead")
}
