//! Where faults hide, and how well squeeziness foretells it.

use super::wording::{branches, cause, long_texts, quoted};
use super::write_paths;
use crate::terminal::Align::{Left, Right};
use crate::terminal::{Cell, GOOD, HEADING, Table, write_left_out, write_list};
use crate::text::{percent, printable, tally, verbatim};
use crate::{Finding, Plot, Section, SectionSummary, Tone};
use gbt_analysis::propagation::{
    Cause, Findings, HidingPlace, Measures, Metric, PathMeasures, Propagation, SAFE_BITS, Study,
};
use gbt_model::mutation::Mutant;
use gbt_model::words::counted;
use serde_json::{Value, json};
use std::io::{self, Write};

/// The rows of a list that are shown without `--full`.
const SHORT_LIST: usize = 10;

const TERMS: &[(&str, &str)] = &[
    ("Case", "One mutant, on one input that the tests give its function."),
    (
        "EP",
        "Error propagation: the mutant spoils a value, and the function's result is wrong too. A test can notice.",
    ),
    (
        "FEP",
        "Failed error propagation: the mutant spoils a value, and the result is still right. No test can notice.",
    ),
    ("CC1", "Coincidental correctness: the mutant spoils nothing, and the result is right."),
    ("CC2", "Nothing is spoilt the first time that the mutant runs, yet the result is wrong."),
    ("p(FEP)", "The share of the cases that are FEP: how well a fault hides there."),
    (
        "Squeeziness",
        "The bits of information that code loses between a point and its result. The more, the more can hide.",
    ),
    ("EXP1, EXP2", "The squeeziness after the point, and that before and after it."),
    ("EXP3, EXP4", "The same two, for each path through the function."),
    ("EXP5", "The squeeziness of the rest of a path, on the mutant's own values."),
    ("Spearman", "How well a measure ranks the places by p(FEP), from -1 to 1."),
];

/// The measured propagation of some mutants, as a part of a report.
#[derive(Debug)]
pub struct PropagationSection {
    measured: Vec<(Mutant, Propagation)>,
    unmeasured: Vec<(Mutant, Cause)>,
}

