//! `--emit-tests`: plain tests, added to a file without touching what it holds.

use crate::context::Context;
use crate::error::{Error, Result};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_engine::{CrateSites, write_atomically};
use gbt_model::Position;
use gbt_report::text::counted;
use gbt_runner::{Build, Target, TargetKind};
use gbt_symbolic::Input;
use gbt_syntax::Source;
use std::collections::{BTreeMap, BTreeSet};

const HEADER: &str = "//! Inputs that `cargo gbt properties` found for what the other tests miss.\n";

/// A confirmed input, and what it is for.
pub struct Test {
    /// Any words. They are made into an identifier.
    pub name: String,
    pub summary: String,
    pub comment: Vec<String>,
    pub input: Input,
    pub is_violation: bool,
    pub panics: bool,
}

/// Where the file stands, which decides what its tests can name.
enum Site {
    /// It is, or will be, part of an integration test.
    Outside,
    /// It is a module of a library or a program.
    Inside,
}

/// Refuses a file that cannot take tests, before any work is done.
pub fn check(file: &Utf8Path) -> Result<()> {
    match file.extension() {
        Some("rs") if !file.is_dir() => Ok(()),
        _ => Err(Error::invalid(format!(
            "--emit-tests needs a Rust file, such as tests/missing_states.rs, and not `{file}`"
        ))),
    }
}

/// Adds the tests that `file` can hold and does not hold yet, and returns their number.
pub fn write(context: &Context, build: &Build<CrateSites>, file: &Utf8Path, tests: &[Test]) -> Result<usize> {
    let failed = |error: std::io::Error| Error::invalid(format!("cannot write the tests to {file}: {error}"));
    let absolute = gbt_syntax::normalize_path(camino::absolute_utf8(file).map_err(failed)?.as_std_path());
    let absolute = Utf8PathBuf::from(absolute.to_string_lossy().into_owned());
    let relative = context.engine.workspace.relative(&absolute);
    let is_product =
        |target: &Target| matches!(target.kind, TargetKind::Lib | TargetKind::ProcMacro | TargetKind::Bin);
    let is_inside =
        build.units.iter().any(|unit| is_product(&unit.target) && unit.inputs.contains(&relative));
    let site = if is_inside { Site::Inside } else { Site::Outside };
    let packages = context.engine.workspace.packages.iter().filter(|it| absolute.starts_with(it.folder()));
    let package = packages.max_by_key(|it| it.folder().as_str().len());
    let target_of = |test: &Test| {
        context.engine.workspace.targets().find(|it| {
            context.engine.workspace.root.as_std_path().join(&test.input.home.crate_root) == it.root_file
        })
    };
    let fits = |test: &&Test| match site {
        Site::Inside => test.input.home.file == relative,
        Site::Outside => {
            test.input.is_public
                && package.zip(target_of(test)).is_none_or(|(own, target)| own.name == target.package)
        }
    };
    let (fitting, others): (Vec<&Test>, Vec<&Test>) = tests.iter().partition(fits);
    warn_of_others(context, file, &others);

    let old = match std::fs::read_to_string(file) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => String::new(),
        read => read.map_err(failed)?,
    };
    let Some(target) = fitting.first().and_then(|test| target_of(test)) else {
        context.ui.status("Wrote", &format!("no test, and left {file} as it was"));
        return Ok(0);
    };
    let mut writer = Writer { target, taken: old.clone(), count: 0 };
    let new = match site {
        Site::Inside => writer.with_modules(old, &fitting),
        Site::Outside => writer.with_functions(old, &fitting),
    };
    std::fs::create_dir_all(absolute.parent().unwrap_or(&absolute)).map_err(failed)?;
    write_atomically(&absolute, |out| out.write_all(new.as_bytes()))?;
    context.ui.status("Wrote", &format!("{} to {file}", counted(writer.count, "test")));
    context.engine.check_test_target(file);
    Ok(writer.count)
}

fn warn_of_others(context: &Context, file: &Utf8Path, others: &[&Test]) {
    let mut homes: BTreeMap<&str, usize> = BTreeMap::new();
    others.iter().for_each(|test| *homes.entry(&test.input.home.file).or_default() += 1);
    for (home, count) in homes {
        let (tests, home) = (counted(count, "test"), context.engine.workspace.root.join(home));
        context.ui.warn(&format!(
            "{file} cannot see what {tests} would call; `--emit-tests {home}` adds a test module there"
        ));
    }
}

