//! The flags of cargo-mutants, cargo-llvm-cov and nextest that gbt has no flag of its own for.

use gbt_engine::{Error, Result};
use std::ffi::OsString;

/// What becomes of such a flag.
#[derive(Clone, Copy)]
enum Treatment {
    /// It asks for what gbt does anyway, or makes no difference to it.
    Needless,
    /// It is dropped, and a warning says this.
    Ignored(&'static str),
    /// These take its place. `{}` stands for its value.
    Means(&'static [&'static str]),
    /// To go on without it would give another result than the user wants. This says what to do.
    Refused(&'static str),
}

use Treatment::{Ignored, Means, Needless, Refused};

/// Some flags, each with `=` after it if it takes a value, or with the one value that it stands for.
type Habit = (&'static str, Treatment);

const LIMITS: &str =
    "gbt limits each test by its own steps and time, which --max-steps and --timeout replace";

const OF_MUTANTS: &[Habit] = &[
    (
        "--in-place --no-shuffle --shuffle --iterate --no-times --all-logs --leak-dirs --no-copy-target",
        Needless,
    ),
    (
        "--baseline= --cap-lints= --copy-target= --copy-vcs= --gitignore= --line-col= --level= -L= --sharding=",
        Needless,
    ),
    (
        "--build-timeout= --build-timeout-multiplier= --jobserver= --jobserver-tasks= --skip-calls-defaults=",
        Needless,
    ),
    ("--test-tool=cargo --test-workspace=false --annotations=none", Needless),
    ("--caught --unviable -v -V -vV -Vv", Ignored("`cargo gbt report --open` shows every mutant")),
    ("--timeout-multiplier= --minimum-test-timeout=", Ignored(LIMITS)),
    (
        "--annotations=",
        Ignored("`cargo gbt review --github` and `cargo gbt report --github` print annotations"),
    ),
    ("--error=", Ignored("gbt does not make functions return errors")),
    ("--test-tool=nextest", Means(&["--tests"])),
    ("--test-workspace=true", Means(&["--workspace"])),
    ("--check", Means(&["--list"])),
    ("--exclude=", Means(&["--exclude-file={}"])),
    ("--colors=", Means(&["--color={}"])),
    ("--dir= -d=", Means(&["--manifest-path={}/Cargo.toml"])),
    ("-D=", Means(&["--in-diff={}"])),
    ("--examine-re= --regex=", Means(&["--re={}"])),
    ("--exclude-regex=", Means(&["--exclude-re={}"])),
    ("--cargo-arg= -C= --cargo-test-arg=", Means(&["{}"])),
    ("--test-tool=", Refused("it takes `cargo` or `nextest`")),
    ("--list-files", Refused("`--list --json` gives the file of each mutant")),
    ("--test-package=", Refused("--package chooses the packages whose tests run, and --file the mutants")),
    ("--config=", Refused("gbt reads .cargo/mutants.toml")),
];

const OF_COVERAGE: &[Habit] = &[
    (
        "--branch --mcdc --doctests --no-clean --no-fail-fast --remap-path-prefix --skip-functions --verbose -v",
        Needless,
    ),
    (
        "--no-cfg-coverage-nightly --no-rustc-wrapper --coverage-target-only --coverage-host-only --failure-mode=",
        Needless,
    ),
    (
        "--include-build-script --include-ffi --dep-coverage=",
        Ignored("gbt measures the members' libraries and programs"),
    ),
    ("--summary-only", Means(&["--top=0"])),
    ("--exclude-from-test=", Means(&["--exclude={}"])),
    ("--text", Means(&["--gaps", "--full"])),
    ("--fail-uncovered-lines=0", Means(&["--fail-under=line=100"])),
    ("--fail-uncovered-functions=0", Means(&["--fail-under=function=100"])),
    ("--fail-uncovered-regions=0", Means(&["--fail-under=block=100"])),
    (
        "--fail-uncovered-lines= --fail-uncovered-functions= --fail-uncovered-regions=",
        Refused("gates are shares, such as --fail-under line=90"),
    ),
    ("--show-instantiations", Refused("a generic function is counted once, for all its types")),
    ("--no-run", Refused("`cargo gbt report` shows the last run")),
];

/// The commands of the other tools, and what stands for each.
const COMMANDS: [(&str, &[&str]); 3] =
    [("mutants", &["mutate"]), ("llvm-cov", &["test"]), ("nextest", &["test", "--tests"])];

/// `arguments`, which follow the program's name, in gbt's own words. `commands` are gbt's. Warnings go to `warn`.
pub fn translate(
    arguments: Vec<OsString>,
    commands: &[&str],
    warn: &mut dyn FnMut(String),
) -> Result<Vec<OsString>> {
    let has_workspace = arguments.iter().any(|word| word == "--workspace" || word == "--all");
    let (mut rest, mut own) = (arguments.into_iter().peekable(), Vec::<OsString>::new());
    while let Some((_, meant)) =
        rest.peek().and_then(|word| COMMANDS.iter().find(|(theirs, _)| word == theirs))
    {
        rest.next();
        own = meant.iter().map(OsString::from).collect();
        // As in `cargo llvm-cov report`.
        own.retain(|_| !rest.peek().is_some_and(|next| commands.iter().any(|command| next == command)));
    }
    while let Some(argument) = rest.next() {
        let habits = match own.iter().find_map(|word| commands.iter().find(|command| word == **command)) {
            Some(&"mutate") => OF_MUTANTS,
            Some(&"test" | &"report") => OF_COVERAGE,
            _ => &[],
        };
        if argument == "--" {
            own.push(argument);
            break;
        }
        let text = argument.to_str().unwrap_or_default();
        let (flag, attached) = text.split_once('=').map_or((text, None), |(flag, value)| (flag, Some(value)));
        let spellings = || {
            habits.iter().flat_map(|(flags, treatment)| flags.split(' ').map(move |flag| (flag, *treatment)))
        };
        let takes_value =
            spellings().any(|(spelling, _)| spelling.split_once('=').is_some_and(|(name, _)| name == flag));
        let value = match attached {
            None if takes_value => {
                Some(rest.next().ok_or_else(|| Error::invalid(format!("{flag} needs a value")))?)
            }
            attached => attached.map(OsString::from),
        };
        let value = value.map(|value| value.to_string_lossy().into_owned());
        let fits = |(spelling, _): &(&str, _)| match spelling.split_once('=') {
            Some((name, only)) => name == flag && (only.is_empty() || Some(only) == value.as_deref()),
            None => *spelling == text,
        };
        // Cargo's flag of that name needs `--workspace`, and takes no path.
        let names_package = |spec: &String| {
            has_workspace && (spec.contains("://") || !spec.contains('/') && !spec.ends_with(".rs"))
        };
        let treatment = match flag == "--exclude" && takes_value && value.as_ref().is_some_and(names_package)
        {
            true => Some(Means(&["--exclude={}"])),
            false => spellings().find(fits).map(|(_, treatment)| treatment),
        };
        match treatment {
            None if takes_value => {
                return Err(Error::invalid(format!("{flag} cannot be `{}`", value.unwrap_or_default())));
            }
            None => own.push(argument),
            Some(Needless) => {}
            Some(Ignored(instead)) => warn(format!("{flag} has no effect; {instead}")),
            Some(Refused(instead)) => {
                return Err(Error::invalid(format!("gbt cannot follow {flag}; {instead}")));
            }
            Some(Means(meant)) => {
                let meant = meant
                    .iter()
                    .map(|word| OsString::from(word.replace("{}", value.as_deref().unwrap_or_default())));
                own.extend(meant);
            }
        }
    }
    Ok(own.into_iter().chain(rest).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn translated(line: &str) -> Result<String> {
        let own = translate(
            line.split(' ').map(OsString::from).collect(),
            &["mutate", "report", "test", "who"],
            &mut |_| {},
        )?;
        Ok(own.join(" ".as_ref()).into_string().unwrap())
    }

    #[test]
    fn lines_from_the_other_tools_manuals_become_gbts() {
        for (theirs, ours) in [
            ("mutants --no-shuffle -vV --in-diff git.diff", "mutate --in-diff git.diff"),
            (
                "mutate --in-place --baseline skip --test-tool=nextest -d a -- --in-place",
                "mutate --tests --manifest-path=a/Cargo.toml -- --in-place",
            ),
            ("llvm-cov nextest --branch --lcov", "test --tests --lcov"),
            (
                "llvm-cov report --summary-only --fail-uncovered-lines 0",
                "report --top=0 --fail-under=line=100",
            ),
            (
                "mutate --workspace --exclude xtask --exclude src/a.rs",
                "mutate --workspace --exclude=xtask --exclude-file=src/a.rs",
            ),
            ("who --branch", "who --branch"),
        ] {
            assert_eq!(translated(theirs).unwrap(), ours);
        }
    }

    #[test]
    fn what_cannot_be_followed_is_refused_with_its_equivalent() {
        assert!(
            translated("test --fail-uncovered-lines 3")
                .unwrap_err()
                .to_string()
                .contains("--fail-under line=")
        );
        assert!(translated("mutate --baseline").unwrap_err().to_string().contains("needs a value"));
    }

    #[test]
    fn the_manual_has_each_flag() {
        let manual =
            std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/switching.md")).unwrap();
        for spelling in OF_MUTANTS.iter().chain(OF_COVERAGE).flat_map(|(flags, _)| flags.split(' ')) {
            let flag = spelling.split('=').next().unwrap();
            assert!([' ', '`'].iter().any(|end| manual.contains(&format!("`{flag}{end}"))), "{flag}");
        }
    }
}
