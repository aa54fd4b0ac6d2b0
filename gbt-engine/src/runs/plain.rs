//! Reading what plain `cargo test` leaves in the store: a trace for each process, and descriptions.

use camino::{Utf8Path, Utf8PathBuf};
use gbt_analysis::Run;
use gbt_model::description::Unreadable;
use gbt_model::store::{SITES_EXTENSION, TRACE_EXTENSION, without_cargo_hash};
use gbt_model::trace::{OwnerKind, Trace};
use gbt_model::{ContentHash, Outcome, Test};
use gbt_runner::Loss;
use gbt_store::{Store, files};
use std::time::SystemTime;

/// The folder of the last plain run in `store`, with the time of its last change.
pub fn latest(store: &Store) -> Option<(SystemTime, Utf8PathBuf)> {
    store.plain_runs().filter_map(|folder| Some((files::stamp(&folder)?.1, folder))).max()
}

/// The run in `folder`, unless nothing in it can be read, and what is wrong with the rest.
pub fn load(folder: &Utf8Path) -> (Option<Run>, Vec<String>) {
    let (mut run, mut problems) = (Run::default(), Vec::new());
    for path in files::entries(folder) {
        if path.file_name().is_some_and(|name| name.starts_with('.') || name.ends_with(".tmp")) {
            continue;
        }
        let noted = Loss::noted_by(&path).map(|loss| Err(loss.to_string()));
        let bytes = noted.unwrap_or_else(|| std::fs::read(&path).map_err(|error| error.to_string()));
        let added = bytes.and_then(|bytes| match path.extension() {
            Some(TRACE_EXTENSION) => add_trace(&mut run, &bytes),
            Some(SITES_EXTENSION) => add_sites(&mut run, path.file_stem(), &bytes),
            _ => Err("it is not a file that gbt keeps there".into()),
        });
        if let Err(problem) = added {
            problems.push(format!("results may be missing from {path}: {problem}"));
        }
    }
    run.normalize();
    ((run != Run::default()).then_some(run), problems)
}

/// Adds the descriptions in `bytes` that can be read. The file's `name` is the hash of its content.
fn add_sites(run: &mut Run, name: Option<&str>, bytes: &[u8]) -> Result<(), String> {
    let described = gbt_rewrite::read_descriptions(bytes);
    run.sites.append(described.sites);
    match described.unreadable.first() {
        Some(Unreadable::Newer(version)) => {
            Err(format!("a newer gbt wrote it (format {version}), so update cargo-gbt"))
        }
        None if name == Some(&ContentHash::of(bytes).to_string()) => Ok(()),
        _ => Err("it is truncated, damaged or not gbt's; run the tests again".into()),
    }
}

fn add_trace(run: &mut Run, bytes: &[u8]) -> Result<(), String> {
    let Trace { program, recordings, overflow } = Trace::decode(bytes).map_err(|error| error.to_string())?;
    let target = target_of(&program);
    for (owner, recording) in recordings.into_iter().filter(|(_, recording)| *recording != Default::default())
    {
        let name = if owner.name.is_empty() { target.to_owned() } else { owner.name };
        let shared = owner.kind == OwnerKind::Shared;
        run.add(
            Test { name, target: target.into(), outcome: Outcome::Unknown, duration: None, shared },
            recording,
        );
    }
    overflow.map_or(Ok(()), |code| Err(Loss::of(code).to_string()))
}

/// The name of the target whose executable is `program`.
fn target_of(program: &str) -> &str {
    let stem = Utf8Path::new(program).file_stem().unwrap_or(program);
    without_cargo_hash(stem).unwrap_or(if stem == "rust_out" { "doctests" } else { stem })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_target_is_named_without_cargos_hash() {
        let programs = ["/t/deps/parse-0123456789abcdef", "/t/debug/my-tool", "/tmp/rustdoctest1/rust_out"];
        assert_eq!(programs.map(super::target_of), ["parse", "my-tool", "doctests"]);
    }
}
