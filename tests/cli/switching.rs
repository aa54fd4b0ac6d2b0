//! The settings and flags that users of cargo-mutants, cargo-llvm-cov and nextest bring.

use crate::support::{Printed, Project};

const SOURCE: &str = "mod risky;
pub struct Meter(pub u8);
impl Meter {
    pub fn is_low(&self) -> bool {
        self.0 < 3
    }
    #[cfg_attr(any(), mutants::exclude_re(\"-> u8 with 0\"))]
    pub fn read(&self) -> u8 {
        self.0
    }
}
impl Clone for Meter {
    fn clone(&self) -> Self {
        Self(self.0 | self.0)
    }
}
#[cfg(feature = \"extra\")]
pub fn extra() -> char {
    'a'
}
";

#[test]
fn the_settings_and_attributes_of_cargo_mutants_are_followed_or_named() {
    let project = Project::library(SOURCE);
    project
        .write("src/risky.rs", "pub fn wipe() -> bool {\n    true\n}\n")
        .append("Cargo.toml", "[features]\nextra = []\n");
    let settings = "\u{feff}exclude_globs = ['risky.rs']\r\nexclude_re = ['impl Clone', 'replace < with', 'Meter::is_low -> bool']\r\n\
                    features = ['extra']\r\nskip_calls_defaults = true\r\ntimeout_multiplier = 2.0\r\nadditional_cargo_test_args = ['--lib']\r\n";
    project.write(".cargo/mutants.toml", settings);
    let run = project
        .gbt("mutate --in-place --no-shuffle -vV --baseline skip --test-tool cargo --output out")
        .code(2);
    assert!(!run.warns("`timeout_multiplier` has no effect").err().contains("skip_calls_defaults"));
    let missed = project.read("out/mutants.out/missed.txt");
    let expected = [
        "replace 3 with 4 in demo::Meter::is_low",
        "replace 3 with 2 in demo::Meter::is_low",
        "replace the body with 1 in demo::Meter::read",
        "replace the body with 'x' in demo::extra",
    ];
    assert_eq!(Vec::from_iter(missed.lines().map(|line| line.split_once(": ").unwrap().1)), expected);
    project.gbt("report --fail-under mutation=0").success();

    project.gbt("mutate --list --no-config").success().says("risky::wipe");
    let named = project
        .command(&[
            "mutants",
            "--list",
            "--no-config",
            "--exclude",
            "risky.rs",
            "--re",
            "<impl Clone|wipe ->",
        ])
        .assert();
    assert!(named.success().says("clone").out().lines().all(|line| line.contains("Clone")));
    project
        .write(".cargo/mutants.toml", "exclude_re = 'one'")
        .gbt("mutate --list")
        .code(1)
        .warns("mutants.toml")
        .warns("line 1");
}

#[test]
fn code_that_tests_cfg_coverage_is_named_and_can_have_it() {
    let project = Project::library("pub fn f() {}\n#[test]\nfn set() {\n    assert!(cfg!(coverage));\n}\n");
    project.gbt("test --lib").code(4).warns("`cfg(coverage)` is tested at src/lib.rs:4");
    let quiet =
        project.gbt("llvm-cov --lib --branch --doctests --no-cfg-coverage --ignore-run-fail").success();
    assert!(!quiet.says("1 failed").err().contains("is tested at"));
    project.gbt("test --lib --cfg-coverage").success();
    project.gbt("test --lib --ignore-run-fail --fail-under line=1").code(2);
    project.append("Cargo.toml", "[package.metadata.gbt]\ncfg-coverage = true\n").gbt("test --lib").success();
}
