//! Where a difference arose and where it was lost, from one call told step by step in both versions.

use super::infection::between;
use super::{CallDifference, Difference, Masked, NotAsserted, Plans};
use gbt_model::propagation::{Detail, DetailKind, MutatedPoint, Shown, Site, TracedEvent};

/// The deepest that calls are compared.
const MAX_DEPTH: usize = 200;

/// One call from test code, in the original and in a mutant.
#[derive(Debug)]
pub struct Zoomed {
    original: ToldCall,
    mutant: ToldCall,
    /// Whether steps are missing from either.
    pub cut: bool,
}

#[derive(Debug, Default)]
struct ToldCall {
    function: Site,
    arguments: Vec<Shown>,
    items: Vec<Told>,
    outputs: Vec<Shown>,
}

#[derive(Debug)]
enum Told {
    Step(Detail),
    Point(Detail),
    Call(ToldCall),
}

/// The statement of some call that lost a difference.
struct LosingStatement<'a> {
    depth: usize,
    site: Site,
    entering: Option<Difference>,
    visible: Option<[&'a ToldCall; 2]>,
}

impl Zoomed {
    /// Reads what the two runs told. Gives `None` unless both told the same call to its end.
    pub fn new(original: Vec<TracedEvent>, mutant: Vec<TracedEvent>) -> Option<Self> {
        let is_cut =
            |event: &TracedEvent| matches!(event, TracedEvent::Cut(site) if *site != Site::default());
        let cut = original.iter().chain(&mutant).any(is_cut);
        let (original, mutant) = (tree(original)?, tree(mutant)?);
        (original.function == mutant.function).then_some(Self { original, mutant, cut })
    }

    /// The explanation, if the call's outputs differ.
    pub fn not_asserted(&self, plans: &Plans, test: &str) -> Option<NotAsserted> {
        let call = call_difference(plans, [&self.original, &self.mutant])?;
        Some(NotAsserted { test: test.to_owned(), call, infection: infection(&self.original, &self.mutant) })
    }

    /// The explanation, given that `function` is known to have lost the difference at the latest.
    pub fn masked(&self, plans: &Plans, test: &str, point: &MutatedPoint, function: Site) -> Masked {
        let loss = loss(&self.original, &self.mutant, 0);
        // A difference that no value shows was lost within its own statement.
        let site = loss.as_ref().map(|loss| loss.site).or_else(|| first_visit(&self.mutant));
        let site = site.filter(|_| !self.cut).unwrap_or(function);
        let (infection, lost) = (infection(&self.original, &self.mutant), plans.location(site));
        let at_once = site.function() == point.site.function() && lost.span.contains(point.span.start);
        let limit = point.compared.as_ref().zip(infection.as_ref()).filter(|_| at_once);
        Masked {
            test: test.to_owned(),
            call: Some(call(plans, &self.original)),
            wanted: limit.and_then(|(comparison, literal)| between(comparison, literal)).unwrap_or_default(),
            infection,
            lost,
            visible: loss.as_ref().and_then(|loss| call_difference(plans, loss.visible?)),
            entering: loss.and_then(|loss| loss.entering).filter(|_| !self.cut),
        }
    }
}

fn tree(events: Vec<TracedEvent>) -> Option<ToldCall> {
    let (mut stack, mut too_deep) = (Vec::<ToldCall>::new(), 0);
    for event in events {
        let TracedEvent::Detail(detail) = event else { continue };
        match detail.kind {
            DetailKind::Enter if stack.len() == MAX_DEPTH => too_deep += 1,
            DetailKind::Leave if too_deep > 0 => too_deep -= 1,
            _ if too_deep > 0 => {}
            DetailKind::Enter => stack.push(ToldCall {
                function: detail.site,
                arguments: detail.values,
                ..ToldCall::default()
            }),
            DetailKind::Step => stack.last_mut()?.items.push(Told::Step(detail)),
            DetailKind::Point => stack.last_mut()?.items.push(Told::Point(detail)),
            DetailKind::Leave => {
                let frame = ToldCall { outputs: detail.values, ..stack.pop()? };
                match stack.last_mut() {
                    Some(caller) => caller.items.push(Told::Call(frame)),
                    None => return Some(frame),
                }
            }
        }
    }
    None
}

/// The step during which a point first ran.
fn first_visit(frame: &ToldCall) -> Option<Site> {
    let mut step = frame.function;
    frame.items.iter().find_map(|item| match item {
        Told::Step(detail) => {
            step = detail.site;
            None
        }
        Told::Point(_) => Some(step),
        Told::Call(callee) => first_visit(callee),
    })
}

fn call(plans: &Plans, frame: &ToldCall) -> String {
    let arguments: Vec<_> = frame.arguments.iter().map(|argument| &*argument.text).collect();
    plans.call(frame.function, &arguments.join(", "))
}

