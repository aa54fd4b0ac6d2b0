//! A trace is read as its layout says, and no damage to it makes the reader panic.

use gbt_model::description::Description;
use gbt_model::trace::{self, OwnerKind, RecordKind, Trace, TraceError};
use gbt_model::{FunctionKey, Recording};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// A header, a test named `t`, a record that was claimed and never finished, and two banks of one function.
fn words() -> Vec<u64> {
    let records: [&[u64]; 5] = [
        &[trace::MAGIC, trace::VERSION, 40, 40],
        &[RecordKind::Owner.head(5), 0, OwnerKind::Test as u64, 1, u64::from_ne_bytes(*b"t\0\0\0\0\0\0\0")],
        &[0, 8, 7, 99],
        &[RecordKind::Direct.head(5), 8, 7, 1, 2],
        &[RecordKind::Indirect.head(5), 8, 7, 10, 20],
    ];
    records.iter().flat_map(|record| record.iter().copied().chain([0; 8]).take(trace::ALIGN_WORDS)).collect()
}

fn bytes(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_ne_bytes()).collect()
}

fn decode(words: &[u64]) -> Result<Recording, TraceError> {
    Trace::decode(&bytes(words)).map(Trace::into_recording)
}

#[test]
fn whole_records_are_read_and_an_unfinished_one_is_passed_over() {
    let function = &decode(&words()).unwrap().functions[&FunctionKey(7)];
    assert_eq!((&function.counters[..], &function.direct[..]), (&[11, 22][..], &[1, 2][..]));
}

#[test]
fn a_foreign_or_newer_file_is_told_apart() {
    assert_eq!(Trace::decode(b"not a trace at all"), Err(TraceError::Foreign));
    assert_eq!(decode(&[trace::MAGIC, trace::VERSION + 1]), Err(TraceError::Newer(trace::VERSION + 1)));
}

#[test]
fn a_trace_that_is_cut_anywhere_is_truncated() {
    let whole = bytes(&words());
    (0..whole.len()).for_each(|length| {
        assert_eq!(Trace::decode(&whole[..length]), Err(TraceError::Truncated), "{length}")
    });
}

#[test]
fn the_text_of_a_point_that_no_id_can_name_is_corrupt() {
    let mut words = words();
    words[32..39].copy_from_slice(&[RecordKind::Text.head(7), 8, 7, 1 << 33, 1, 0, 0]);
    assert_eq!(decode(&words), Err(TraceError::Corrupt));
}

fn word() -> impl Strategy<Value = u64> {
    let head = (0..12u8, 0..50usize).prop_map(|(kind, words)| RecordKind(kind).head(words));
    prop_oneof![any::<u64>(), 0..50u64, Just(u64::MAX), head]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2_000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn damage_never_gives_more_counters_than_the_file_has_words(damage in prop::collection::vec((2..40usize, word()), 1..6)) {
        let mut words = words();
        damage.into_iter().for_each(|(at, word)| words[at] = word);
        let functions = decode(&words).unwrap_or_default().functions;
        prop_assert!(functions.values().map(|function| function.counters.len()).sum::<usize>() <= words.len());
    }

    #[test]
    fn a_description_is_accepted_only_if_it_is_a_whole_line(text in "[12] ?[FSPXZ] [0-9a-gé]{0,6} [a-z:]{0,4}( true| no)?\n?") {
        prop_assert!(Description::parse(text.as_bytes()).is_err() || text.starts_with("1 ") && text.ends_with('\n'));
    }
}
