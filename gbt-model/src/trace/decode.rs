//! Turning the records of a trace into recordings.

use super::records::{Record, Records};
use super::{GapCode, OwnerKind, RecordKind, TraceError};
use crate::messages::LogEntry;
use crate::prelude::*;
use crate::recording::add_counts;
use crate::wire::Wire;
use crate::{
    DecisionId, Fingerprint, FunctionKey, Observation, PointId, PropertyKey, PropertyState, Recording, Side,
    StateGap, Vector, add_counters,
};
use alloc::collections::BTreeMap;

/// What one process recorded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    /// The path of its executable.
    pub program: String,
    /// What was recorded, by whom it was done for.
    pub recordings: BTreeMap<TraceOwner, Recording>,
    /// If records were lost because the file could not grow, the system's error code, or else 0.
    pub overflow: Option<i32>,
}

/// Who a thread works for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TraceOwner {
    /// What kind of owner it is.
    pub kind: OwnerKind,
    /// The name of the test or the pool; empty for the process.
    pub name: String,
}

impl Trace {
    /// Decodes the kinds of record in `bytes` that a [`Recording`] holds, and passes over the others.
    pub fn decode(bytes: &[u8]) -> Result<Self, TraceError> {
        let records = Records::new(bytes)?;
        let mut trace = Self { overflow: records.overflow(), ..Self::default() };
        let mut owners: BTreeMap<u64, (TraceOwner, Recording)> = BTreeMap::new();
        for record in records.iter() {
            let decoded = match record.kind {
                RecordKind::Program => {
                    String::from_words(record.payload).map(|program| trace.program = program)
                }
                RecordKind::Owner => {
                    owner(record).map(|owner| _ = owners.insert(record.offset, (owner, Recording::default())))
                }
                _ => owners.get_mut(&record.owner).and_then(|(_, recording)| add(recording, record)),
            };
            decoded.ok_or(TraceError::Corrupt)?;
        }
        for (owner, recording) in owners.into_values() {
            trace.recordings.entry(owner).or_default().absorb(recording);
        }
        Ok(trace)
    }

    /// All that the process recorded, whoever it was for.
    pub fn into_recording(self) -> Recording {
        let mut recordings = self.recordings.into_values();
        let mut all = recordings.next().unwrap_or_default();
        recordings.for_each(|recording| all.absorb(recording));
        all
    }
}

fn owner(record: Record<'_>) -> Option<TraceOwner> {
    let kinds = [OwnerKind::Process, OwnerKind::Test, OwnerKind::Shared];
    Some(TraceOwner {
        kind: kinds.into_iter().find(|kind| *kind as u64 == record.key)?,
        name: String::from_words(record.payload)?,
    })
}

fn add(recording: &mut Recording, record: Record<'_>) -> Option<()> {
    let function = recording.functions.entry(FunctionKey(record.key));
    match (record.kind, record.payload) {
        (RecordKind::Direct, counters) => {
            let function = function.or_default();
            add_counters(&mut function.counters, counters);
            add_counters(&mut function.direct, counters);
        }
        (RecordKind::Indirect, counters) => add_counters(&mut function.or_default().counters, counters),
        // A process can die between making a record and its first count.
        (RecordKind::Vector | RecordKind::PropertyState, [_, _, _, 0]) => {}
        (RecordKind::Vector, &[decision, evaluated, values, count]) => {
            let vector = (DecisionId(decision as u32), Vector { evaluated, values });
            add_counts(&mut function.or_default().vectors, [(vector, count)]);
        }
        (RecordKind::Observation, &[known, input, output, ref points @ ..]) => {
            let point = |&[id, value]: &[u64; 2]| (PointId(id as u32), Fingerprint(value));
            let points = points.as_chunks().0.iter().map(point).collect();
            let input = (known != 0).then_some(Fingerprint(input));
            function.or_default().observations.insert(Observation {
                input,
                output: Fingerprint(output),
                points,
            });
        }
        (RecordKind::Gap, &[code, point, ref name @ ..]) => {
            function.or_default().gaps.insert(gap(code, PointId(point as u32), String::from_words(name)?)?);
        }
        (RecordKind::Text, &[side, print, earlier, ref words @ ..]) => {
            let texts = &mut function.or_default().texts;
            let side = match side {
                0 => Side::Input,
                1 => Side::Output,
                point => Side::Point(PointId(u32::try_from(point - 2).ok()?)),
            };
            let earlier = texts.get(&(side, Fingerprint(earlier))).cloned();
            let whole =
                earlier.into_iter().chain([String::from_words(words)?]).collect::<Vec<_>>().join(", ");
            texts.insert((side, Fingerprint(print)), whole);
        }
        (RecordKind::PropertyState, &[holds, evaluated, values, count]) => {
            let state = PropertyState { atoms: Vector { evaluated, values }, holds: holds != 0 };
            add_counts(recording.properties.entry(PropertyKey(record.key)).or_default(), [(state, count)]);
        }
        (RecordKind::BrokenAssumptions, &[count]) => {
            recording.broken_assumptions = recording.broken_assumptions.saturating_add(count);
        }
        (RecordKind::Message, words) => recording.messages.add(record.key, LogEntry::from_words(words)?),
        (kind, _) if kind.0 <= RecordKind::Text.0 => return None,
        _ => {}
    }
    Some(())
}

fn gap(code: u64, point: PointId, name: String) -> Option<StateGap> {
    let is = |known: GapCode| code == known as u64;
    Some(match () {
        () if is(GapCode::OpaqueInput) => StateGap::OpaqueInput(name),
        () if is(GapCode::OpaqueOutput) => StateGap::OpaqueOutput(name),
        () if is(GapCode::OpaquePoint) => StateGap::OpaquePoint(point, name),
        () if is(GapCode::SampleBound) => StateGap::SampleBound,
        () if is(GapCode::SizeBound) => StateGap::SizeBound,
        () if is(GapCode::HiddenReturn) => StateGap::HiddenReturn,
        () if is(GapCode::CutShort) => StateGap::CutShort,
        () if is(GapCode::Locked) => StateGap::Locked(name),
        () if is(GapCode::LostArgument) => StateGap::LostArgument(name),
        () => return None,
    })
}
