//! The HTML report: one page, and a script of data for each source file.
//!
//! A page opened from `file://` may load scripts but fetch nothing, so the data is wrapped in calls. The page
//! loads a file's script when it needs it, which keeps a large workspace quick, and puts every string into the
//! document as a text node.

mod file;
mod index;

use crate::Report;
use crate::text::{self, MAIN_CRITERIA, markup};
use gbt_analysis::Totals;
use gbt_analysis::caveat::Caveat;
use gbt_model::ContentHash;
use gbt_model::words::{Phrase, phrases};
use serde::Serialize;
use std::collections::BTreeSet;
use std::io;

/// The page to open.
pub const INDEX: &str = "index.html";

/// The folder, beside the page, of everything else.
pub const DATA_FOLDER: &str = "gbt-data";

const STYLE: &str = concat!(
    include_str!("assets/report.css"),
    include_str!("assets/source.css"),
    include_str!("assets/messages.css"),
    include_str!("assets/narrow.css"),
);
const SCRIPT: &str = concat!(
    "'use strict';\n",
    include_str!("assets/dom.js"),
    include_str!("assets/view.js"),
    include_str!("assets/table.js"),
    include_str!("assets/model.js"),
    include_str!("assets/highlight.js"),
    include_str!("assets/tests.js"),
    include_str!("assets/plot.js"),
    include_str!("assets/pages.js"),
    include_str!("assets/findings.js"),
    include_str!("assets/messages.js"),
    include_str!("assets/inspector.js"),
    include_str!("assets/source.js"),
    include_str!("assets/app.js"),
);

/// Gives each file of the report to `save`, with its path from the report's folder. `title` names the project.
pub fn write(
    report: &Report,
    title: &str,
    save: &mut dyn FnMut(&str, &[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let findings: Vec<_> = report.sections.iter().map(|section| section.findings()).collect();
    let paths: BTreeSet<&str> = (report.coverage.files.iter().map(|file| file.path))
        .chain(report.skipped().map(|skipped| skipped.file.as_str()))
        .chain(report.properties.iter().map(|property| property.map.file.as_str()))
        .chain(findings.iter().flatten().map(|finding| finding.file.as_str()))
        .collect();
    let paths: Vec<&str> = paths.into_iter().collect();
    let mut save_data = |name: &str, bytes: &[u8]| save(&format!("{DATA_FOLDER}/{name}"), bytes);
    // A script is named by its content, so a page that is still open never loads the data of a later report.
    let (mut scripts, visits) = (Vec::new(), report.run.visits(&report.selection));
    for (id, path) in paths.iter().enumerate() {
        let script = call("gbtFile", &file::data(report, &visits, id, path))?;
        scripts.push(format!("{}.js", ContentHash::of(&script)));
        save_data(&scripts[id], &script)?;
    }
    let index = call("gbtStart", &index::data(report, title, &paths, &scripts, &findings))?;
    save_data("index.js", &index)?;
    save_data("report.css", STYLE.as_bytes())?;
    save_data("report.js", SCRIPT.as_bytes())?;
    save(
        INDEX,
        page(report, title, ContentHash::of([&index, SCRIPT.as_bytes(), STYLE.as_bytes()].concat()))
            .as_bytes(),
    )
}

/// The page itself. Its table has the totals, for a reader without scripts. The `stamp` keeps caches from serving old ones.
fn page(report: &Report, title: &str, stamp: ContentHash) -> String {
    let row = |name: &str, totals: &Totals| {
        let cells = MAIN_CRITERIA.map(|criterion| format!("<td>{}</td>", text::out_of(totals[criterion])));
        format!("\n            <tr><th>{}</th>{}</tr>", markup(name), cells.concat())
    };
    let caveat = |caveat: &Caveat| {
        let (class, heading) =
            (if caveat.is_chosen() { "chosen" } else { "doubtful" }, crate::caveats::heading(caveat));
        let text = caveat.to_string();
        let text = phrases(&text).into_iter().map(|phrase| match phrase {
            Phrase::Prose(text) => markup(text),
            Phrase::Code(text) => format!("<code>{}</code>", markup(text)),
        });
        format!("<li class=\"{class}\"><b>{heading}:</b> {}.</li>", text.collect::<String>())
    };
    let files = report.coverage.files.iter().map(|file| row(file.path, &file.totals));
    format!(
        include_str!("assets/index.html"),
        title = markup(title),
        data = DATA_FOLDER,
        stamp = stamp,
        caveats = report.caveats.iter().map(caveat).collect::<String>(),
        headings = MAIN_CRITERIA.map(|criterion| format!("<th>{}</th>", text::heading(criterion))).concat(),
        rows = files.chain([row("TOTAL", &report.coverage.totals)]).collect::<String>(),
    )
}

/// A script that passes `value` to `function`. It holds no `<`, so it stays whole if a tool inlines it.
fn call(function: &str, value: &impl Serialize) -> io::Result<Vec<u8>> {
    Ok(format!("{function}({});\n", serde_json::to_string(value)?.replace('<', "\\u003c")).into_bytes())
}

fn file_coverage<'r, 'a>(report: &'r Report<'a>, path: &str) -> Option<&'r gbt_analysis::FileCoverage<'a>> {
    let files = &report.coverage.files;
    files.binary_search_by_key(&path, |file| file.path).ok().map(|index| &files[index])
}

/// A span as the page reads it.
fn place(gbt_model::Span { start, end }: gbt_model::Span) -> [u32; 4] {
    [start.line, start.column, end.line, end.column]
}