struct Writer<'a> {
    target: &'a Target,
    /// The text in which a new name must not occur.
    taken: String,
    count: usize,
}

impl Writer<'_> {
    fn with_functions(&mut self, old: String, tests: &[&Test]) -> String {
        let mut text = self.functions(tests, &Site::Outside);
        let import = format!("extern crate {};", self.target.crate_name());
        if self.target.edition == "2015" && !old.contains(&import) {
            text = format!("{import}\n\n{text}");
        }
        let before = if old.trim().is_empty() { HEADER } else { &old };
        if self.count == 0 { old } else { format!("{before}\n{}", self.formatted(text)) }
    }

    /// Puts a module of tests at the end of each module that has any.
    fn with_modules(&mut self, old: String, tests: &[&Test]) -> String {
        let ends: BTreeSet<Option<Position>> = tests.iter().map(|test| test.input.home.end).collect();
        let (source, mut text) = (Source::new(old.clone()), old);
        let offset_of =
            |end: Option<Position>| end.and_then(|brace| source.offset(brace)).unwrap_or(source.text().len());
        let mut ends = Vec::from_iter(ends);
        // From the back, so that the earlier offsets stay right.
        ends.sort_by_key(|end| std::cmp::Reverse(offset_of(*end)));
        for end in ends {
            let own: Vec<&Test> = tests.iter().copied().filter(|test| test.input.home.end == end).collect();
            let functions = self.functions(&own, &Site::Inside);
            if !functions.is_empty() {
                let module =
                    format!("#[cfg(test)]\nmod {} {{\n{functions}}}\n", self.unused("mod", "missing_states"));
                text.insert_str(offset_of(end), &format!("\n{}", self.formatted(module)));
            }
        }
        text
    }

    fn functions(&mut self, tests: &[&Test], site: &Site) -> String {
        let mut functions = Vec::new();
        for test in tests {
            let name = identifier(&test.name);
            // Writing twice, with no run of the tests between, must not double them.
            if squeezed(&self.taken).contains(&squeezed(&function(test, &name, site))) {
                continue;
            }
            functions.push(function(test, &self.unused("fn", &name), site));
        }
        self.count += functions.len();
        functions.join("\n")
    }

    fn unused(&mut self, keyword: &str, name: &str) -> String {
        let mut names =
            std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name}_{number}")));
        let is_free = |name: &String| {
            ["(", " ", ";"].iter().all(|after| !self.taken.contains(&format!("{keyword} {name}{after}")))
        };
        let name = names.find(is_free).expect("the numbers do not end");
        self.taken += &format!("{keyword} {name} ");
        name
    }

    fn formatted(&self, text: String) -> String {
        self.target.format(&text).unwrap_or(text)
    }
}

fn function(test: &Test, name: &str, site: &Site) -> String {
    let mut comment = test.comment.clone();
    if test.panics {
        comment.extend([String::new(), "The call panics, so this test fails.".to_owned()]);
    }
    let mut lines: Vec<String> = comment
        .iter()
        .flat_map(|it| it.split('\n'))
        .map(|it| format!("/// {it}").trim_end().to_owned())
        .collect();
    lines.push(format!("#[test]\nfn {name}() {{"));
    lines.extend(test.input.imports.iter().map(|import| match (site, &import.public) {
        (Site::Outside, Some(public)) => format!("    use {public};"),
        _ => format!("    use {};", import.internal),
    }));
    let binding = if test.input.has_result { "let _ = " } else { "" };
    lines.push(format!("    {binding}{};\n}}\n", test.input.call));
    lines.join("\n")
}

/// Text without what formatting changes.
fn squeezed(text: &str) -> String {
    let kept = text.lines().filter(|line| !line.trim_start().starts_with("use "));
    kept.flat_map(str::chars).filter(|it| !it.is_whitespace() && *it != ',').collect()
}

fn identifier(words: &str) -> String {
    let parts: Vec<&str> =
        words.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).collect();
    let name = parts.join("_").to_lowercase();
    if name.starts_with(|it: char| it.is_ascii_digit()) { format!("property_{name}") } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_an_identifier() {
        assert_eq!(identifier("Größe ≤ max_holds_TFx"), "gr_e_max_holds_tfx");
        assert_eq!(identifier("2nd law_violated_F"), "property_2nd_law_violated_f");
    }
}