fn call_difference(plans: &Plans, [original, mutant]: [&ToldCall; 2]) -> Option<CallDifference> {
    let result = |frame: &ToldCall| {
        frame.outputs.first().map_or("a panic".to_owned(), |output| output.text.to_string())
    };
    let panic = || Difference { variable: None, original: result(original), mutant: result(mutant) };
    let one_panics = original.outputs.is_empty() != mutant.outputs.is_empty();
    let output = one_panics.then(panic).or_else(|| difference(&original.outputs, &mutant.outputs))?;
    Some(CallDifference { call: call(plans, original), output })
}

/// The first value of one name that differs.
fn difference(original: &[Shown], mutant: &[Shown]) -> Option<Difference> {
    original.iter().find_map(|a| {
        let b = mutant.iter().find(|b| b.name == a.name).filter(|b| a.print.differs_from(&b.print))?;
        let variable = (!a.name.is_empty()).then(|| a.name.to_string());
        Some(Difference { variable, original: a.text.to_string(), mutant: b.text.to_string() })
    })
}

/// The first values that differ. It looks no further once the two runs have gone different ways.
fn infection(original: &ToldCall, mutant: &ToldCall) -> Option<Difference> {
    let inside = original.items.iter().zip(&mutant.items).map_while(|pair| match pair {
        (Told::Call(a), Told::Call(b)) => Some(infection(a, b)),
        (Told::Step(a), Told::Step(b)) | (Told::Point(a), Told::Point(b)) => {
            (a.site == b.site).then(|| difference(&a.values, &b.values))
        }
        _ => None,
    });
    inside.flatten().next().or_else(|| difference(&original.outputs, &mutant.outputs))
}

fn same_values(original: &[Shown], mutant: &[Shown]) -> bool {
    original.len() == mutant.len()
        && original.iter().zip(mutant).all(|(a, b)| !a.print.differs_from(&b.print))
}

/// Whether a difference may leave the call: its outputs differ, or hide something while a difference is inside.
fn lets_out(original: &ToldCall, mutant: &ToldCall) -> bool {
    let hides = original.outputs.iter().any(|output| output.print.gap.is_some());
    original.function != mutant.function
        || !same_values(&original.outputs, &mutant.outputs)
        || (hides && divergence(original, mutant).is_some())
}

/// The index of the first item that differs, as seen from this call.
fn divergence(original: &ToldCall, mutant: &ToldCall) -> Option<usize> {
    let found = original.items.iter().zip(&mutant.items).position(|pair| match pair {
        (Told::Call(a), Told::Call(b)) => lets_out(a, b),
        (Told::Step(a), Told::Step(b)) | (Told::Point(a), Told::Point(b)) => !same_detail(a, b),
        _ => true,
    });
    found
        .or((original.items.len() != mutant.items.len())
            .then(|| original.items.len().min(mutant.items.len())))
}

fn same_detail(original: &Detail, mutant: &Detail) -> bool {
    original.site == mutant.site && same_values(&original.values, &mutant.values)
}

/// The outermost loss in a call that lets no difference out.
fn loss<'a>(original: &'a ToldCall, mutant: &'a ToldCall, depth: usize) -> Option<LosingStatement<'a>> {
    let divergence = divergence(original, mutant).filter(|_| !lets_out(original, mutant));
    let Some(first) = divergence else {
        let calls = original.items.iter().zip(&mutant.items).filter_map(|pair| match pair {
            (Told::Call(a), Told::Call(b)) => loss(a, b, depth + 1),
            _ => None,
        });
        return calls.min_by_key(|loss| loss.depth);
    };
    let steps = |items: &'a [Told]| {
        let steps =
            items.iter().filter_map(|item| if let Told::Step(step) = item { Some(step) } else { None });
        steps.collect::<Vec<_>>()
    };
    // From the statement in which they part, the runs differ up to the steps that they end with in common.
    let common_start = steps(&original.items[..first]).len().saturating_sub(1);
    let (a, b) =
        (steps(&original.items).split_off(common_start), steps(&mutant.items).split_off(common_start));
    let from_end = a.iter().skip(1).rev().zip(b.iter().skip(1).rev());
    let common_end = from_end.take_while(|(a, b)| same_detail(a, b)).count();
    let (a, b) = (&a[..a.len() - common_end], &b[..b.len() - common_end]);
    // Where they took different ways, the statement that chose is the last that both started.
    let last = b.iter().rev().find_map(|b| Some((*a.iter().rfind(|a| a.site == b.site)?, *b)));
    Some(LosingStatement {
        depth,
        site: last.map_or(mutant.function, |(_, step)| step.site),
        entering: last.and_then(|(a, b)| difference(&a.values, &b.values)),
        visible: match (original.items.get(first), mutant.items.get(first)) {
            (Some(Told::Call(a)), Some(Told::Call(b))) if a.function == b.function => Some([a, b]),
            _ => None,
        },
    })
}
