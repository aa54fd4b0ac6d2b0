//! The flags that limit a command to the lines that a change touched.

use crate::error::{Error, Result};
use crate::git::Base;
use camino::{Utf8Path, Utf8PathBuf};
use gbt_analysis::diff::{ChangedLines, DiffError, Patch};
use gbt_runner::{IoContext, Workspace};
use std::io::Read;

/// `--in-diff` and `--since`.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct PatchArgs {
    /// Only the lines that this unified diff adds or edits; `-` reads it from standard input
    #[arg(long, value_name = "FILE", conflicts_with = "since")]
    in_diff: Option<Utf8PathBuf>,
    /// Only the lines that changed since HEAD parted from this git revision, committed or not
    #[arg(long, value_name = "REV")]
    since: Option<String>,
}

impl PatchArgs {
    /// The changed lines, if a flag asks for them. It may read standard input, so call it once.
    pub fn changed_lines(&self, workspace: &Workspace) -> Result<Option<ChangedLines>> {
        match (&self.in_diff, &self.since) {
            (Some(file), _) => in_diff(workspace, file).map(Some),
            (_, Some(revision)) => since(workspace, revision).map(Some),
            _ => Ok(None),
        }
    }
}

fn in_diff(workspace: &Workspace, file: &Utf8Path) -> Result<ChangedLines> {
    let mut bytes = Vec::new();
    match file.as_str() {
        "-" => _ = std::io::stdin().read_to_end(&mut bytes).context("read", "standard input")?,
        _ => bytes = std::fs::read(file).context("read", file)?,
    }
    let refuse = |error: DiffError| {
        Error::invalid(format!(
            "cannot use the diff {file}: {error}\nMake it again from the files as they are, or use --since."
        ))
    };
    let patch = Patch::parse(&bytes).map_err(refuse)?;
    // Its paths may start at the workspace, at the repository's root, or where it was made.
    let repository = workspace.root.ancestors().find(|it| it.join(".git").exists());
    let here = camino::absolute_utf8(".").ok();
    let elsewhere = repository.into_iter().chain(here.as_deref());
    let fitted = elsewhere.fold(fit(&patch, workspace, &workspace.root), |best, start| match best {
        Ok(changed) => Ok(changed),
        Err(DiffError::NoSuchFile(_)) => fit(&patch, workspace, start),
        Err(mismatch) => fit(&patch, workspace, start).or(Err(mismatch)),
    });
    fitted.map_err(refuse)
}

fn since(workspace: &Workspace, revision: &str) -> Result<ChangedLines> {
    let base = Base::of(workspace, revision)?;
    let fitted = Patch::parse(&base.rust_diff()?).and_then(|patch| fit(&patch, workspace, &workspace.root));
    let mut changed =
        fitted.map_err(|error| Error::invalid(format!("cannot use git's diff since {revision}: {error}")))?;
    for file in base.untracked_files()?.iter().filter(|file| file.ends_with(".rs")) {
        let lines = read(&workspace.root.join(file)).map_or(0, |text| text.lines().count());
        changed.add(file, 1..=lines as u32);
    }
    Ok(changed)
}

fn fit(patch: &Patch, workspace: &Workspace, start: &Utf8Path) -> Result<ChangedLines, DiffError> {
    patch.fit(|path| {
        let path = Utf8PathBuf::try_from(gbt_syntax::normalize_path(start.join(path).as_ref())).ok()?;
        Some((workspace.relative(&path), read(&path)?))
    })
}

fn read(path: &Utf8Path) -> Option<String> {
    Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned())
}
