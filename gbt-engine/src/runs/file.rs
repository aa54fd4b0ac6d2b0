//! The file of one `cargo gbt test`.
//!
//! Its sections are the [`RunInfo`], its uncounted files, its scope, its orders, what the compiler ran, the run's head, two for each source file, and the snapshot. A
//! question about one source file reads only those two: its part, and the texts of its values. Format 1 has no texts,
//! before format 3 all files count, before format 4 the scope is that of the Rust files, before format 5 nothing is
//! measured that the compiler can run, and before format 6 there are no orders.

use super::{RunScope, Snapshot};
use camino::Utf8Path;
use gbt_analysis::basis::{Basis, FileBasis};
use gbt_analysis::{FilePart, Run, RunHead};
use gbt_model::ContentHash;
use gbt_runner::{IoContext, Result};
use gbt_store::{Format, Sections, write_atomically, write_section};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

const FORMAT: Format = Format { kind: "run", version: 6 };

/// What decides whether two runs can be added up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunInfo {
    /// Tells this run from every other, so that merging it twice adds it once.
    pub id: ContentHash,
    /// The hash of each Rust file.
    code: BTreeMap<String, ContentHash>,
    states: bool,
    data_flow: bool,
    /// The files that were measured, and that `--package` or `--exclude` kept out of the totals.
    #[serde(skip)]
    uncounted: BTreeSet<String>,
    #[serde(skip)]
    pub scope: RunScope,
}

impl RunInfo {
    pub fn new(id: ContentHash, run: &Run, snapshot: &Snapshot, scope: RunScope) -> Self {
        let functions = &run.sites.functions;
        let rust = snapshot.files.iter().filter(|(file, _)| file.ends_with(".rs"));
        let compiled =
            functions.iter().filter_map(|function| Some((function.file.clone(), function.file_hash?)));
        Self {
            id,
            code: rust.map(|(file, then)| (file.clone(), then.hash)).chain(compiled).collect(),
            states: functions.iter().any(|function| function.points.is_some()),
            data_flow: functions.iter().any(|function| function.def_uses.is_some()),
            uncounted: snapshot.uncounted.clone(),
            scope,
        }
    }

    /// The files that some of `runs` measured, and that none of them counts.
    pub fn uncounted(runs: &[Self]) -> BTreeSet<String> {
        let is_counted = |file: &String| {
            runs.iter().any(|run| run.code.contains_key(file) && !run.uncounted.contains(file))
        };
        runs.iter().flat_map(|run| &run.uncounted).filter(|file| !is_counted(file)).cloned().collect()
    }

    /// Why this run and `other` cannot be added up, if they cannot.
    pub fn conflict(&self, other: &Self) -> Option<String> {
        let differs = |(file, hash): &(&String, &ContentHash)| {
            other.code.get(*file).is_some_and(|theirs| theirs != *hash)
        };
        let files: Vec<_> = self.code.iter().filter(differs).map(|(file, _)| file).collect();
        match files[..] {
            [file] => Some(format!("they measured different code: {file} differs")),
            [file, ..] => {
                Some(format!("they measured different code: {file} and {} more differ", files.len() - 1))
            }
            [] if self.data_flow != other.data_flow => Some("only one of them recorded data flow".into()),
            [] if self.states != other.states => Some("only one of them recorded states".into()),
            [] => None,
        }
    }
}

pub fn write(path: &Utf8Path, info: &RunInfo, mut run: Run, snapshot: &Snapshot) -> Result<()> {
    let evaluated = std::mem::take(&mut run.sites.evaluated);
    let (head, parts) = run.into_parts();
    write_atomically(path, |out| {
        FORMAT.write_head(out)?;
        write_section(out, info)?;
        write_section(out, &info.uncounted)?;
        write_section(out, &info.scope)?;
        write_section(out, &info.scope.orders)?;
        write_section(out, &evaluated)?;
        write_section(out, &head)?;
        for (_, mut part) in parts {
            let texts = part.take_texts();
            write_section(out, &part)?;
            write_section(out, &texts)?;
        }
        write_section(out, snapshot)
    })?;
    Ok(())
}

/// An open run file.
pub struct RunFile {
    pub info: RunInfo,
    sections: Sections,
}

impl RunFile {
    pub fn open(path: &Utf8Path) -> Result<Self> {
        let mut sections =
            FORMAT.open_since(1, path)?.ok_or(std::io::ErrorKind::NotFound.into()).context("read", path)?;
        let mut info: RunInfo = sections.read()?;
        if sections.version > 2 {
            info.uncounted = sections.read()?;
        }
        if sections.version > 3 {
            info.scope = sections.read()?;
        } else {
            let code = info.code.iter().map(|(file, hash)| (file, FileBasis::Bytes(*hash)));
            info.scope.inventory.basis = Basis::of_files(code);
        }
        if sections.version > 5 {
            info.scope.orders = sections.read()?;
        }
        Ok(Self { info, sections })
    }

    /// The run, restricted to the source files that are `wanted`, and the snapshot if `with_snapshot`.
    pub fn read(mut self, wanted: &dyn Fn(&str) -> bool, with_snapshot: bool) -> Result<(Run, Snapshot)> {
        let evaluated = if self.sections.version > 4 { self.sections.read()? } else { BTreeMap::new() };
        let head: RunHead = self.sections.read()?;
        let mut parts = Vec::new();
        for file in &head.files {
            let has_texts = self.sections.version > 1;
            if !wanted(file) {
                (0..=u8::from(has_texts)).try_for_each(|_| self.sections.skip())?;
                continue;
            }
            let mut part: FilePart = self.sections.read()?;
            if has_texts {
                part.restore_texts(&self.sections.read::<Vec<_>>()?);
            }
            parts.push(part);
        }
        let snapshot = if with_snapshot {
            self.sections.read()?
        } else {
            self.sections.skip().map(|()| Snapshot::default())?
        };
        let mut run = Run::from_parts(head, parts);
        run.sites.evaluated = evaluated;
        Ok((run, snapshot))
    }
}
