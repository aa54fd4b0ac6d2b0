//! `--emit-tests`: plain tests, added to a file without touching what it holds.

use super::finding::FoundInput;
use crate::{Engine, Event};
use camino::Utf8Path;
use gbt_model::words::counted;
use gbt_runner::{Error, Result, Target};
use gbt_search::CaseWriter;
use gbt_store::{files, write_atomically};
use gbt_syntax::Source;
use std::collections::{BTreeMap, BTreeSet};

const HEADER: &str = "//! Inputs that `cargo gbt properties` found for what the other tests miss.\n";

/// Refuses a file that cannot take tests, before any work is done.
pub fn check_tests_file(file: &Utf8Path) -> Result<()> {
    match file.extension() {
        Some("rs") if !file.is_dir() => Ok(()),
        _ => Err(Error::invalid(format!(
            "--emit-tests needs a Rust file, such as tests/missing_states.rs, and not `{file}`"
        ))),
    }
}

/// Adds the tests that `file` can hold and does not hold yet, and returns their number. One of the `product_files` gets
/// modules for its own functions' tests; any other is, or will be, part of an integration test.
pub fn write(
    engine: &Engine,
    product_files: &BTreeSet<String>,
    file: &Utf8Path,
    inputs: &[FoundInput],
) -> Result<usize> {
    let failed =
        |error: &dyn std::fmt::Display| Error::invalid(format!("cannot write the tests to {file}: {error}"));
    let workspace = &engine.workspace;
    let absolute = files::normalize(&camino::absolute_utf8(file).map_err(|error| failed(&error))?);
    let relative = workspace.relative(&absolute);
    let is_outside = !product_files.contains(&relative);
    let package = workspace.holder_of(&absolute);
    let target_of = |found: &FoundInput| {
        let root_file = workspace.root.as_std_path().join(&found.input.home.crate_root);
        workspace.targets().find(|target| root_file == target.root_file)
    };
    let fits = |found: &&FoundInput| match is_outside {
        true => {
            found.input.outside.is_some()
                && package.zip(target_of(found)).is_none_or(|(own, target)| own.name == target.package)
        }
        false => found.input.home.file == relative,
    };
    let (fitting, others): (Vec<_>, Vec<_>) = inputs.iter().partition(fits);
    warn_of_others(engine, file, &others);

    let old = match std::fs::read_to_string(file) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => String::new(),
        read => read.map_err(|error| failed(&error))?,
    };
    let Some(target) = fitting.first().and_then(|found| target_of(found)) else {
        engine.events.emit(Event::WroteTests { file, tests: None });
        return Ok(0);
    };
    let (new, count) = gbt_syntax::with_stack(|| {
        let writer =
            CaseWriter::after(&old).map_err(|_| failed(&"it is not Rust; mend it, or name another file"))?;
        let mut addition = Addition { target, writer, is_outside, count: 0 };
        let new = if is_outside {
            addition.with_functions(old, &fitting)
        } else {
            addition.with_modules(old, &fitting)
        };
        Ok::<_, Error>((new, addition.count))
    })?;
    std::fs::create_dir_all(absolute.parent().unwrap_or(&absolute)).map_err(|error| failed(&error))?;
    write_atomically(&absolute, |out| out.write_all(new.as_bytes()))?;
    engine.events.emit(Event::WroteTests { file, tests: Some(count) });
    engine.check_test_target(file);
    Ok(count)
}

fn warn_of_others(engine: &Engine, file: &Utf8Path, others: &[&FoundInput]) {
    let mut homes: BTreeMap<&str, usize> = BTreeMap::new();
    others.iter().for_each(|found| *homes.entry(&found.input.home.file).or_default() += 1);
    for (home, count) in homes {
        let (tests, home) = (counted(count, "test"), engine.workspace.root.join(home));
        engine.events.warn(&format!(
            "{file} cannot see what {tests} would call; `--emit-tests {home}` adds a test module there"
        ));
    }
}

/// Tests on their way into one file.
struct Addition<'a> {
    target: &'a Target,
    writer: CaseWriter,
    is_outside: bool,
    count: usize,
}

impl Addition<'_> {
    fn with_functions(&mut self, old: String, inputs: &[&FoundInput]) -> String {
        let declaration =
            self.writer.extern_crate(&self.target.crate_name()).filter(|_| self.target.edition == "2015");
        let text = Vec::from_iter(declaration.into_iter().chain([self.functions(inputs.iter().copied())]))
            .join("\n");
        let before = if old.trim().is_empty() { HEADER } else { &old };
        if self.count == 0 { old } else { format!("{before}\n{}", self.formatted(text)) }
    }

    /// Puts a module of tests at the end of each module that has any.
    fn with_modules(&mut self, old: String, inputs: &[&FoundInput]) -> String {
        let (source, mut text) = (Source::new(old.clone()), old);
        let end_of = |found: &FoundInput| {
            found.input.home.end.and_then(|brace| source.offset(brace)).unwrap_or(source.text().len())
        };
        // From the back, so that the earlier offsets stay right.
        for end in BTreeSet::from_iter(inputs.iter().map(|found| end_of(found))).into_iter().rev() {
            let functions = self.functions(inputs.iter().copied().filter(|found| end_of(found) == end));
            if !functions.is_empty() {
                let module = self.writer.module("missing_states", &functions);
                text.insert_str(end, &format!("\n{}", self.formatted(module)));
            }
        }
        text
    }

    fn functions<'a>(&mut self, inputs: impl Iterator<Item = &'a FoundInput>) -> String {
        let cases = inputs.map(|found| found.case(self.is_outside));
        let new: Vec<_> = cases
            .filter_map(|case| (!self.writer.holds(&case)).then(|| self.writer.function(&case).1))
            .collect();
        self.count += new.len();
        new.join("\n")
    }

    fn formatted(&self, text: String) -> String {
        self.target.format(&text).unwrap_or(text)
    }
}
