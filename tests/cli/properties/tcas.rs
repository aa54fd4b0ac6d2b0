//! The faulty versions of TCAS, against the reference counts of covered and feasible states.

use super::example;
use crate::annotated::named;
use crate::support::repository;
use serde_json::Value;
use std::collections::BTreeSet;
use std::fs;

const CLIMB: &str = "fn may_climb(&self) -> bool { if self.biased_climb() >";
const DESCEND: &str = "fn may_descend(&self) -> bool { if self.biased_climb() >";
const NO_SEPARATION: (&str, &str) = (" && self.separation > MIN_SEPARATION", "");

/// The edits that make a version from the example, once its white space is single spaces.
fn fault(version: u32) -> Vec<(&'static str, &'static str)> {
    match version {
        0 => vec![],
        1 => vec![("!(self.down_separation >=", "!(self.down_separation >")],
        3 => vec![("reports_valid != 0 &&", "reports_valid != 0 ||")],
        5 | 27 => vec![NO_SEPARATION],
        7 => vec![("400, 500,", "400, 550,")],
        9 => vec![(DESCEND, "fn may_descend(&self) -> bool { if self.biased_climb() >=")],
        11 => vec![
            ("self.own_altitude < self", "self.own_altitude <= self"),
            ("self.other_altitude < self", "self.other_altitude <= self"),
            ("if need_up && need_down { UNRESOLVED } else ", ""),
        ],
        13 => vec![("MAX_RATE: i32 = 600", "MAX_RATE: i32 = 700")],
        15 => vec![NO_SEPARATION, ("WIDE_SEPARATION: i32 = 300", "WIDE_SEPARATION: i32 = 650")],
        17 => vec![("400, 500,", "400, 501,")],
        19 => vec![("640, 740", "640, 760")],
        21 => vec![(CLIMB, "fn may_climb(&self) -> bool { if self.up_separation.wrapping_add(100) >")],
        23 => vec![(DESCEND, "fn may_descend(&self) -> bool { if self.up_separation.wrapping_add(100) >")],
        25 | 39 => {
            vec![("self.is_above() && self.up_separation >=", "self.is_above() && self.up_separation >")]
        }
        29 => vec![("INHIBIT_BIAS: i32 = 100", "INHIBIT_BIAS: i32 = 0")],
        31 => vec![
            (
                "!self.is_below() || self.is_below() && !(self.down_separation >= self.threshold())",
                "(!self.is_below() || self.down_separation < self.threshold()) && self.own_altitude <= self.other_altitude",
            ),
            ("self.is_above() && self.separation", "self.is_above() && self.is_below() && self.separation"),
            ("self.may_climb() && self.is_below()", "self.may_climb()"),
        ],
        33 => vec![("400, 500, 640, 740", "0, 400, 500, 640")],
        35 => vec![("climb_inhibit != 0", "climb_inhibit == 0")],
        37 => vec![("{ self.table() }", "{ 400 }")],
        41 => vec![("self.is_above() && self.separation", "self.separation")],
        _ => panic!("version {version} is not described"),
    }
}

/// One test for each suite. A test passes if it gives the original's advice.
const SUITES: &str = "
    fn encounter([_, FIELDS]: [i32; 13]) -> Encounter { Encounter { FIELDS, beyond: 0 } }
    pub fn decide(row: [i32; 13]) -> i32 { encounter(row).decide() }
    fn holds(property: usize, e: &Encounter) -> bool {
        let (up, down, own, other) = (e.up_separation, e.down_separation, e.own_altitude, e.other_altitude);
        let (u, d) = (up >= e.table(), down >= e.table());
        let (premise, a, b) = [(true, u && !d, !u && d), (!u && !d, up > down, up < down),
            (u && d, own > other, own < other), (true, own > other, own < other), (true, up > down, up < down),
        ][property - 1];
        !(premise && (a && e.decide() == DOWN || b && e.decide() == UP))
    }
    fn run(keep: impl Fn(&Encounter, bool) -> bool) {
        for row in crate::UNIVERSE {
            let e = encounter(row);
            if e.is_wanted() && keep(&e, e.decide() == crate::any0::tests::decide(row)) { advise(&e); }
        }
    }
    #[test] fn full() { run(|_, _| true) }
    #[test] fn pass() { run(|_, passes| passes) }";

const FIELDS: &str = "separation, high_confidence, reports_valid, own_altitude, own_rate, other_altitude, layer, \
                      up_separation, down_separation, other_intent, other_capability, climb_inhibit";

