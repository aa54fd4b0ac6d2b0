//! `who`: the tests that ran a line.

use crate::Engine;
use crate::coverage::refresh;
use gbt_analysis::{Coverage, CoverageScope, Run};
use gbt_model::words::some_of;
use gbt_model::{FunctionMap, SkipReason};
use gbt_runner::{Error, Result};
use std::collections::BTreeSet;

/// The most files that a message lists.
const FILES_LISTED: usize = 20;

/// Who ran a line.
#[derive(Clone, Debug)]
pub struct Visitors {
    /// Its file, as results name it.
    pub file: String,
    /// The names of the tests.
    pub tests: Vec<String>,
    /// Whether threads that belong to no one test ran it too.
    pub shared: bool,
    /// Whether a statement that only the compiler runs starts on it.
    pub is_compile_time: bool,
}

/// The tests that ran `line` of the file at `path`, which starts at the current folder or at the workspace.
pub fn who(engine: &Engine, path: &str, line: u32) -> Result<Visitors> {
    let (file, runs) = (resolve(engine, path), engine.runs());
    let mut run = runs.load_run_of(&file).ok_or_else(|| runs.emptiness())?.run;
    run.retain_files(|other| other == file);
    if run.sites.functions.is_empty() && run.sites.skipped.is_empty() {
        return Err(unknown_file(engine, path));
    }
    let lines = refresh(engine, &mut run, &[]).get(&file).map_or(0, |text| text.lines().count());
    if line as usize > lines {
        return Err(Error::invalid(format!("{file} has no line {line}; its lines are 1 to {lines}")));
    }
    if let Some(skipped) = run.sites.skipped.iter().find(|skipped| skipped.span.touches_line(line)) {
        let remedy = if skipped.reason == SkipReason::Stale { "; run the tests again" } else { "" };
        let place = if matches!(skipped.reason, SkipReason::Part(_)) { "a part of " } else { "" };
        return Err(Error::invalid(format!(
            "{file}:{line} is in {place}`{}`, which is not measured: {}{remedy}",
            skipped.name, skipped.reason
        )));
    }
    let (selection, scope) = (run.select_all(), CoverageScope::default());
    let is_compile_time =
        Coverage::new(&run, &selection, &scope).compile_time.iter().any(|code| code.lines.contains(&line));
    let tests = gbt_analysis::who(&run, &file, line).ok_or_else(|| not_measured(&run, &file, line))?;
    let (shared, tests): (Vec<_>, Vec<_>) =
        tests.iter().map(|id| &run.tests[id.index()]).partition(|test| test.shared);
    Ok(Visitors {
        file,
        tests: tests.iter().map(|test| test.name.clone()).collect(),
        shared: !shared.is_empty(),
        is_compile_time,
    })
}

/// `file` as results name it.
fn resolve(engine: &Engine, file: &str) -> String {
    let root = &engine.workspace.root;
    let from_here = camino::absolute_utf8(file).ok().filter(|path| path.is_file() && path.starts_with(root));
    engine.name_of(&from_here.unwrap_or_else(|| root.join(file)))
}

fn unknown_file(engine: &Engine, file: &str) -> Error {
    let run = engine.runs().load_run().unwrap_or_default().run;
    let files: BTreeSet<&str> = run.sites.functions.iter().map(|function| function.file.as_str()).collect();
    let mut files = Vec::from_iter(files);
    files.sort_by_cached_key(|known| (!known.ends_with(file), strsim::levenshtein(known, file)));
    Error::invalid(format!(
        "{file} has no measured code; the files that have are: {}",
        some_of(files, FILES_LISTED)
    ))
}

fn not_measured(run: &Run, file: &str, line: u32) -> Error {
    let distance =
        |map: &&FunctionMap| map.span.start.line.abs_diff(line).min(map.span.end.line.abs_diff(line));
    let nearest = run.sites.functions.iter().filter(|map| map.is_function()).min_by_key(distance).map(
        |FunctionMap { name, span, .. }| {
            format!("; the nearest function is `{name}`, on lines {} to {}", span.start.line, span.end.line)
        },
    );
    Error::invalid(format!("no measured code is on {file}:{line}{}", nearest.unwrap_or_default()))
}
