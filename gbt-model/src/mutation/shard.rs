//! Dividing mutants between machines.

use super::MutantId;
use core::fmt;
use core::str::FromStr;
use serde::{Deserialize, Serialize};

/// One of several parts of a run. A mutant's id alone decides which it is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// Whether the mutant `id` is in this shard.
    pub fn holds(self, id: MutantId) -> bool {
        id.0 % u64::from(self.count) == u64::from(self.index)
    }

    /// All the shards of the run that this one is part of.
    pub fn siblings(self) -> impl Iterator<Item = Self> {
        (0..self.count).map(move |index| Self { index, ..self })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('/').map(|(index, count)| (index.parse(), count.parse())) {
            Some((Ok(index), Ok(count))) if index < count => Ok(Self { index, count }),
            Some((Ok(_), Ok(_))) => Err("shards count from 0, so K must be less than N"),
            _ => Err("write it as K/N, such as 0/4"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mutant_is_in_exactly_one_shard() {
        let shard: Shard = "2/7".parse().unwrap();
        assert!(
            (0..100).all(|id| shard.siblings().filter(|sibling| sibling.holds(MutantId(id))).count() == 1)
        );
    }

    #[test]
    fn a_shard_outside_its_run_is_refused() {
        assert!(["2/2", "0/0", "1", "-1/2", "a/b"].iter().all(|text| text.parse::<Shard>().is_err()));
    }

    /// Catches `delete the arm Some((Ok(_), Ok(_)))` in `<Shard as FromStr>::from_str`, and 1 more.
    #[test]
    fn a_shard_must_be_below_the_count() {
        assert_eq!("0/0".parse::<Shard>(), Err("shards count from 0, so K must be less than N"));
    }

    /// Catches `replace "write it as K/N, such as 0/4" with ""` in `<Shard as FromStr>::from_str`.
    #[test]
    fn a_shard_needs_a_slash() {
        assert_eq!("a".parse::<Shard>(), Err("write it as K/N, such as 0/4"));
    }
}
