//! The sentence for each kind of item.

use crate::SourceText;
use gbt_analysis::gaps::{Gap, Lack};
use gbt_analysis::{FunctionCoverage, Goal, Item, LoopRounds, Squeeziness, mcdc};
use gbt_model::words::code;
use gbt_model::{BlockKind, Criterion, Decision, DefUse, Fork, ForkKind, PointId, StateGap, UseKind, Vector};

/// What never happened.
pub(crate) fn lack(gap: &Gap, function: &FunctionCoverage, source: &SourceText) -> String {
    match gap.lack {
        Lack::Item(item) => missing(&item, function, source),
        Lack::Statements(count, _) => never_ran(count),
    }
}

/// The same, for an item that is not covered.
pub(crate) fn missing(item: &Item, function: &FunctionCoverage, source: &SourceText) -> String {
    let code = code(source.excerpt(item.span));
    match item.goal {
        Goal::Function => format!("`{}` was never called", function.map.name),
        Goal::Statement(_) => never_ran(1),
        Goal::Block(block) => format!("{} was never entered", block_name(block.kind)),
        Goal::Branch(fork, index) => {
            let taken = fork.branches[index].taken.of(&function.sum.counters) > 0;
            let only_indirectly = taken && item.criterion == Criterion::DirectBranch;
            branch(fork, index, &code) + if only_indirectly { " in a direct call from a test" } else { "" }
        }
        Goal::Loop(LoopRounds::Zero) => "this loop was never passed without running its body".to_owned(),
        Goal::Loop(LoopRounds::Once) => "this loop never ran its body exactly once".to_owned(),
        Goal::Loop(LoopRounds::Many) => "this loop never ran its body more than once".to_owned(),
        Goal::Value(decision, index, value) => {
            never_had(decision, index, &[value], function, &code).unwrap_or_default()
        }
        Goal::Effective(decision, index, value) => never_had(decision, index, &[value], function, &code)
            .unwrap_or_else(|| {
                let advice =
                    advice(decision, index, mcdc::making_effective(&decision.formula, index, value), source);
                format!("{code} was never {value} while it decided the outcome{advice}")
            }),
        Goal::Independent(decision, index) => never_had(decision, index, &[true, false], function, &code)
            .unwrap_or_else(|| {
                let wanted = mcdc::making_independent(&decision.formula, index, &function.vectors(decision));
                let advice = advice(decision, index, wanted, source);
                format!("no two evaluations differ in {code} alone and in their outcome{advice}")
            }),
        Goal::Call => format!("the call of {code} was never reached"),
        Goal::DefUse(pair) => {
            let (variable, defined) = (&pair.variable, pair.definition.start);
            format!("the `{variable}` defined at {defined} never reached this use{}", outcome(pair))
        }
    }
}

fn never_ran(statements: usize) -> String {
    if statements == 1 {
        "this statement never ran".to_owned()
    } else {
        format!("these {statements} statements never ran")
    }
}

pub(crate) fn block_name(kind: BlockKind) -> &'static str {
    match kind {
        BlockKind::Body => "the function's body",
        BlockKind::Then => "the `if` block",
        BlockKind::Else => "the `else` block",
        BlockKind::AddedElse => "the implicit `else`",
        BlockKind::LoopBody => "the loop's body",
        BlockKind::Arm => "the arm",
        BlockKind::LetElse => "the `else` of the `let`",
        BlockKind::Closure => "the closure",
        BlockKind::Async => "the async block",
        BlockKind::InMacro => "the code in the macro",
    }
}

fn branch(fork: &Fork, index: usize, code: &str) -> String {
    let first = index == 0;
    match fork.kind {
        ForkKind::If | ForkKind::Conditional | ForkKind::While => never_was(code, first),
        ForkKind::For if first => format!("{code} never gave an item"),
        ForkKind::For => format!("{code} never ran out of items"),
        ForkKind::Match => format!("the arm {code} was never taken"),
        ForkKind::LetElse if first => format!("{code} never matched"),
        ForkKind::LetElse => format!("{code} never failed to match"),
        ForkKind::Try if first => "this `?` never went on".to_owned(),
        ForkKind::Try => "this `?` never returned early".to_owned(),
        ForkKind::Unwind if first => "this `catch_unwind` never gave its closure's value".to_owned(),
        ForkKind::Unwind => "this `catch_unwind` never caught a panic".to_owned(),
        ForkKind::Alternatives => format!("the alternative {code} never matched"),
    }
}

fn never_was(code: &str, value: bool) -> String {
    match (code.trim_start_matches(['`', ' ']).starts_with("let ") && !code.contains("&&"), value) {
        (true, true) => format!("{code} never matched"),
        (true, false) => format!("{code} never failed to match"),
        (false, _) => format!("{code} was never {value}"),
    }
}

