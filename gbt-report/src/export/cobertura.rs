//! Cobertura XML: a package for each crate, and a class for each file.

use super::counted_line;
use crate::Report;
use crate::text::printable;
use gbt_analysis::{FileCoverage, FunctionCoverage, Ratio, Totals};
use gbt_model::Criterion;
use quick_xml::events::{BytesDecl, BytesText, Event};
use quick_xml::writer::{ElementWriter, Writer};
use std::collections::BTreeMap;
use std::io::{self, Write};

type Xml<'w> = Writer<&'w mut dyn Write>;

/// What a Cobertura file holds beyond lines, and the rates of lines and branches.
#[derive(Clone, Debug, Default)]
pub struct CoberturaOptions {
    /// The workspace's folder.
    pub root: String,
    /// The time, in seconds since 1970.
    pub timestamp: u64,
    /// The branches of each line. Some readers then count a line with an untaken branch as missed.
    pub branches: bool,
}

/// Writes `report` as Cobertura XML.
pub fn cobertura(report: &Report, options: &CoberturaOptions, out: &mut dyn Write) -> io::Result<()> {
    let totals = &report.coverage.totals;
    let (lines, branches) = (totals[Criterion::Line], totals[Criterion::Branch]);
    let counts = [
        ("lines-covered", lines.covered),
        ("lines-valid", lines.total),
        ("branches-covered", branches.covered),
        ("branches-valid", branches.total),
        ("timestamp", options.timestamp),
    ];
    let mut crates: BTreeMap<&str, Vec<&FileCoverage>> = BTreeMap::new();
    for file in &report.coverage.files {
        crates.entry(file.functions[0].map.crate_name()).or_default().push(file);
    }
    let mut xml = Writer::new_with_indent(out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let attributes = counts.map(|(name, count)| (name, count.to_string()));
    let version = ("version", concat!("gbt ", env!("CARGO_PKG_VERSION")));
    element(&mut xml, "coverage", rates(totals).into_iter().chain(attributes))
        .with_attribute(version)
        .write_inner_content(|xml| {
            within(xml, "sources", |xml| {
                xml.create_element("source")
                    .write_text_content(BytesText::new(&printable(&options.root)))
                    .map(drop)
            })?;
            within(xml, "packages", |xml| {
                crates.iter().try_for_each(|(name, files)| package(xml, name, files, options))
            })
        })?;
    writeln!(xml.into_inner())
}

fn package(xml: &mut Xml, name: &str, files: &[&FileCoverage], options: &CoberturaOptions) -> io::Result<()> {
    let totals = files.iter().map(|file| &file.totals).sum();
    element(xml, "package", [("name", name.to_owned())].into_iter().chain(rates(&totals)))
        .write_inner_content(|xml| {
            within(xml, "classes", |xml| files.iter().try_for_each(|file| class(xml, file, options)))
        })
        .map(drop)
}

fn class(xml: &mut Xml, file: &FileCoverage, options: &CoberturaOptions) -> io::Result<()> {
    let names =
        [("name", file.path.trim_end_matches(".rs").replace('/', ".")), ("filename", file.path.to_owned())];
    element(xml, "class", names.into_iter().chain(rates(&file.totals)))
        .write_inner_content(|xml| {
            within(xml, "methods", |xml| {
                file.functions.iter().try_for_each(|function| method(xml, function, options))
            })?;
            lines(xml, &file.lines, &file.functions, options)
        })
        .map(drop)
}

fn method(xml: &mut Xml, function: &FunctionCoverage, options: &CoberturaOptions) -> io::Result<()> {
    let names = [("name", function.map.name.clone()), ("signature", String::new())];
    element(xml, "method", names.into_iter().chain(rates(&function.totals)))
        .write_inner_content(|xml| {
            lines(xml, &function.lines_of(&function.items()), std::slice::from_ref(function), options)
        })
        .map(drop)
}

fn lines(
    xml: &mut Xml,
    lines: &BTreeMap<u32, u64>,
    functions: &[FunctionCoverage],
    options: &CoberturaOptions,
) -> io::Result<()> {
    let mut branches: BTreeMap<u32, Ratio> = BTreeMap::new();
    for function in functions.iter().filter(|_| options.branches) {
        for item in function.items().iter().filter(|item| item.criterion == Criterion::Branch) {
            branches.entry(counted_line(function, item)).or_default().count(item.is_covered());
        }
    }
    within(xml, "lines", |xml| {
        for (line, hits) in lines {
            let taken = branches
                .get(line)
                .map(|Ratio { covered, total }| format!("{}% ({covered}/{total})", covered * 100 / total));
            let always = [("number", line.to_string()), ("hits", hits.to_string())];
            let fork = taken.map(|taken| [("branch", "true".to_owned()), ("condition-coverage", taken)]);
            element(xml, "line", always.into_iter().chain(fork.into_iter().flatten())).write_empty()?;
        }
        Ok(())
    })
}

fn rates(totals: &Totals) -> [(&'static str, String); 3] {
    let rate = |criterion| totals[criterion].fraction().unwrap_or(1.0).to_string();
    [
        ("line-rate", rate(Criterion::Line)),
        ("branch-rate", rate(Criterion::Branch)),
        ("complexity", "0".to_owned()),
    ]
}

fn element<'x, 'w>(
    xml: &'x mut Xml<'w>,
    name: &'static str,
    attributes: impl IntoIterator<Item = (&'static str, String)>,
) -> ElementWriter<'x, &'w mut dyn Write> {
    let with = |element: ElementWriter<'x, _>, (name, value): (&str, String)| {
        element.with_attribute((name, &*printable(&value)))
    };
    attributes.into_iter().fold(xml.create_element(name), with)
}

fn within<'w>(
    xml: &mut Xml<'w>,
    name: &'static str,
    content: impl FnOnce(&mut Xml<'w>) -> io::Result<()>,
) -> io::Result<()> {
    xml.create_element(name).write_inner_content(content).map(drop)
}
