//! `generate`: from a selection to a library with probes, and from its tests to a file.

use super::job::GenerationJob;
use super::request::GenerateRequest;
use super::summary::Generated;
use crate::Engine;
use crate::coverage::{self, CounterOptions};
use crate::rewriting::Build;
use crate::searching::{self, Searchable};
use gbt_model::{Outcome, Recording};
use gbt_runner::{Error, Package, Result, Selection, Target, TargetKind};
use gbt_store::write_atomically;

/// Finds inputs for the branches that the tests miss, and makes tests of them.
pub fn generate(engine: &Engine, request: &GenerateRequest) -> Result<Generated> {
    request.check_output()?;
    let package = the_library(engine, &request.selection)?;
    let (selection, counters) = (searching::narrowed(&request.selection, package), CounterOptions::default());
    // The tests in the file that is about to be replaced count for nothing.
    let output = request.output.as_ref().and_then(|path| path.canonicalize_utf8().ok());
    let is_replaced =
        |target: &Target| output.is_some() && target.root_file.canonicalize_utf8().ok() == output;
    let replaced = engine.workspace.targets().find(|target| is_replaced(target));
    let package = &Package {
        targets: package.targets.iter().filter(|target| !is_replaced(target)).cloned().collect(),
        ..package.clone()
    };
    let tested = (!request.from_scratch)
        .then(|| engine.build(&selection, &searching::with_distances(&counters)))
        .transpose()?;
    let existing = tested
        .as_ref()
        .map(|build| existing_coverage(engine, build, replaced))
        .transpose()?
        .unwrap_or_default();
    let generated = gbt_syntax::with_stack(|| {
        let subject = Searchable::open(
            engine,
            package,
            selection,
            &counters,
            tested,
            (&|function| request.allows(function), !request.allow.is_empty()),
        )?;
        GenerationJob { engine, request, subject, existing }.run()
    })?;
    // The search took a while, so the file may have appeared since it was first looked for.
    if let Some(path) = request.check_output()?.filter(|_| !generated.tests.is_empty()) {
        write_atomically(path, |out| out.write_all(generated.text.as_bytes()))?;
        engine.check_test_target(path);
    }
    Ok(generated)
}

/// The one selected package with a library.
fn the_library<'a>(engine: &'a Engine, selection: &'a Selection) -> Result<&'a Package> {
    let has_library =
        |package: &&Package| package.targets.iter().any(|target| target.kind == TargetKind::Lib);
    match engine.workspace.selected(selection).filter(has_library).collect::<Vec<_>>()[..] {
        [package] => Ok(package),
        [] => Err(Error::invalid(
            "no selected package has a library, and generated tests can call only a library's public functions; \
             check `-p`, or move the code to src/lib.rs",
        )),
        ref several => {
            let names: Vec<&str> = several.iter().map(|package| package.name.as_str()).collect();
            Err(Error::invalid(format!(
                "tests are generated for one library at a time; choose with `-p`: {}",
                names.join(", ")
            )))
        }
    }
}

/// What the existing tests cover, without those of the `replaced` target.
fn existing_coverage(engine: &Engine, build: &Build, replaced: Option<&Target>) -> Result<Recording> {
    let (mut tests, mut all) = (build.tests(&engine.events)?, Recording::default());
    tests.retain(|test| replaced.is_none_or(|target| target.label() != test.target));
    if tests.is_empty() {
        return Ok(all);
    }
    let run = coverage::measure(
        engine,
        build,
        gbt_analysis::Run::new(coverage::site_map(build, &engine.events)),
        &tests,
        None,
    )?;
    if coverage::outcome_of(&run) == Outcome::Failed {
        return Err(Error::TestsFailed(
            "the existing tests fail, so today's behaviour is not worth pinning; fix them, or pass --from-scratch".into(),
        ));
    }
    run.recordings.into_iter().for_each(|recording| all.absorb(recording));
    Ok(all)
}