/// The plainest reason for a gap: the condition never had one of `values` at all.
fn never_had(
    decision: &Decision,
    index: usize,
    values: &[bool],
    function: &FunctionCoverage,
    code: &str,
) -> Option<String> {
    let condition = &decision.conditions[index];
    let had = |value: bool| {
        if value { &condition.when_true } else { &condition.when_false }.of(&function.sum.counters) > 0
    };
    if condition.entered.of(&function.sum.counters) == 0 && !had(true) && !had(false) {
        return Some(format!("{code} was never evaluated"));
    }
    values.iter().find(|value| !had(**value)).map(|value| never_was(code, *value))
}

/// The evaluations that would close a gap: spelled out if short, else as one letter for each condition.
fn advice(
    decision: &Decision,
    subject: usize,
    vectors: impl IntoIterator<Item = Vector>,
    source: &SourceText,
) -> String {
    let spell = |vector: Vector| {
        if vector.evaluated.count_ones() > 3 {
            return format!("the conditions, in order, as {}", vector.letters(decision.conditions.len()));
        }
        let value = |(index, condition): (usize, &gbt_model::Condition)| {
            let name = if index == subject { "it".to_owned() } else { code(source.excerpt(condition.span)) };
            Some(format!("{name} {}", vector.get(index)?))
        };
        decision.conditions.iter().enumerate().filter_map(value).collect::<Vec<_>>().join(", ")
    };
    let cases: Vec<_> = vectors.into_iter().map(spell).collect();
    if cases.is_empty() { String::new() } else { format!("; try {}", cases.join(", and then ")) }
}

fn outcome(pair: &DefUse) -> String {
    match pair.kind {
        UseKind::Computation => String::new(),
        UseKind::Condition(value) => format!(" with the condition {value}"),
        UseKind::Branch(index) => format!(" with branch {} taken", index + 1),
    }
}

/// What limits the squeeziness figure of a function or, if one is given, of a point.
pub(crate) fn state_limits(squeeziness: &Squeeziness, point: Option<PointId>) -> Vec<String> {
    let types = Vec::from_iter(squeeziness.opaque_types(point));
    let opaque = (!types.is_empty()).then(|| format!("no fingerprint for `{}`", types.join("`, `")));
    let bounds = squeeziness.gaps.iter().filter_map(|gap| match gap {
        StateGap::CutShort => Some("a value that is too large or too deep was cut short".to_owned()),
        StateGap::Locked(name) => Some(format!("a `{name}` was in use, and could not be read")),
        StateGap::LostArgument(name) => Some(format!("`{name}` cannot be read after the call")),
        gap => left_out_calls(gap).map(str::to_owned),
    });
    opaque.into_iter().chain(bounds).collect()
}

/// Which calls `gap` kept out of a figure, if it kept out whole calls.
pub(crate) fn left_out_calls(gap: &StateGap) -> Option<&'static str> {
    match gap {
        StateGap::SampleBound => Some("sampling stopped at its bound"),
        StateGap::SizeBound => Some("calls with values over the size bound were left out"),
        StateGap::HiddenReturn => Some("calls that returned from inside a macro were left out"),
        _ => None,
    }
}

/// What covers `item`, in a few words that tell it from the other items of its criterion at its place.
pub(crate) fn goal(item: &Item) -> String {
    let words = match item.goal {
        Goal::Function => "called",
        Goal::Statement(_) => "started",
        Goal::Block(_) => "entered",
        Goal::Branch(fork, index) => match fork.kind {
            ForkKind::If | ForkKind::Conditional | ForkKind::While => ["true", "false"][index.min(1)],
            ForkKind::For => ["gave an item", "ran out"][index.min(1)],
            ForkKind::Match => "taken",
            ForkKind::LetElse => ["matched", "failed to match"][index.min(1)],
            ForkKind::Try => ["went on", "returned early"][index.min(1)],
            ForkKind::Unwind => ["gave a value", "caught a panic"][index.min(1)],
            ForkKind::Alternatives => "matched",
        },
        Goal::Loop(LoopRounds::Zero) => "ran 0 times",
        Goal::Loop(LoopRounds::Once) => "ran once",
        Goal::Loop(LoopRounds::Many) => "ran more than once",
        Goal::Value(.., value) => return value.to_string(),
        Goal::Effective(.., value) => return format!("decided while {value}"),
        Goal::Independent(..) => "had an independence pair",
        Goal::Call => "reached",
        Goal::DefUse(pair) => {
            return format!("saw the definition at {}{}", pair.definition.start, outcome(pair));
        }
    };
    words.to_owned()
}
