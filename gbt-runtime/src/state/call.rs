//! Observing one call: its input, the first value of each point, and its output.
//!
//! Nothing here is `inline(always)`: unoptimised, that would make the user's stack frames several times larger.

use super::{Digest, Printer, State};
use crate::sys::{self, Bank, Shareable, Watched};
use crate::thread;
use gbt_model::Hasher;
use gbt_model::trace::{GapCode, RecordKind};
use std::any::type_name;
use std::cell::Cell;

/// Sampling of a function stops, for one thread, after this many distinct observations or this much work.
/// A word hashed is one unit of work, and a call is [`CALL_WORK`] more.
const MAX_OBSERVATIONS: u64 = 1 << 14;
const MAX_WORK: u64 = 1 << 20;
const CALL_WORK: u64 = 10;

/// The slots, among the function's counters, in which sampling keeps its own counts.
const STOPPED: usize = 0;
const OBSERVATIONS: usize = 1;
const WORK: usize = 2;

/// A call of a function that returns `R`, has `POINTS` points and takes `WATCHED` `&mut` arguments.
/// If it is sampled, it is recorded when it is dropped.
pub struct Call<R, const POINTS: usize, const WATCHED: usize>(Shareable<Option<Sample<R, POINTS, WATCHED>>>);

struct Sample<R, const POINTS: usize, const WATCHED: usize> {
    observer: Observer,
    print_output: fn(&R, &mut Digest),
    /// 0 until the point is visited.
    points: [Cell<u64>; POINTS],
    watched: [Option<Watched>; WATCHED],
}

/// The part of a sample that does not depend on the function's types.
struct Observer {
    key: u64,
    sampling: Bank,
    /// `None` if an argument is opaque.
    input: Option<Digest>,
    /// `None` until the function returns where a probe sees it.
    output: Cell<Option<Digest>>,
    /// Whether a call without an output has returned unseen; an async one may have been cancelled.
    must_return: bool,
    was_panicking: bool,
}

impl<R, const POINTS: usize, const WATCHED: usize> Call<R, POINTS, WATCHED> {
    /// A call that is not sampled.
    #[inline]
    pub fn unsampled() -> Self {
        Self(Shareable(None))
    }

    /// Starts to sample this call. `returns` says whether a probe sees its return value, and `is_async` that it
    /// may be cancelled.
    pub fn sample(
        &mut self,
        key: u64,
        bank: Bank,
        slot: usize,
        printer: Printer<R>,
        returns: bool,
        is_async: bool,
    ) {
        let Some(print_output) = printer else { return opaque_output(key, bank, slot, type_name::<R>()) };
        let observer = Observer {
            key,
            sampling: bank.skip(slot),
            input: Some(Digest::default()),
            output: Cell::new((!returns).then(Digest::default)),
            must_return: !is_async,
            was_panicking: std::thread::panicking(),
        };
        let (points, watched) = ([const { Cell::new(0) }; POINTS], [None; WATCHED]);
        self.0.0 = Some(Sample { observer, print_output, points, watched });
    }

    /// Adds an argument to the input.
    pub fn argument<T: ?Sized>(&mut self, value: &T, printer: Printer<T>) {
        let Some(Sample { observer, .. }) = &mut self.0.0 else { return };
        match (printer, &mut observer.input) {
            (Some(print), Some(input)) => print(value, input),
            (Some(_), None) => {}
            (None, _) => {
                observer.input = None;
                observer.gap(GapCode::OpaqueInput, 0, type_name::<T>());
            }
        }
    }

    /// Adds what `&mut` argument number `index` points to, once the function has returned, to the output.
    pub fn watch<T: ?Sized>(&mut self, index: usize, pointer: *const T, printer: Printer<T>) {
        let Some(sample) = &mut self.0.0 else { return };
        match printer {
            Some(print) => sample.watched[index] = Some(Watched::new(pointer, print)),
            None => {
                opaque_output(sample.observer.key, sample.observer.sampling, 0, type_name::<T>());
                self.0.0 = None;
            }
        }
    }

    #[inline]
    pub(crate) fn returns(&self, value: &R) {
        if let Some(sample) = &self.0.0 {
            let mut output = Digest::default();
            (sample.print_output)(value, &mut output);
            sample.observer.output.set(Some(output));
        }
    }
}

impl<R, const POINTS: usize, const WATCHED: usize> Sample<R, POINTS, WATCHED> {
    #[inline(never)]
    fn visit<T>(&self, point: usize, value: &T) {
        if self.points[point].get() == 0 {
            self.points[point].set(self.observer.point(point, sys::as_common(value), type_name::<T>()));
        }
    }
}

impl<R, const POINTS: usize, const WATCHED: usize> Drop for Sample<R, POINTS, WATCHED> {
    fn drop(&mut self) {
        self.observer.finish(&self.points, &self.watched);
    }
}

