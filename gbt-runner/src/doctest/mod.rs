//! Doctests: compiled once by rustdoc, then kept and run like any other test.

mod keep;

pub(crate) use keep::keep;

use crate::build::CargoCall;
use crate::helper::Helper;
use crate::libtest::Transcript;
use crate::process::{Exit, ProcessGroup};
use crate::wrapper::arguments::{values, without};
use crate::{
    Build, ConstMarks, Error, IoContext, Listener, Notice, Result, Target, TargetKind, TestCase, TestKind,
};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_model::{ContentHash, Outcome};
use gbt_store::{Format, files};
use keep::{BATCH_VAR, Batch, TICKET};
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::process::Stdio;

const INDEX: Format = Format { kind: "doctests", version: 2 };

/// One compiled doctest.
#[derive(Serialize, Deserialize)]
struct Doctest {
    name: String,
    kind: TestKind,
    executable: Utf8PathBuf,
}

/// The doctests that `call` to rustdoc would have run.
pub(crate) fn list<O>(build: &Build<O>, call: &CargoCall, listener: &dyn Listener) -> Result<Vec<TestCase>> {
    let package = call.package();
    let batch = Batch(build.folder().join("doctests").join(&package));
    let (index, key) = (batch.0.join("index"), key(build, call));
    let (doctests, evaluated) = match INDEX.read::<(ContentHash, Vec<Doctest>, ConstMarks)>(&index) {
        Ok(Some((stored, doctests, evaluated))) if stored == key => (doctests, evaluated),
        _ => {
            listener.notice(Notice::CompilingDoctests(&package));
            let evaluated = compile(build, call, &batch, listener)?;
            let doctests = collect(&batch)?;
            // A failure can have a cause that the key does not cover, such as a full disk.
            if !doctests
                .iter()
                .any(|doctest| matches!(doctest.kind, TestKind::Decided { outcome: Outcome::Failed, .. }))
            {
                INDEX.write(&index, &(key, &doctests, &evaluated))?;
            }
            (doctests, evaluated)
        }
    };
    build.evaluated.lock().absorb(&evaluated);
    let folder =
        values(&call.arguments, "--test-run-directory").next().map(|folder| call.folder.join(folder));
    let is_library = |target: &&Target| {
        target.package == package && matches!(target.kind, TargetKind::Lib | TargetKind::ProcMacro)
    };
    let Some(library) = build.workspace.targets().find(is_library) else {
        return Err(Error::Invalid(format!(
            "{package} is not a member of this workspace; select members only"
        )));
    };
    let call = CargoCall { folder: folder.unwrap_or(call.folder.clone()), ..call.clone() };
    let harness = build.harness(library, &call, Vec::new());
    let case = |Doctest { name, kind, executable }| TestCase {
        target: format!("{package}::doc"),
        ..TestCase::of(harness.clone(), executable, &name, kind)
    };
    Ok(doctests.into_iter().filter(|doctest| build.test_arguments.chooses(&doctest.name)).map(case).collect())
}

/// A hash of all that the doctests are made from.
fn key<O>(build: &Build<O>, call: &CargoCall) -> ContentHash {
    let libraries =
        values(&call.arguments, "--extern").filter_map(|library| Some(library.split_once('=')?.1.into()));
    let mut inputs: Vec<Utf8PathBuf> = libraries.collect();
    // What only `cfg(doctest)` or a doctest includes is unknown to Cargo, so every likely file counts.
    let package = Utf8PathBuf::from(call.variable("CARGO_MANIFEST_DIR").unwrap_or_default());
    let tests = package.join("tests");
    likely_inputs(&package, &[&build.workspace.target_dir, &tests], &mut inputs);
    inputs.extend(
        files::entries(&build.workspace.root).into_iter().filter(|file| file.extension() == Some("md")),
    );
    let stamps: Vec<_> = inputs.iter().map(|path| (path, files::stamp(path))).collect();
    ContentHash::of(format!(
        "{:?}",
        (call, stamps, build.test_arguments.rustdoc_filters(), build.plan.fingerprint())
    ))
}

fn likely_inputs(folder: &Utf8Path, skipped: &[&Utf8Path], inputs: &mut Vec<Utf8PathBuf>) {
    for path in files::entries(folder) {
        if matches!(path.extension(), Some("rs" | "md")) {
            inputs.push(path);
        } else if path.symlink_metadata().is_ok_and(|about| about.is_dir())
            && !path
                .file_name()
                .is_some_and(|name| name.starts_with('.') || ["target", "node_modules"].contains(&name))
            && !skipped.contains(&path.as_path())
            && !path.join("Cargo.toml").exists()
        {
            likely_inputs(&path, skipped, inputs);
        }
    }
}

