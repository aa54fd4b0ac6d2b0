//! Cobertura XML: a package for each crate, and a class for each file.

use super::branches_by_line;
use super::xml::Xml;
use crate::Report;
use crate::text::{markup, unmeasured_place};
use gbt_analysis::caveat::ResultKind;
use gbt_analysis::{FileCoverage, FunctionCoverage, Ratio, Totals};
use gbt_model::Criterion;
use std::collections::BTreeMap;
use std::io::{self, Write};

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
    let mut crates: BTreeMap<&str, Vec<&FileCoverage>> = BTreeMap::new();
    for file in &report.coverage.files {
        crates.entry(file.functions[0].map.crate_name()).or_default().push(file);
    }
    let attributes = [
        rates(totals),
        format!(r#" lines-covered="{}" lines-valid="{}""#, lines.covered, lines.total),
        format!(r#" branches-covered="{}" branches-valid="{}""#, branches.covered, branches.total),
        format!(r#" timestamp="{}" version="gbt {}""#, options.timestamp, env!("CARGO_PKG_VERSION")),
    ];
    let mut xml = Xml::start(out)?;
    let caveats = report.caveats.iter().filter(|caveat| caveat.about() == ResultKind::Coverage);
    let blind = report
        .blind_spots()
        .map(|code| format!("Not measured: {}: {}", unmeasured_place(code), code.skipped.reason));
    for remark in caveats.map(|caveat| format!("{}: {caveat}", crate::caveats::heading(caveat))).chain(blind)
    {
        // A comment cannot hold two hyphens in a row.
        xml.line(&format!("<!-- {}. -->", markup(&remark).replace("--", "&#45;&#45;")))?;
    }
    xml.element("coverage", &attributes.concat(), &|xml| {
        xml.element("sources", "", &|xml| xml.line(&format!("<source>{}</source>", markup(&options.root))))?;
        xml.element("packages", "", &|xml| {
            crates.iter().try_for_each(|(name, files)| options.package(xml, name, files))
        })
    })
}

impl CoberturaOptions {
    fn package(&self, xml: &mut Xml, name: &str, files: &[&FileCoverage]) -> io::Result<()> {
        let totals = files.iter().map(|file| &file.totals).sum();
        xml.element("package", &format!(r#" name="{}"{}"#, markup(name), rates(&totals)), &|xml| {
            xml.element("classes", "", &|xml| files.iter().try_for_each(|file| self.class(xml, file)))
        })
    }

    fn class(&self, xml: &mut Xml, file: &FileCoverage) -> io::Result<()> {
        let (name, path) = (markup(&file.path.trim_end_matches(".rs").replace('/', ".")), markup(file.path));
        let attributes = format!(r#" name="{name}" filename="{path}"{}"#, rates(&file.totals));
        xml.element("class", &attributes, &|xml| {
            xml.element("methods", "", &|xml| {
                file.functions.iter().try_for_each(|function| self.method(xml, function))
            })?;
            self.lines(xml, &file.lines, &file.functions)
        })
    }

    fn method(&self, xml: &mut Xml, function: &FunctionCoverage) -> io::Result<()> {
        let (name, rates) = (markup(&function.map.name), rates(&function.totals));
        xml.element("method", &format!(r#" name="{name}" signature=""{rates}"#), &|xml| {
            self.lines(xml, &function.lines_of(&function.items()), std::slice::from_ref(function))
        })
    }

    fn lines(
        &self,
        xml: &mut Xml,
        lines: &BTreeMap<u32, u64>,
        functions: &[FunctionCoverage],
    ) -> io::Result<()> {
        let branches = branches_by_line(if self.branches { functions } else { &[] });
        let fork = |Ratio { covered, total }: &Ratio| {
            format!(r#" branch="true" condition-coverage="{}% ({covered}/{total})""#, covered * 100 / total)
        };
        xml.element("lines", "", &|xml| {
            lines.iter().try_for_each(|(line, hits)| {
                let fork = branches.get(line).map(fork).unwrap_or_default();
                xml.line(&format!(r#"<line number="{line}" hits="{hits}"{fork}/>"#))
            })
        })
    }
}

fn rates(totals: &Totals) -> String {
    let [lines, branches] =
        [Criterion::Line, Criterion::Branch].map(|criterion| totals[criterion].fraction().unwrap_or(1.0));
    format!(r#" line-rate="{lines}" branch-rate="{branches}" complexity="0""#)
}