impl Observer {
    /// A visited point that has no fingerprint.
    const UNKNOWN: u64 = 1;

    fn point(&self, point: usize, value: Option<&dyn State>, type_name: &str) -> u64 {
        let mut digest = Digest::default();
        match value {
            Some(value) => value.fingerprint(&mut digest),
            None => self.gap(GapCode::OpaquePoint, point, type_name),
        }
        value.and(digest.finish()).map_or(Self::UNKNOWN, |print| print.max(Self::UNKNOWN + 1))
    }

    fn finish(&self, points: &[Cell<u64>], watched: &[Option<Watched>]) {
        if self.sampling.get(STOPPED) != 0 {
            return;
        }
        let mut work = CALL_WORK + (points.len() + self.input.map_or(0, |input| input.words())) as u64;
        match self.output.get() {
            _ if std::thread::panicking() && !self.was_panicking => {}
            Some(mut output) => {
                watched.iter().flatten().for_each(|argument| argument.print(&mut output));
                work += output.words() as u64;
                match (self.input.map(|input| input.finish()), output.finish()) {
                    (Some(None), _) | (_, None) => self.gap(GapCode::SizeBound, 0, ""),
                    (input, Some(output)) => self.observe(input.flatten(), output, points),
                }
            }
            None if self.must_return => self.gap(GapCode::HiddenReturn, 0, ""),
            None => {}
        }
        self.sampling.set(WORK, self.sampling.get(WORK) + work);
        if self.sampling.get(WORK) > MAX_WORK {
            self.stop();
        }
    }

    fn observe(&self, input: Option<u64>, output: u64, points: &[Cell<u64>]) {
        let mut identity = *Hasher::new().word(self.key).word(input.unwrap_or(0)).word(output);
        for point in points {
            identity.word(point.get());
        }
        if !thread::is_new(identity.finish(), self.sampling) {
            return;
        }
        if self.sampling.get(OBSERVATIONS) >= MAX_OBSERVATIONS {
            return self.stop();
        }
        self.sampling.bump(OBSERVATIONS);
        let known = || (0..).zip(points.iter().map(Cell::get)).filter(|(_, print)| *print > Self::UNKNOWN);
        if let Some(draft) = thread::claim(RecordKind::Observation, self.key, 3 + 2 * known().count()) {
            let head = [input.is_some().into(), input.unwrap_or(0), output];
            draft.fill(head.into_iter().chain(known().flat_map(<[u64; 2]>::from)));
            draft.finish();
        }
    }

    fn stop(&self) {
        self.sampling.set(STOPPED, 1);
        self.gap(GapCode::SampleBound, 0, "");
    }

    fn gap(&self, code: GapCode, point: usize, type_name: &str) {
        let numbers = [code as u64, point as u64];
        let identity =
            thread::identity(RecordKind::Gap, self.key, &[numbers[0], numbers[1], type_name.as_ptr() as u64]);
        if thread::is_new(identity, self.sampling) {
            thread::record_text(RecordKind::Gap, self.key, &numbers, type_name);
        }
    }
}

/// Stops the sampling of a function whose output has a type that cannot be fingerprinted.
pub fn opaque_output(key: u64, bank: Bank, slot: usize, type_name: &str) {
    if bank.get(slot + STOPPED) == 0 {
        bank.set(slot + STOPPED, 1);
        thread::record_text(RecordKind::Gap, key, &[GapCode::OpaqueOutput as u64, 0], type_name);
    }
}

/// Stands around what a function returns.
#[inline]
pub fn out<R, const POINTS: usize, const WATCHED: usize>(call: &Call<R, POINTS, WATCHED>, value: R) -> R {
    call.returns(&value);
    value
}

/// Stands around a point. The result is a tuple, so that the type that the context expects does not reach the
/// operator, which would not have seen it either.
#[inline]
pub fn value<T, R, const POINTS: usize, const WATCHED: usize>(
    value: T,
    call: &Call<R, POINTS, WATCHED>,
    point: usize,
) -> (T,) {
    if let Some(sample) = &call.0.0 {
        sample.visit(point, &value);
    }
    (value,)
}

/// Stands around a condition that can end a logical point: `ends` has the point's value, 0 or 1, for when the
/// condition is false and for when it is true, or 2 if evaluation goes on.
#[inline]
pub fn outcome<R, const POINTS: usize, const WATCHED: usize>(
    condition: bool,
    call: &Call<R, POINTS, WATCHED>,
    point: usize,
    ends: [u8; 2],
) -> bool {
    if let Some(sample) = &call.0.0
        && let value @ 0..2 = ends[usize::from(condition)]
    {
        sample.visit(point, &(value == 1));
    }
    condition
}

/// A value of any type, for a branch that is never taken.
pub fn dead<T>() -> T {
    unreachable!("gbt took a branch that it made to be dead")
}
