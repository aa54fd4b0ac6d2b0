//! `cargo gbt who`.

use super::report::{print_names, some_of};
use crate::context::Context;
use crate::error::{Error, Result, Status};
use crate::freshness;
use gbt_analysis::Run;
use gbt_model::SkipReason;
use gbt_runner::Events;
use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::str::FromStr;

/// The most files that a message lists.
const FILES_LISTED: usize = 20;

/// List the tests that ran a line
#[derive(Debug, clap::Args)]
pub struct WhoArgs {
    /// The line, such as src/lib.rs:12
    #[arg(value_name = "FILE:LINE")]
    place: Place,
}

#[derive(Clone, Debug)]
struct Place {
    file: String,
    line: u32,
}

impl FromStr for Place {
    type Err = &'static str;

    /// A column after the line is passed over, so that a compiler's message can be pasted.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        fn split(text: &str) -> Option<(&str, NonZeroU32)> {
            text.rsplit_once(':').and_then(|(before, number)| Some((before, number.parse().ok()?)))
        }
        let last = split(text.trim_end_matches(':'))
            .ok_or("write FILE:LINE, such as src/lib.rs:12; lines start at 1")?;
        let (file, line) = split(last.0).unwrap_or(last);
        Ok(Self { file: file.to_owned(), line: line.get() })
    }
}

pub fn run(context: &Context, WhoArgs { place }: &WhoArgs) -> Result<Status> {
    let (file, line) = (resolve(context, &place.file), place.line);
    let mut run = context.store.load_run_of(&file, &context.ui).ok_or_else(|| context.store.emptiness())?.run;
    run.retain_files(|it| it == file);
    if run.sites.functions.is_empty() && run.sites.skipped.is_empty() {
        return Err(unknown_file(context, &place.file));
    }
    let lines = freshness::refresh(context, &mut run).get(&file).text().lines().count();
    if line as usize > lines {
        return Err(Error::invalid(format!("{file} has no line {line}; its lines are 1 to {lines}")));
    }
    if let Some(it) = run.sites.skipped.iter().find(|it| it.span.touches_line(line)) {
        let remedy = if it.reason == SkipReason::Stale { "; run the tests again" } else { "" };
        return Err(Error::invalid(format!(
            "{file}:{line} is in `{}`, which is not measured: {}{remedy}",
            it.name, it.reason
        )));
    }
    let tests = gbt_analysis::who(&run, &file, line).ok_or_else(|| not_measured(&run, &file, line))?;
    let (shared, tests): (Vec<_>, Vec<_>) =
        tests.iter().map(|id| &run.tests[id.index()]).partition(|it| it.shared);
    if !shared.is_empty() {
        context.ui.warn("threads that tests share ran this line too; `cargo gbt test` tells whose they were");
    } else if tests.is_empty() {
        context.ui.status("Uncovered", &format!("no test ran {file}:{line}"));
    }
    print_names(context, tests.iter().map(|test| test.name.as_str()))?;
    Ok(Status::Fine)
}

/// `file` as results name it. It may start at the current folder or at the workspace.
fn resolve(context: &Context, file: &str) -> String {
    let from_here =
        camino::absolute_utf8(file).ok().filter(|it| it.is_file() && it.starts_with(&context.workspace.root));
    let path = from_here.unwrap_or_else(|| context.workspace.root.join(file));
    let root = context.workspace.root.as_std_path();
    let spelt = context.workspace.relative(&path);
    // Results know a file by its name without links, unless the whole crate lies behind one.
    Some(gbt_syntax::FileNames::new(root, root).of(path.as_ref()))
        .filter(|real| !real.starts_with("../"))
        .unwrap_or(spelt)
}

fn unknown_file(context: &Context, file: &str) -> Error {
    let run = context.store.load_run(&context.ui).map(|it| it.run).unwrap_or_default();
    let files: BTreeSet<&str> = run.sites.functions.iter().map(|it| it.file.as_str()).collect();
    let mut files = Vec::from_iter(files);
    files.sort_by_cached_key(|it| (!it.ends_with(file), strsim::levenshtein(it, file)));
    Error::invalid(format!(
        "{file} has no measured code; the files that have are: {}",
        some_of(files, FILES_LISTED)
    ))
}

fn not_measured(run: &Run, file: &str, line: u32) -> Error {
    let distance =
        |it: &&gbt_model::FunctionMap| it.span.start.line.abs_diff(line).min(it.span.end.line.abs_diff(line));
    let nearest = run.sites.functions.iter().min_by_key(distance).map(|it| {
        format!(
            "; the nearest function is `{}`, on lines {} to {}",
            it.name, it.span.start.line, it.span.end.line
        )
    });
    Error::invalid(format!("no measured code is on {file}:{line}{}", nearest.unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_may_have_a_column_or_a_drive() {
        let parse = |text: &str| text.parse::<Place>().ok().map(|it| (it.file, it.line));
        assert_eq!(parse("src/lib.rs:12:5:"), Some(("src/lib.rs".into(), 12)));
        assert_eq!(parse(r"C:\a\lib.rs:3"), Some((r"C:\a\lib.rs".into(), 3)));
        assert_eq!(["src/lib.rs", "src/lib.rs:0", "src/lib.rs:x"].map(parse), [None, None, None]);
    }
}
