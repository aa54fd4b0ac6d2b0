//! SARIF 2.1.0, which code scanning and editors read.

use crate::{Annotation, Topic};
use gbt_analysis::caveat::Caveat;
use gbt_model::Span;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::io::{self, Write};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// Writes a result for each of `annotations`, and a notification for each of `caveats`. `prefix` goes before each path.
pub fn sarif(
    annotations: &[Annotation],
    caveats: &[Caveat],
    prefix: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    let result = |annotation @ Annotation { topic, file, span: Span { start, end }, .. }: &Annotation| {
        let uri = utf8_percent_encode(&format!("{prefix}{file}"), ESCAPED_IN_PATHS).to_string();
        let region = json!({ "startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column });
        json!({
            "ruleId": topic.name(),
            "ruleIndex": *topic as usize,
            "level": topic.level(),
            "message": message(&annotation.text()),
            "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri, "uriBaseId": "%SRCROOT%" }, "region": region } }],
        })
    };
    let notification = |caveat: &Caveat| json!({ "level": if caveat.is_chosen() { "note" } else { "warning" }, "message": message(&caveat.to_string()) });
    let notifications: Value = caveats.iter().map(notification).collect();
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "gbt", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": Topic::ALL.map(rule) } },
            "invocations": [{ "executionSuccessful": true, "toolExecutionNotifications": notifications }],
            "columnKind": "unicodeCodePoints",
            "results": annotations.iter().map(result).collect::<Value>(),
        }],
    });
    writeln!(out, "{log:#}")
}

/// Readers take braces for placeholders, and brackets before parentheses for a link.
fn message(text: &str) -> Value {
    let text = text.replace('{', "{{").replace('}', "}}");
    json!({ "text": if text.contains("](") { text.replace('[', "\\[").replace(']', "\\]") } else { text } })
}

fn rule(topic: Topic) -> Value {
    let (short, help) = match topic {
        Topic::Gap => ("Code that no test runs", "Add a test that takes this way through the code."),
        Topic::Survivor => (
            "A fault that no test notices",
            "Assert on what this code does, or accept the mutant with a reason.",
        ),
        Topic::Unmeasured => {
            ("Code that cannot be measured", "Check its tests by hand, or leave it out with `// gbt: skip`.")
        }
        Topic::Violation => ("A violated property", "Mend the code, or the property."),
        Topic::Messages => (
            "An order of messages that fails or is untested",
            "Replay the order, or add a test that takes it.",
        ),
    };
    json!({
        "id": topic.name(),
        "shortDescription": { "text": short },
        "fullDescription": { "text": format!("{short}. {help}") },
        "help": { "text": help },
        "defaultConfiguration": { "level": topic.level() },
    })
}