impl PropagationSection {
    /// The section for those of `mutants`, in source order, that were measured. There is none if none was.
    pub fn new<'a>(mutants: impl IntoIterator<Item = &'a Mutant>, findings: &Findings) -> Option<Self> {
        let (mut measured, mut unmeasured) = (Vec::new(), Vec::new());
        for mutant in mutants {
            match findings.measured.get(&mutant.id).cloned() {
                Some(Ok(propagation)) => measured.push((mutant.clone(), propagation)),
                Some(Err(cause)) => unmeasured.push((mutant.clone(), cause)),
                None => {}
            }
        }
        (measured.len() + unmeasured.len() > 0).then_some(Self { measured, unmeasured })
    }

    fn study(&self) -> Study<'_> {
        Study(self.measured.iter().map(|(mutant, propagation)| (mutant, propagation)).collect())
    }

    /// How often a fault stayed hidden, and where, with no word of the theory.
    fn write_answer(&self, places: &[HidingPlace<'_>], rows: usize, out: &mut dyn Write) -> io::Result<()> {
        let totals = self.study().totals();
        let (hidden, struck) = (totals.fep, totals.fep + totals.ep);
        let answer = match struck {
            _ if self.measured.is_empty() => "no mutant could be measured".to_owned(),
            0 => "on the tests' inputs, no mutant changed what its function was working with".to_owned(),
            _ => format!(
                "a mutant changed what its function was working with {}, and in {hidden} of them ({}) the function \
                 still gave the right result",
                counted(struck, "time"),
                percent(hidden as f64 / struck as f64),
            ),
        };
        writeln!(out, "{HEADING}Propagation{HEADING:#}: {answer}{}.", self.sampled())?;
        let hiding: Vec<_> = places.iter().filter(|place| place.p_fep > 0.0).collect();
        if !hiding.is_empty() {
            writeln!(out, "\n{HEADING}Where a fault could hide{HEADING:#}")?;
        }
        for (place, rank) in hiding.iter().take(rows).zip(1..) {
            let (mutant, measures) = (place.mutant.to_string(), &place.propagation.measures);
            writeln!(out, "\n{HEADING}{rank}. {}{HEADING:#}", printable(&mutant))?;
            let inputs = counted(measures.inputs, "input");
            writeln!(out, "   It went wrong unnoticed on {} of {inputs}.", measures.fep)?;
            plain_paths(place).iter().try_for_each(|line| writeln!(out, "   {}", printable(line)))?;
        }
        write_left_out(hiding.len().saturating_sub(rows), out)
    }

    fn sampled(&self) -> String {
        match self.measured.iter().filter(|(_, propagation)| propagation.sampled).count() {
            0 => String::new(),
            count => format!("; the inputs of {} were sampled", counted(count, "mutant")),
        }
    }

    fn write_safe(&self, places: &[HidingPlace<'_>], rows: usize, out: &mut dyn Write) -> io::Result<()> {
        let safe: Vec<_> = places.iter().filter(|place| place.is_safe()).collect();
        let title = format!("Safe ({})", safe.len());
        let heading = format!(
            "{HEADING}{title}{HEADING:#}: at most {SAFE_BITS} bits are lost after these, on the inputs seen"
        );
        write_list(&heading, &safe, rows, out, |place| {
            let (Mutant { file, span, function, .. }, inputs) =
                (place.mutant, place.propagation.measures.inputs);
            let place = format!("{file}:{} in {function}, {}", span.start, counted(inputs, "input"));
            format!("{GOOD}safe{GOOD:#} {}", printable(&place))
        })
    }

    fn write_unmeasured(&self, rows: usize, out: &mut dyn Write) -> io::Result<()> {
        let causes = tally(self.unmeasured.iter().map(|(_, why)| cause(why)));
        let heading =
            format!("{HEADING}No figures ({}):{HEADING:#}", counted(self.unmeasured.len(), "mutant"));
        write_list(&heading, &causes, rows, out, |(cause, count)| format!("{count:>4}  {}", printable(cause)))
    }
}

fn write_correlations(study: &Study<'_>, out: &mut dyn Write) -> io::Result<()> {
    let mut table =
        Table::new([("Metric", Left), ("", Left), ("Pairs", Right), ("Spearman with p(FEP)", Right)]);
    for metric in Metric::ALL {
        let (pairs, correlation) = (study.pairs(metric).len().to_string(), correlation(study, metric));
        table.row([metric.name(), metric.description(), &pairs, &correlation].map(Cell::from));
    }
    table.write(out)?;
    writeln!(out)?;
    let mut table = Table::new(
        ["EXP1 at most", "Mutants", "Largest EXP1", "Largest p(FEP)"].map(|heading| (heading, Right)),
    );
    for row in study.bounds() {
        let [squeeziness, p_fep] = [row.max_squeeziness, row.max_p_fep].map(|figure| format!("{figure:.6}"));
        table.row([row.bound.to_string(), row.mutants.to_string(), squeeziness, p_fep].map(Cell::from));
    }
    table.write(out)
}

fn correlation(study: &Study<'_>, metric: Metric) -> String {
    study.correlation(metric).map_or("undefined".to_owned(), |figure| format!("{figure:.4}"))
}

/// The inputs on which a fault at `place` hides best, and what to assert so that it shows.
fn plain_paths(place: &HidingPlace<'_>) -> Vec<String> {
    let paths = || place.propagation.paths.iter();
    let on = |path: &PathMeasures| match path.length {
        0 => format!("inputs like {}", quoted(&path.call)),
        _ => format!("inputs like {}, where {}", quoted(&path.call), branches(path)),
    };
    let hides =
        paths().max_by_key(|path| path.measures.fep).map(|path| format!("It hides most on {}.", on(path)));
    let shows = paths()
        .filter(|path| path.measures.ep > 0)
        .min_by(|a, b| a.measures.p_fep.total_cmp(&b.measures.p_fep));
    let advice = match shows {
        Some(path) => {
            let Measures { ep, inputs, .. } = path.measures;
            format!("Assert on the whole result for more {}: it showed on {ep} of {inputs}.", on(path))
        }
        None => {
            "It showed on no input. Assert on this value before it is lost, or find an input that keeps it."
                .into()
        }
    };
    hides.into_iter().chain([advice]).collect()
}

fn best_path(place: &HidingPlace<'_>) -> Option<String> {
    let path = place.best_path()?;
    let (bits, call) = (path.measures.squeeziness, quoted(&path.call));
    Some(format!("its least squeezy path ({bits:.4} bits) is taken by {call} in `{}`", path.test))
}

impl Section for PropagationSection {
    fn key(&self) -> &'static str {
        "propagation"
    }

    fn json(&self) -> Value {
        let (study, totals) = (self.study(), self.study().totals());
        let correlation = |metric: Metric| {
            let figures =
                json!({ "pairs": study.pairs(metric).len(), "spearman": study.correlation(metric) });
            (metric.name().to_lowercase(), figures)
        };
        let place = |place: &HidingPlace<'_>| {
            let Mutant { id, function, file, span, .. } = place.mutant;
            json!({
                "function": function, "file": file, "line": span.start.line, "column": span.start.column,
                "mutants": place.mutants, "p_fep": place.p_fep, "squeeziness": place.squeeziness, "safe": place.is_safe(),
                "hardest_mutant": id.to_string(),
                "least_squeezy": place.best_path().map(|path| json!({ "test": path.test, "input": path.call })),
            })
        };
        let unmeasured =
            |(mutant, why): &(Mutant, Cause)| json!({ "id": mutant.id.to_string(), "cause": cause(why) });
        json!({
            "mutants": self.measured.len(),
            "inputs": totals.inputs, "ep": totals.ep, "fep": totals.fep, "cc1": totals.cc1, "cc2": totals.cc2,
            "left_out": self.measured.iter().map(|(_, propagation)| propagation.left_out).sum::<u64>(),
            "sampled": self.measured.iter().any(|(_, propagation)| propagation.sampled),
            "correlations": Value::Object(Metric::ALL.into_iter().map(correlation).collect()),
            "bounds": study.bounds(),
            "places": study.places().iter().map(place).collect::<Value>(),
            "unmeasured": self.unmeasured.iter().map(unmeasured).collect::<Value>(),
        })
    }

    fn terminal(&self, out: &mut dyn Write, full: bool) -> io::Result<()> {
        let (study, rows) = (self.study(), if full { usize::MAX } else { SHORT_LIST });
        let places = study.places();
        self.write_answer(&places, rows, out)?;
        if full && !self.measured.is_empty() {
            writeln!(out, "\n{HEADING}In the paper's terms{HEADING:#}, {}\n", self.summary().headline)?;
            write_correlations(&study, out)?;
            self.write_safe(&places, rows, out)?;
            writeln!(out, "\n{HEADING}Every mutant:{HEADING:#}")?;
            for (mutant, propagation) in &self.measured {
                writeln!(out, "\n{HEADING}{}{HEADING:#} [{}]", printable(&mutant.to_string()), mutant.id)?;
                write_paths(propagation, out)?;
            }
        }
        self.write_unmeasured(rows, out)
    }

    fn summary(&self) -> SectionSummary {
        let totals = self.study().totals();
        let classes = [("EP", totals.ep), ("FEP", totals.fep), ("CC1", totals.cc1), ("CC2", totals.cc2)];
        let shares = classes
            .map(|(name, count)| format!("{} {name}", percent(count as f64 / totals.inputs.max(1) as f64)));
        let sampled = self.sampled();
        let (cases, mutants) = (counted(totals.inputs, "case"), counted(self.measured.len(), "mutant"));
        let headline = match self.measured.is_empty() {
            true => "no mutant could be measured".to_owned(),
            false => format!("{cases} of {mutants} are {}{sampled}", shares.join(", ")),
        };
        SectionSummary { title: "Propagation".into(), headline, score: None, terms: TERMS }
    }

    fn findings(&self) -> Vec<Finding> {
        let finding = |place: &HidingPlace<'_>| {
            let (tone, status) = match place {
                _ if place.is_safe() => (Tone::Good, "safe"),
                _ if place.p_fep > 0.0 => (Tone::Neutral, "hides faults"),
                _ => (Tone::Neutral, "squeezy"),
            };
            let path = |path: &PathMeasures| {
                let (bits, inputs) = (path.measures.squeeziness, counted(path.measures.inputs, "input"));
                format!("{bits:.4} bits, p(FEP) {:.4} over {inputs}: {}", path.measures.p_fep, branches(path))
            };
            let hardest = format!("the mutant that hides best: {}", verbatim(&place.mutant.description));
            let paths = place.propagation.paths.iter().take(SHORT_LIST).map(path);
            Finding {
                file: place.mutant.file.clone(),
                span: place.mutant.span,
                tone,
                status: status.into(),
                message: format!(
                    "p(FEP) {:.4}, with up to {:.4} bits lost after it",
                    place.p_fep, place.squeeziness
                ),
                details: [hardest].into_iter().chain(best_path(place)).chain(paths).collect(),
                function: Some(place.mutant.function.clone()),
                uncut: long_texts(&Vec::from_iter(place.propagation.paths.iter().take(SHORT_LIST))),
                ..Finding::default()
            }
        };
        self.study().places().iter().map(finding).collect()
    }

    fn plots(&self) -> Vec<Plot> {
        let study = self.study();
        let plot = |metric: Metric| Plot {
            title: format!("{}: Spearman {}", metric.name(), correlation(&study, metric)),
            axes: [format!("{}, in bits", metric.description()), "p(FEP)".into()],
            points: study.pairs(metric),
        };
        Metric::ALL.into_iter().map(plot).filter(|plot| !plot.points.is_empty()).collect()
    }

    fn next_step(&self) -> Option<String> {
        let places = self.study().places();
        let place = places.first().filter(|place| place.p_fep > 0.0)?;
        let (path, line) = (place.best_path()?, place.mutant.span.start.line);
        let like = format!("like {} in `{}`", quoted(&path.call), path.test);
        Some(format!("test {}:{line} with more inputs {like}, whose path forgets least", place.mutant.file))
    }
}
