//! What is written is read back, stored bytes follow their definition, and garbage makes no reader panic.

use gbt_model::messages::{LogEntry, SchedulePlan, ThreadId, Waiting};
use gbt_model::wire::{Decoder, Wire};
use gbt_model::{FunctionMap, PropertyMap, Skipped, generation, propagation};
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, RngSeed, TestRng};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fmt::Debug;

/// Answers every question at random, so that reading from it makes an arbitrary value of any type.
struct Dice(TestRng);

impl Decoder for Dice {
    fn number(&mut self) -> Option<u64> {
        // Only small numbers are flags, variants and lengths that end.
        Some(match self.0.random_range(0..100) {
            0..85 => self.0.random_range(0..2),
            _ => self.0.random_range(0..24),
        })
    }

    fn word(&mut self) -> Option<u64> {
        // The top bit of the exponent is clear, since a NaN does not equal itself.
        Some(self.0.random::<u64>() & !(1 << 62))
    }

    fn text(&mut self) -> Option<String> {
        Some(["a", "ü", "\0", "seven b"][self.0.random_range(0..4)].repeat(self.0.random_range(0..40)))
    }
}

fn arbitrary<T: Wire>() -> Vec<T> {
    let mut dice = Dice(TestRng::deterministic_rng(RngAlgorithm::XorShift));
    std::iter::repeat_with(|| T::take(&mut dice)).flatten().take(400).collect()
}

fn comes_back_unless_cut<T: Wire + PartialEq + Debug>() {
    for value in arbitrary::<T>() {
        let (bytes, words) = (value.to_bytes(), value.to_words());
        assert_eq!(T::from_bytes(&bytes[..bytes.len() - 1]), None);
        assert_eq!(T::from_words(&words[..words.len() - 1]), None);
        assert_eq!(T::from_bytes(&bytes).as_ref(), Some(&value));
        assert_eq!(T::from_words(&words), Some(value));
    }
}

fn agrees_with_postcard<T: Wire + Serialize + DeserializeOwned + PartialEq + Debug>(value: T) {
    let bytes = postcard::to_stdvec(&value).unwrap();
    assert_eq!(value.to_bytes(), bytes);
    assert_eq!(T::from_bytes(&bytes), Some(value));
}

#[test]
fn each_message_comes_back_and_a_cut_one_is_refused() {
    comes_back_unless_cut::<(FunctionMap, (Skipped, PropertyMap))>();
    comes_back_unless_cut::<LogEntry>();
    comes_back_unless_cut::<SchedulePlan>();
    comes_back_unless_cut::<propagation::Request>();
    comes_back_unless_cut::<propagation::TracedEvent>();
    comes_back_unless_cut::<(generation::ProbeGap, (generation::CandidateEnding, generation::Check))>();
}

#[test]
fn the_payloads_of_descriptions_are_what_postcard_writes() {
    arbitrary::<FunctionMap>().into_iter().for_each(agrees_with_postcard);
    arbitrary::<Skipped>().into_iter().for_each(agrees_with_postcard);
    arbitrary::<PropertyMap>().into_iter().for_each(agrees_with_postcard);
}

#[test]
fn entries_keep_their_words_in_a_trace() {
    let text = |text: &[u8; 8]| u64::from_le_bytes(*text);
    let thread = LogEntry::Thread(ThreadId(7), "outside#1".into());
    assert_eq!(thread.to_words(), [0, 7, 9, text(b"outside#"), text(b"1\0\0\0\0\0\0\0")]);
    let waiting = Waiting { thread: String::new(), at: "lib/a.rs:3".parse().unwrap(), state: String::new() };
    assert_eq!(LogEntry::Deadlock(vec![waiting]).to_words(), [5, 1, 0, 8, text(b"lib/a.rs"), 3, 0]);
    assert_eq!([LogEntry::Full.to_words(), LogEntry::Quit.to_words()], [[3], [8]]);
}

/// Whatever is read from garbage is a value like any other.
fn survives<T: Wire>(words: &[u64]) -> bool {
    let bytes: Vec<u8> = words.iter().map(|word| *word as u8).collect();
    let mut read = T::from_words(words).into_iter().chain(T::all_in(&bytes));
    read.all(|value| T::from_bytes(&value.to_bytes()).is_some())
}

fn of_any_width() -> impl Strategy<Value = u64> {
    (any::<u64>(), 0..64).prop_map(|(number, shift)| number >> shift)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn numbers_and_text_of_any_size_are_what_postcard_writes(number in of_any_width(), text: Vec<Option<String>>) {
        agrees_with_postcard(((number, number as u32), text));
    }

    #[test]
    fn garbage_makes_no_reader_panic(words in prop::collection::vec(prop_oneof![3 => 0..4u64, 1 => of_any_width()], 0..60)) {
        prop_assert!(survives::<FunctionMap>(&words) && survives::<Skipped>(&words) && survives::<PropertyMap>(&words));
        prop_assert!(survives::<LogEntry>(&words) && survives::<SchedulePlan>(&words));
        prop_assert!(survives::<propagation::Request>(&words) && survives::<propagation::TracedEvent>(&words));
        prop_assert!(survives::<generation::CandidateEnding>(&words) && survives::<generation::Check>(&words));
    }
}