/// Has rustdoc compile the doctests into `batch`.
fn compile<O>(
    build: &Build<O>,
    call: &CargoCall,
    batch: &Batch,
    listener: &dyn Listener,
) -> Result<ConstMarks> {
    files::empty_folder(&batch.0)?;
    let rustdoc = &build.plan.toolchain.rustdoc;
    let mut command = call.command(rustdoc);
    let replaced = ["--test-runtool", "--test-runtool-arg", "--error-format", "--json", "--test-args"];
    command.args(without(&call.arguments, &replaced));
    command.args(build.plan.runtime.search_arguments());
    command.args(build.plan.cfg_coverage.then_some("--cfg=coverage"));
    // std's debug information is nine tenths of a doctest's size, and much of the time to link it.
    command.args(["-Cstrip=debuginfo", "--test-runtool"]).arg(Helper::Keep.path(build.folder()));
    let options =
        ["--format=pretty".into(), "--color=never".into(), format!("--test-threads={}", build.testbed.jobs)];
    command.args(
        options
            .iter()
            .chain(&build.test_arguments.rustdoc_filters())
            .map(|option| format!("--test-args={option}")),
    );
    command.env(BATCH_VAR, &batch.0).env(gbt_model::store::TRACE_DIR_VAR, build.scratch_dir());
    command
        .env(gbt_model::store::INJECTED_VAR, &build.plan.runtime.folder)
        .env("TMPDIR", build.scratch_dir());
    command
        .envs(build.variables.iter().cloned())
        .env_remove("RUST_TEST_NOCAPTURE")
        .env("RUST_BACKTRACE", "0");
    let errors = batch.0.join("errors");
    let create = |path: &Utf8Path| File::create(path).context("create", path);
    command.stdin(Stdio::null()).stdout(create(&batch.transcript())?).stderr(create(&errors)?);
    let run =
        |mut command| ProcessGroup::spawn_until(&build.testbed.token, &mut command, None)?.wait(rustdoc);
    let (exit, [mut evaluated, by_macros]) = build.plan.watching("doctests", command, run)?;
    evaluated.absorb(&by_macros);
    if exit? == Exit::Code(0) || Transcript(&read(&batch.transcript())?).failed().is_some() {
        return Ok(evaluated);
    }
    read(&errors)?.lines().for_each(|line| listener.notice(Notice::Cargo(line)));
    Err(Error::BuildFailed)
}

/// The doctests of `batch` and of the merged batches in it, in the order of their names.
fn collect(batch: &Batch) -> Result<Vec<Doctest>> {
    let mut doctests = identify(batch, &read(&batch.transcript())?, batch.tickets())?;
    for folder in files::entries(&batch.0).into_iter().filter(|path| path.is_dir()) {
        doctests.extend(collect(&Batch(folder))?);
    }
    doctests.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(doctests)
}

/// Gives each result in `text` its executable.
fn identify(batch: &Batch, text: &str, mut tickets: Vec<usize>) -> Result<Vec<Doctest>> {
    let ticket_in = |output: &str| output.split_once(TICKET)?.1.lines().next()?.parse::<usize>().ok();
    let mut failures: Vec<_> = Transcript(text).failures().collect();
    tickets.retain(|ticket| !failures.iter().any(|(_, output)| ticket_in(output) == Some(*ticket)));
    let (mut unshown, merged) = (tickets.into_iter(), batch.merged_executable().exists());
    let runs = |ticket, should_panic| {
        let executable = if merged { batch.merged_executable() } else { batch.executable(ticket) };
        (TestKind::Doctest { merged: merged.then_some(ticket), should_panic }, executable)
    };
    let decided =
        |outcome, output: &str| (TestKind::Decided { outcome, output: output.into() }, Utf8PathBuf::new());
    let doctests = Transcript(text).results().map(|line| {
        let (kind, executable) = match line.outcome {
            Outcome::Ignored => decided(Outcome::Ignored, ""),
            Outcome::Passed if line.compile_only => decided(Outcome::Passed, ""),
            Outcome::Passed => runs(unshown.next().ok_or_else(|| lost(line.name, text))?, true),
            Outcome::Failed | Outcome::Unknown => {
                // Doctests that one macro writes can share a name.
                let place = failures.iter().position(|(name, _)| *name == line.name);
                let output = place.map_or("", |place| failures.remove(place).1);
                ticket_in(output)
                    .map_or_else(|| decided(Outcome::Failed, output), |ticket| runs(ticket, false))
            }
        };
        Ok(Doctest { name: line.name.into(), kind, executable })
    });
    doctests.collect()
}

fn lost(name: &str, transcript: &str) -> Error {
    let output =
        format!("rustdoc left no executable for `{name}`; `--tests` leaves doctests out\n{transcript}");
    Error::Listing { target: "the documentation".into(), output }
}

fn read(path: &Utf8Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(path).context("read", path)?).into_owned())
}
