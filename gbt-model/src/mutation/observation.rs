//! What a run of the original tells about mutants.

pub use crate::switches::*;

use super::{Reason, Switch};
use crate::wire::Decoder;
use alloc::collections::BTreeMap;
use serde::{Deserialize, Serialize};

/// What a mutant would do to one test, from the least promising to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Infection {
    /// The test does not run it.
    Unreached,
    /// The test would run exactly as it does on the original.
    None,
    /// It would give the original's values, but leave out code that may have effects.
    SameValue,
    /// It would run, and nothing more is known.
    Possible,
    /// It would give another value.
    Certain,
}

impl Infection {
    /// That of the mutant in `arm`, at a site that one thread has reached and given these `flags`.
    pub fn of(flags: u64, arm: u8) -> Self {
        match flags {
            _ if flags & 1 << arm != 0 => Self::Certain,
            _ if flags & (COMPARED | OPAQUE) != COMPARED => Self::Possible,
            _ if flags & EFFECTS != 0 => Self::SameValue,
            _ => Self::None,
        }
    }

    /// Whether the test has to be run to know its result.
    pub fn may_kill(self) -> bool {
        self > Self::None
    }
}

/// Why a mutant survives that gets no further.
impl From<Infection> for Reason {
    fn from(infection: Infection) -> Self {
        match infection {
            Infection::Unreached => Self::NotReached,
            Infection::None | Infection::SameValue => Self::NotInfected,
            Infection::Possible | Infection::Certain => Self::Unknown,
        }
    }
}

/// What one test did on the original.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SwitchLog {
    /// The flags of each site that it reached.
    pub sites: BTreeMap<u64, u64>,
    /// Roughly how many switches, function entries and turns of loops it ran, in its busiest process.
    pub steps: u64,
    /// Whether several threads ran switches, so that another run may go otherwise.
    pub threads: bool,
}

impl SwitchLog {
    /// Reads a log. An entry that was cut short is passed over.
    pub fn from_log(mut log: &[u8]) -> Self {
        let mut seen = Self::default();
        while let Some(entry) = log.word().zip(log.word()) {
            match entry {
                (STEPS, steps) => seen.steps = seen.steps.max(steps),
                (THREADS, _) => seen.threads = true,
                (HEARD | ADOPTED, _) => {}
                (site, flags) => *seen.sites.entry(site).or_default() |= flags,
            }
        }
        seen
    }

    /// Whether a process that wrote to `log` had lost its environment.
    pub fn has_adopted(mut log: &[u8]) -> bool {
        core::iter::from_fn(|| log.word().zip(log.word())).any(|(key, _)| key == ADOPTED)
    }

    /// What the mutant behind `switch` would do to this test.
    pub fn infection(&self, switch: Switch) -> Infection {
        let found = self
            .sites
            .get(&switch.site)
            .map_or(Infection::Unreached, |flags| Infection::of(*flags, switch.arm));
        if found == Infection::None && self.threads { Infection::SameValue } else { found }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prelude::*;

    #[test]
    fn only_a_site_that_was_always_compared_rules_a_mutant_out() {
        let same = REACHED | COMPARED;
        let entries =
            [[10, same], [10, same | 1 << 2], [11, same], [11, OPAQUE], [12, REACHED], [13, same | EFFECTS]];
        let log: Vec<u8> =
            entries.iter().flatten().flat_map(|word: &u64| word.to_le_bytes()).chain([7]).collect();
        let infection = |site, arm| SwitchLog::from_log(&log).infection(Switch { site, arm });
        assert_eq!(infection(10, 1), Infection::None);
        assert_eq!(infection(10, 2), Infection::Certain);
        assert_eq!(infection(11, 1), Infection::Possible);
        assert_eq!(infection(12, 1), Infection::Possible);
        assert_eq!(infection(13, 1), Infection::SameValue);
        assert_eq!(infection(14, 1), Infection::Unreached);
    }
}
