//! Small runs, built without a compiler.

use gbt_analysis::Run;
use gbt_model::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// The rows of a table whose fields hold commas only between quotes.
pub fn rows(csv: &str) -> impl Iterator<Item = Vec<&str>> {
    csv.lines().skip(1).map(|line| {
        let mut quoted = false;
        let ends_field = |character| {
            quoted ^= character == '"';
            character == ',' && !quoted
        };
        line.split(ends_field).collect()
    })
}

/// Parses a fully parenthesised formula over `a`, `b`, ….
pub fn formula(text: &str) -> Formula {
    fn next(chars: &mut impl Iterator<Item = char>) -> Formula {
        match chars.next().unwrap() {
            '!' => Formula::Not(Box::new(next(chars))),
            '(' => {
                let left = Box::new(next(chars));
                let operator: String = chars.skip(1).take_while(|character| *character != ' ').collect();
                let right = Box::new(next(chars));
                assert_eq!(chars.next(), Some(')'));
                match operator.as_str() {
                    "&&" => Formula::And(left, right),
                    "||" => Formula::Or(left, right),
                    "&" => Formula::EagerAnd(left, right),
                    "|" => Formula::EagerOr(left, right),
                    _ => Formula::Xor(left, right),
                }
            }
            leaf => Formula::Leaf(leaf as u32 - 'a' as u32),
        }
    }
    next(&mut text.chars())
}

/// The text of a formula of up to eight conditions, with every operator.
pub fn any_formula() -> impl Strategy<Value = String> {
    let shape = Just("x".to_owned()).prop_recursive(3, 8, 2, |inner| {
        let operator = prop::sample::select(vec!["&&", "&&", "||", "||", "&", "|", "^"]);
        let sign = prop::sample::select(vec!["", "", "!"]);
        (sign, inner.clone(), operator, inner)
            .prop_map(|(sign, a, operator, b)| format!("{sign}({a} {operator} {b})"))
    });
    shape.prop_map(|shape| {
        let mut names = 'a'..;
        shape.chars().map(|letter| if letter == 'x' { names.next().unwrap() } else { letter }).collect()
    })
}

pub fn width(text: &str) -> usize {
    text.chars().filter(char::is_ascii_lowercase).count()
}

/// A vector from `T` or `1`, `F` or `0`, and `-`.
pub fn vector(letters: &str) -> Vector {
    let known = letters.chars().enumerate().filter(|(_, letter)| *letter != '-');
    known.fold(Vector::default(), |vector, (index, letter)| vector.with(index, "T1".contains(letter)))
}

pub fn lines(first: u32, last: u32) -> Span {
    Span { start: Position { line: first, column: 5 }, end: Position { line: last, column: 9 } }
}

pub fn slot(index: u32) -> Count {
    Slot(index).into()
}

/// A public function on lines 1 to 20 of `src/lib.rs`, with no items. Counter 0 counts its entries.
pub fn function() -> FunctionMap {
    FunctionMap {
        key: FunctionKey(1),
        name: "demo::f".into(),
        file: "src/lib.rs".into(),
        file_hash: None,
        span: lines(1, 20),
        tokens: ContentHash(0),
        public: true,
        slots: 8,
        entered: slot(0),
        statements: vec![],
        blocks: vec![],
        forks: vec![],
        loops: vec![],
        decisions: vec![],
        calls: vec![],
        def_uses: None,
        points: None,
        cfg_regions: vec![],
        excluded: vec![],
    }
}

/// A function with one decision, whose evaluations are recorded.
pub fn deciding(text: &str) -> FunctionMap {
    let condition = |index| Condition {
        id: ConditionId::at(index),
        span: lines(2, 2),
        entered: Count::default(),
        when_true: Count::default(),
        when_false: Count::default(),
    };
    let conditions = (0..width(text)).map(condition).collect();
    let (id, span) = (DecisionId(0), lines(2, 2));
    let decision = Decision { id, span, formula: formula(text), conditions, vectors: Vectors::Recorded };
    FunctionMap { decisions: vec![decision], ..function() }
}

pub fn evaluating(vectors: impl IntoIterator<Item = Vector>) -> FunctionRecording {
    let vectors = vectors.into_iter().map(|vector| ((DecisionId(0), vector), 1)).collect();
    FunctionRecording { vectors, ..FunctionRecording::default() }
}

pub fn test(name: String) -> Test {
    Test { name, target: "lib".into(), outcome: Outcome::Passed, duration: None, shared: false }
}

/// A run in which the tests `t0`, `t1`, … each visit one function.
pub fn run(map: FunctionMap, visits: impl IntoIterator<Item = FunctionRecording>) -> Run {
    let key = map.key;
    let mut run = Run::new(SiteMap { functions: vec![map], ..SiteMap::default() });
    for (index, visit) in visits.into_iter().enumerate() {
        run.add(
            test(format!("t{index}")),
            Recording { functions: [(key, visit)].into(), ..Recording::default() },
        );
    }
    run
}
