use super::sink::expression::Unwritten;
use super::sink::{PrintSink, TextSink, Unseen};
use super::*;
use gbt_model::value::GapKind;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::time::UNIX_EPOCH;

macro_rules! look {
    ($value:expr) => {
        seen("", &$value, token(&$value).gbt_sight())
    };
}

const BUDGET: usize = 1 << 12;

fn print(value: Seen<'_>) -> (u64, Vec<Unseen>) {
    let mut unseen = Vec::new();
    let mut note = |part| unseen.push(part);
    let mut printer = PrintSink::new(&mut note);
    value.walk(&mut printer, BUDGET);
    (printer.hasher.finish(), unseen)
}

pub(super) fn text(value: Seen<'_>) -> String {
    let mut buffer = [0; 200];
    let mut text = TextSink::new(&mut buffer);
    value.walk(&mut text, BUDGET);
    text.as_str().to_owned()
}

/// It has no `State` and no `Debug`.
struct Secret(#[expect(dead_code, reason = "it only gives the type a size")] u8);

type Nested = Vec<(Option<u8>, Result<String, Vec<bool>>, BTreeMap<u8, Vec<u8>>)>;

fn nested() -> impl Strategy<Value = Nested> {
    use proptest::collection::{btree_map, vec};
    let result = prop_oneof![
        vec(0..2u8, 0..3).prop_map(|bytes| Ok("a".repeat(bytes.len()))),
        vec(any::<bool>(), 0..2).prop_map(Err)
    ];
    vec((proptest::option::of(0..2u8), result, btree_map(0..2u8, vec(0..2u8, 0..2), 0..2)), 0..2)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn values_have_one_fingerprint_exactly_if_they_are_equal(values in proptest::collection::vec(nested(), 20)) {
        let prints: BTreeSet<_> = values.iter().map(|value| print(look!(value.clone())).0).collect();
        prop_assert_eq!(prints.len(), BTreeSet::from_iter(values).len());
    }

    #[test]
    fn a_set_reads_in_order_and_has_one_fingerprint(items in proptest::collection::btree_set(10..100u8, 0..30)) {
        let set = || items.iter().copied().collect::<HashSet<_>>();
        let (one, other) = (set(), set());
        prop_assert_eq!(print(look!(one)), print(look!(other)));
        prop_assert_eq!(text(look!(one)), format!("{items:?}"));
    }

    #[test]
    fn text_is_cut_between_characters(words in proptest::collection::hash_set(proptest::collection::vec(any::<char>(), 0..40), 1..9)) {
        let words: HashSet<String> = words.into_iter().map(String::from_iter).collect();
        let text = text(look!(words));
        prop_assert!(text.starts_with("{\"") && text.ends_with(['}', '…']), "{}", text);
    }
}

#[test]
fn standard_types_read_as_debug_shows_them() {
    let value =
        (Some(-1), vec!["a\n".to_owned()], Ok::<_, ()>([0.5]), &mut 'x', 1..3, std::path::Path::new("p"));
    assert_eq!((text(look!(value)), print(look!(value)).1), (format!("{value:?}"), Vec::new()));
}

#[test]
fn a_map_keeps_its_keys_with_their_values() {
    assert_ne!(print(look!(HashMap::from([(1, 2), (3, 4)]))), print(look!(HashMap::from([(1, 4), (3, 2)]))));
}

#[test]
fn an_unseen_part_is_named_and_the_rest_still_counts() {
    let value = |number: u8| Some(Ok::<_, Secret>(vec![(number, Secret(0))]));
    assert_eq!(text(look!(value(1))), "Some(Ok([(1, _)]))");
    let ((one, unseen), (two, _)) = (print(look!(value(1))), print(look!(value(2))));
    assert!(one != two && unseen.len() == 1 && unseen[0].subject.ends_with("Secret"));
}

#[test]
fn generic_code_sees_what_code_that_knows_the_type_does() {
    fn blind<T: ?Sized>(value: &T) -> ((u64, Vec<Unseen>), String) {
        (print(look!(*value)), text(look!(*value)))
    }
    macro_rules! agree {
        ($($value:expr),*) => {$(assert_eq!(blind(&$value), (print(look!($value)), text(look!($value))));)*};
    }
    agree!(
        'a',
        "text",
        *"text",
        &&&7u16,
        b"bytes",
        [[1i64, 2], [3, 4]],
        [1u8, 2][..],
        &["a", "b"][..],
        [0.5f32][..]
    );
    agree!(vec![(1, 'a')], Some(String::new()), 1..=3, &mut [String::from("a")], [0u32; 0], [&[1u8][..]]);
}

#[test]
fn a_huge_cyclic_or_locked_value_is_cut_short_and_said_to_be() {
    struct Ring(RefCell<Vec<Rc<Ring>>>);
    impl State for Ring {
        fn fingerprint(&self, walker: &mut Walker<'_>) {
            self.0.fingerprint(walker);
        }
    }
    let (ring, lock) = (Rc::new(Ring(RefCell::default())), Arc::new(Mutex::new(1)));
    ring.0.borrow_mut().extend([ring.clone(), ring.clone()]);
    let _guard = lock.lock();
    let kind = |value| print(value).1.first().map(|unseen| unseen.kind);
    assert_eq!(kind(look!(ring)), Some(GapKind::TooLarge));
    assert_eq!(kind(look!(lock)), Some(GapKind::Unreadable));
    let [fits, too_long] = [8 * BUDGET, 8 * BUDGET + 8].map(|length| "a".repeat(length));
    assert_eq!([kind(look!(fits)), kind(look!(too_long))], [None, Some(GapKind::TooLarge)]);
    let set = || print(look!((0..2 * BUDGET).collect::<HashSet<_>>()));
    assert_eq!(set(), set());
}

#[test]
fn an_expression_equals_its_value() {
    /// Each expected text is also the right-hand side of a comparison that compiles and holds.
    macro_rules! states {
        ($value:expr, $expected:expr) => {
            assert_eq!($value, $expected);
            assert_eq!(
                look!($value).expressions(400).unwrap().0.replace(' ', ""),
                stringify!($expected).replace(' ', "")
            );
        };
    }
    states!(String::from("a\n"), "a\n");
    states!(&String::from("a"), "a");
    states!(&&"a", &&"a");
    states!(Some(String::from("a")), Some("a".to_string()));
    states!(Some(std::borrow::Cow::from("a")), Some("a".into()));
    states!(vec![vec![1u8], vec![]], [vec![1], vec![]]);
    states!(&vec![1], &vec![1]);
    states!(&[0.5f32][..], [0.5]);
    states!((Some(&[1][..]), -f64::INFINITY, ((),)), (Some(&[1][..]), f64::NEG_INFINITY, ((),)));
    states!((1..3, &(1..=3), Some(&mut 2)), (1..3, &(1..=3), Some(&mut 2)));
    states!(&UNIX_EPOCH, &(std::time::UNIX_EPOCH + std::time::Duration::new(0, 0)));
    assert_eq!(look!(Some(f64::NAN)).expressions(400), Err(Unwritten::NotANumber));
    assert_eq!(look!(vec![1; 500]).expressions(400), Err(Unwritten::TooLong(Some(500))));
    assert_eq!(look!((1, Box::new(2))).expressions(400), Err(Unwritten::Type));
}
