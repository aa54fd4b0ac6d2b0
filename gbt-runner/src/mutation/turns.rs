//! Keeps a test from running beside a copy of itself.
//!
//! `cargo test` never does that, so a test may well use a fixed path or port. Two mutants that met such a test at
//! once could fail it for each other.

use parking_lot::{Mutex, MutexGuard};

/// What code names if it uses something that processes share.
const SIGNS: [&str; 7] = ["fs::", "File::", "OpenOptions", "Listener::", "Socket::", "Command::", "temp_dir"];

/// A lock for each test, or none if tests may overlap.
#[derive(Default)]
pub struct Turns(Vec<Mutex<()>>);

impl Turns {
    /// The turns of `tests` tests, given all the workspace's `code`.
    pub fn new(tests: usize, code: &str) -> Self {
        let needed = SIGNS.iter().any(|sign| code.contains(sign));
        Self((0..if needed { tests } else { 0 }).map(|_| Mutex::new(())).collect())
    }

    /// Waits until none of `tests` is running.
    pub fn take(&self, tests: &[usize]) -> Vec<MutexGuard<'_, ()>> {
        let mut ascending = tests.to_vec();
        ascending.sort_unstable();
        ascending.into_iter().filter_map(|test| Some(self.0.get(test)?.lock())).collect()
    }

    /// `mutants` in an order that keeps `jobs` workers apart. Neighbours meet the same tests, and would wait.
    pub fn spread<T: Copy>(&self, mutants: Vec<T>, jobs: usize) -> Vec<T> {
        if self.0.is_empty() {
            return mutants;
        }
        let stride = mutants.len().div_ceil(jobs);
        (0..stride).flat_map(|start| mutants[start..].iter().step_by(stride)).copied().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_that_shares_something_takes_turns() {
        assert_eq!(Turns::new(3, "a + b").take(&[2, 0]).len(), 0);
        assert_eq!(Turns::new(3, "std::fs::write(a, b)").take(&[2, 0]).len(), 2);
    }

    #[test]
    fn spreading_gives_each_worker_a_stretch() {
        assert_eq!(Turns::new(1, "File::open").spread(vec![1, 2, 3, 4, 5], 2), [1, 4, 2, 5, 3]);
    }
}