/// The two readings of a layer outside the table, each with its condition on the input and its first column
/// of counts. Under `any`, the threshold there is an input, `beyond`, which the tests set to 0.
const READINGS: [(&str, &str, usize); 2] =
    [("within", "(0..4).contains(&self.layer)", 4), ("any", "true", 14)];

fn module(original: &str, version: u32, (reading, wanted, _): (&str, &str, usize)) -> String {
    let mut text =
        original.replace("\"P", &format!("\"{reading}{version}.P")).replace("#[gbt::instrument]", "");
    let adaptations = [
        ("pub climb_inhibit: i32,", "pub climb_inhibit: i32, pub beyond: i32,"),
        ("encounter.layer >= 0 && encounter.layer <= 3", "encounter.is_wanted()"),
        ("THRESHOLDS[encounter.layer as usize]", "encounter.table()"),
        ("THRESHOLDS[self.layer as usize]", "self.table()"),
    ];
    for (old, new) in adaptations.into_iter().chain(fault(version)) {
        assert_eq!(text.matches(old).count(), 1, "`{old}` in version {version}");
        text = text.replace(old, new);
    }
    let holding = |number| {
        format!("#[test] fn pass_assert_P{number}() {{ run(|e, passes| passes && holds({number}, e)) }}")
    };
    let tests = SUITES.replace("FIELDS", FIELDS) + &(1..=5).map(holding).collect::<String>();
    format!(
        "pub mod {reading}{version} {{ {text}
            impl Encounter {{
                fn table(&self) -> i32 {{ *THRESHOLDS.get(self.layer as usize).unwrap_or(&self.beyond) }}
                fn is_wanted(&self) -> bool {{ {wanted} }}
            }}
            #[cfg(test)] pub mod tests {{ use super::*; {tests} }}
        }}\n"
    )
}

/// The covered true and false states of one test, and the feasible ones.
fn counts(property: &Value, test: &str) -> [String; 4] {
    let covered = |holds: bool| {
        let is_counted = |state: &&Value| {
            state["holds"] == holds && state["tests"].as_array().unwrap().contains(&test.into())
        };
        property["covered"].as_array().unwrap().iter().filter(is_counted).count().to_string()
    };
    [
        covered(true),
        covered(false),
        property["feasible_true"].to_string(),
        property["feasible_false"].to_string(),
    ]
}

#[test]
#[ignore = "it reads the Siemens tests and the reference counts from ../shared"]
fn every_fault_has_the_reference_numbers_of_covered_and_feasible_states() {
    let data = |name: &str| fs::read_to_string(repository().join("../shared/data").join(name)).unwrap();
    let (universe, expected) = (data("tcas-universe.csv"), data("tcas-expected.csv"));
    let complete = universe.lines().skip(1).filter(|line| !line.contains("short"));
    let inputs: Vec<_> = complete.map(|line| format!("[{}]", line.rsplitn(3, ',').last().unwrap())).collect();
    let rows: Vec<Vec<&str>> = expected.lines().skip(1).map(|line| line.split(',').collect()).collect();
    let versions: BTreeSet<u32> = rows.iter().map(|row| row[0].parse().unwrap()).collect();
    assert_eq!(versions.len(), 22);

    let project = example("tcas", "faulty-tcas");
    let source = project.0.read("src/lib.rs");
    let code = source.lines().take_while(|line| *line != "#[cfg(test)]");
    let words = code.filter(|line| !line.trim_start().starts_with("//")).flat_map(str::split_whitespace);
    let original = words.collect::<Vec<_>>().join(" ");
    let modules =
        versions.iter().flat_map(|&version| READINGS.map(|reading| module(&original, version, reading)));
    let table = format!("#[cfg(test)] static UNIVERSE: [[i32; 13]; 1578] = [{}];", inputs.join(","));
    project.0.write("src/lib.rs", format!("#![allow(warnings)]\n{}{table}", modules.collect::<String>()));
    project.gbt("properties --lib --timeout 300").success();

    let (report, mut wrong) = (project.report(""), Vec::new());
    for (row, (reading, _, column)) in rows.iter().flat_map(|row| READINGS.map(|reading| (row, reading))) {
        let (module, name, suite) = (format!("{reading}{}", row[0]), row[1], row[2]);
        let property = named(&report, "properties", &format!("{module}.{name}"));
        let actual = counts(
            property,
            &format!("{module}::tests::{}", suite.replace("-assert", &format!("_assert_{name}"))),
        );
        if actual != row[column..column + 4] || property["feasibility"] != "exact" {
            wrong.push(format!("{module} {name} {suite}: {actual:?}, {}", property["notes"]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
