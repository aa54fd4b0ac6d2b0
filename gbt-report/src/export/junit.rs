//! JUnit XML: a suite for each target. Retries are written as Maven's Surefire and nextest write them.

use super::xml::Xml;
use crate::text::markup;
use gbt_model::{Outcome, TestEnding, TestTry};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

/// Writes how `tests` ended.
pub fn junit(tests: &[TestEnding], out: &mut dyn Write) -> io::Result<()> {
    let mut suites = BTreeMap::<_, Vec<_>>::new();
    tests.iter().for_each(|ending| suites.entry(&ending.test.target).or_default().push(ending));
    Xml::start(out)?.element("testsuites", &totals("gbt", &Vec::from_iter(tests)), &|xml| {
        suites.iter().try_for_each(|(target, tests)| {
            let skipped = format!(r#" skipped="{}""#, count(tests, Outcome::Ignored));
            xml.element("testsuite", &(totals(target, tests) + &skipped), &|xml| {
                tests.iter().try_for_each(|ending| case(ending, xml))
            })
        })
    })
}

fn count(tests: &[&TestEnding], outcome: Outcome) -> usize {
    tests.iter().filter(|ending| ending.test.outcome == outcome).count()
}

fn totals(name: &str, tests: &[&TestEnding]) -> String {
    let (failures, time) =
        (count(tests, Outcome::Failed), time(tests.iter().map(|ending| ending.last.duration).sum()));
    format!(r#" name="{}" tests="{}" failures="{failures}" errors="0"{time}"#, markup(name), tests.len())
}

fn time(duration: Duration) -> String {
    format!(r#" time="{:.3}""#, duration.as_secs_f64())
}

fn case(TestEnding { test, last, failures }: &TestEnding, xml: &mut Xml) -> io::Result<()> {
    let attributes = format!(
        r#" name="{}" classname="{}"{}"#,
        markup(&test.name),
        markup(&test.target),
        time(last.duration)
    );
    xml.element("testcase", &attributes, &|xml| {
        match test.outcome {
            Outcome::Ignored => xml.line("<skipped/>")?,
            Outcome::Failed => xml.line(&format!("<failure{}>{}</failure>", about(last), output(last)))?,
            _ => {}
        }
        let earlier = if test.outcome == Outcome::Failed { "rerunFailure" } else { "flakyFailure" };
        for failure in failures {
            xml.element(earlier, &about(failure), &|xml| {
                xml.line(&format!("<stackTrace>{}</stackTrace>", output(failure)))
            })?;
        }
        match test.outcome == Outcome::Failed || last.output.is_empty() {
            true => Ok(()),
            false => xml.line(&format!("<system-out>{}</system-out>", output(last))),
        }
    })
}

/// The attributes of a failure. Its message is the panic's, if it has one.
fn about(TestTry { output, .. }: &TestTry) -> String {
    let of_panic = output.lines().skip_while(|line| !line.contains(" panicked at ")).nth(1);
    let message = of_panic.or(output.lines().rfind(|line| !line.is_empty())).unwrap_or_default();
    format!(r#" type="test failure" message="{}""#, markup(message))
}

fn output(TestTry { output, .. }: &TestTry) -> String {
    Vec::from_iter(output.trim().lines().map(markup)).join("\n")
}
