//! Seeded random calls of a crate, and a digest of all that they give. `proofs.py` appends `call`, which makes them.

use std::collections::hash_map::DefaultHasher;
use std::hash::{Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind, set_hook};
use std::time::{Duration, Instant};

struct Random(u64);

#[allow(dead_code)]
impl Random {
    fn any(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 ^ self.0 >> 29).rotate_right((self.0 >> 59) as u32)
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.any() % limit as u64) as usize
    }

    /// Mostly short, and now and then far past the solver's bound.
    fn length(&mut self) -> usize {
        let limit = [4, 8, 16, 90][self.below(4)];
        self.below(limit)
    }

    /// Some of `pieces`, which `|` parts, among other characters.
    fn text(&mut self, pieces: &str) -> String {
        let pieces: Vec<&str> = pieces.split('|').collect();
        let is_wild = self.below(3) == 0;
        let mut text = String::new();
        for _ in 0..self.length() {
            match self.below(if is_wild { 6 } else { 1 }) {
                4 => text.push(self.below(128) as u8 as char),
                5 => text.push(['é', 'ß', 'İ', '中', '😀', '\u{a0}', '\u{301}', '\u{ad}'][self.below(8)]),
                _ => text += pieces[self.below(pieces.len())],
            }
        }
        text
    }

    fn bytes(&mut self) -> Vec<u8> {
        (0..self.length()).map(|_| self.any() as u8).collect()
    }
}

/// Makes `CALLS` calls, or else as many as fit in `SECONDS`.
#[test]
fn random_calls() {
    let number = |name: &str| std::env::var(name).ok().map(|value| value.parse::<u64>().unwrap());
    let (most, time) = (number("CALLS").unwrap_or(u64::MAX), number("SECONDS").map(Duration::from_secs));
    let (start, mut digest, mut calls) = (Instant::now(), DefaultHasher::new(), 0);
    set_hook(Box::new(|_| {}));
    while calls < most && time.map_or(true, |time| start.elapsed() < time) {
        calls += 1;
        let mut random = Random(calls.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        catch_unwind(AssertUnwindSafe(|| call(&mut random))).ok().hash(&mut digest);
    }
    println!("\ncalls {} digest {}", calls, digest.finish());
}
