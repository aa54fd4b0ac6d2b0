//! Explanations for a terminal, over the source that they are about.

use super::wording::{Wording, branches, clause};
use crate::Sources;
use crate::terminal::{Align, HEADING, Table, harmless};
use crate::text::printable;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use gbt_analysis::propagation::{Explained, Explanation, Findings, Masked, Measures, Propagation, groups};
use gbt_model::Span;
use gbt_model::mutation::{Mutant, Reason};
use gbt_model::words::counted;
use std::collections::BTreeMap;
use std::io::{self, Write};

/// How many of a mutant's paths are listed.
const PATHS_SHOWN: usize = 8;

/// Writes the explanations of `survivors`, one snippet for each group that one new test or assertion would serve,
/// the largest group first. Returns the advice for that one.
pub fn write_survivors(
    survivors: &[&Mutant],
    findings: &Findings,
    sources: &Sources,
    out: &mut dyn Write,
) -> io::Result<Option<String>> {
    let explained =
        survivors.iter().filter_map(|mutant| Some((*mutant, findings.explained.get(&mutant.id)?)));
    let by_id: BTreeMap<_, _> =
        explained.clone().map(|(mutant, explained)| (mutant.id, (mutant, explained))).collect();
    let mut groups = groups(
        explained.map(|(mutant, explained)| (mutant.id, mutant.function.as_str(), &explained.explanation)),
    );
    groups.sort_by_key(|group| {
        (by_id[&group[0]].1.explanation.reason() == Reason::Unknown, usize::MAX - group.len())
    });
    let mut first_advice = None;
    for group in &groups {
        let (mutant, explained) = by_id[&group[0]];
        let wording = Wording::of(mutant, findings).unwrap_or_default();
        let others: Vec<_> = group[1..].iter().map(|id| by_id[id].0).collect();
        writeln!(out, "{}\n", render(mutant, explained, &wording, &others, sources))?;
        if let Some(test) = findings.tests.get(&mutant.id) {
            test.text.lines().chain([""]).try_for_each(|line| writeln!(out, "{}", harmless(line)))?;
        }
        first_advice.get_or_insert(wording.advice);
    }
    if by_id.len() > 1 {
        let mut reasons = BTreeMap::<_, usize>::new();
        by_id
            .values()
            .for_each(|(_, explained)| *reasons.entry(explained.explanation.reason()).or_default() += 1);
        let reasons: Vec<_> =
            reasons.iter().map(|(reason, count)| format!("{count} {}", reason.name())).collect();
        let (survivors, groups) = (counted(by_id.len(), "survivor"), counted(groups.len(), "group"));
        writeln!(out, "{HEADING}Explained{HEADING:#} {survivors} in {groups}: {}", reasons.join(", "))?;
    }
    Ok(first_advice)
}

fn render(
    mutant: &Mutant,
    explained: &Explained,
    wording: &Wording,
    others: &[&Mutant],
    sources: &Sources,
) -> String {
    let annotation = |kind: AnnotationKind, file: &str, span: Span, label: &str| {
        let source = sources.get(file);
        kind.span(source.range(source.first_line_of(span))).label(printable(label).into_owned())
    };
    let snippet =
        |file: &str| Snippet::source(harmless(sources.get(file).text())).path(printable(file).into_owned());
    let at_mutant = annotation(AnnotationKind::Primary, &mutant.file, mutant.span, &wording.at_mutant);
    let mut snippets = vec![snippet(&mutant.file).annotation(at_mutant)];
    // Two labels on one stretch of a line are hard to read.
    let (around, apart) = wording.elsewhere.iter().partition::<Vec<_>, _>(|(at, _)| {
        at.file == mutant.file && sources.get(&at.file).first_line_of(at.span).contains(mutant.span.start)
    });
    for (at, label) in apart {
        let base = snippets.pop_if(|_| at.file == mutant.file).unwrap_or_else(|| snippet(&at.file));
        snippets.push(base.annotation(annotation(AnnotationKind::Context, &at.file, at.span, label)));
    }
    let reason = explained.explanation.reason();
    let verb = match &explained.explanation {
        Explanation::NotReached(_) => "leads to",
        Explanation::NotAsserted(_) | Explanation::Masked(Masked { visible: Some(_), .. }) => "kills",
        _ => "tells apart",
    };
    let others = others.iter().map(|other| format!("the same test {verb} {} ({other})", other.id));
    let note = |level: Level<'static>, text: &str| level.message(printable(text).into_owned());
    let notes = around.into_iter().map(|(_, label)| label).chain(&wording.notes);
    let title = format!("{} in {} [{}]", mutant.description, mutant.function, mutant.id);
    let group = (Level::WARNING.with_name(reason.name()).primary_title(printable(&title).into_owned()))
        .elements(snippets)
        .elements(notes.map(|text| note(Level::NOTE, text)))
        .element(note(Level::HELP.with_name("next"), &wording.advice))
        .elements(others.map(|text| note(Level::NOTE.with_name("also"), &text)));
    Renderer::styled().term_width(240).render(&[group])
}

/// Writes one mutant's figures: for its point, then for each path, the least squeezy first.
pub fn write_paths(propagation: &Propagation, out: &mut dyn Write) -> io::Result<()> {
    let numbers = ["Inputs", "EP", "FEP", "CC1", "CC2", "p(FEP)", "EXP1/3", "EXP2/4", "EXP5"];
    let columns = [("", Align::Left)].into_iter().chain(numbers.map(|heading| (heading, Align::Right)));
    let mut table = Table::new(columns.chain([("For example", Align::Left)]));
    let paths = propagation.paths.iter().take(PATHS_SHOWN).zip(1..);
    let rows = paths.clone().map(|(path, number)| (format!("  path {number}"), &path.measures, Some(path)));
    for (name, measures, path) in
        [("  point".to_owned(), &propagation.measures, None)].into_iter().chain(rows)
    {
        let counts = [measures.inputs, measures.ep, measures.fep, measures.cc1, measures.cc2]
            .map(|count| count.to_string());
        let Measures { p_fep, squeeziness, with_upper, lower_path, .. } = *measures;
        let figures = [Some(p_fep), Some(squeeziness), Some(with_upper), path.map(|_| lower_path)];
        let figures = figures.map(|figure| figure.map(|figure| format!("{figure:.4}")).unwrap_or_default());
        let example = path.map(|path| format!("{} in {}", clause(&path.call), path.test)).unwrap_or_default();
        table.row([name].into_iter().chain(counts).chain(figures).chain([example]).map(Into::into));
    }
    table.write(out)?;
    for (path, number) in paths {
        writeln!(out, "  path {number}: {}", printable(&branches(path)))?;
    }
    let more = propagation.paths.len().saturating_sub(PATHS_SHOWN);
    let notes = [
        (more > 0).then(|| format!("{} more, in the JSON report", counted(more, "squeezier path"))),
        (propagation.left_out > 0)
            .then(|| format!("{} left out: no finite output", counted(propagation.left_out, "input"))),
        propagation.sampled.then(|| "sampled: the tests gave more inputs than these".to_owned()),
    ];
    notes.iter().flatten().try_for_each(|note| writeln!(out, "  {note}"))
}
