//! The few questions that gbt asks git. Paths are relative to the workspace root.

use camino::Utf8Path;
use gbt_runner::{Error, Result, Workspace};
use std::process::Command;

/// The most branches and tags that a message about an unknown revision lists.
const REVISIONS_LISTED: usize = 12;

/// The commit that a change started from.
pub struct BaseCommit<'a> {
    workspace: &'a Workspace,
    commit: String,
}

impl<'a> BaseCommit<'a> {
    /// Where `HEAD` parted from `revision`, so that later work on that branch is no part of the change.
    pub fn of(workspace: &'a Workspace, revision: &str) -> Result<Self> {
        let root = &workspace.root;
        text(root, &["rev-parse", "--git-dir"])
            .map_err(|error| Error::invalid(format!("--since needs a git repository at {root}: {error}")))?;
        let commit =
            text(root, &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
                .map_err(|_| unknown_revision(root, revision))?;
        Ok(Self { workspace, commit: text(root, &["merge-base", &commit, "HEAD"]).unwrap_or(commit) })
    }

    /// The diff of the tracked Rust files, from this commit to the working tree.
    pub fn rust_diff(&self) -> Result<Vec<u8>> {
        let form = ["--unified=0", "--find-renames", "--src-prefix=a/", "--dst-prefix=b/", "--text"];
        self.diff(&form, "*.rs")
    }

    /// The tracked files that were edited, added or removed since this commit.
    pub fn changed_files(&self) -> Result<Vec<String>> {
        Ok(self.paths(&self.diff(&["--name-only", "--no-renames", "-z"], ".")?))
    }

    /// The files that git neither tracks nor ignores.
    pub fn untracked_files(&self) -> Result<Vec<String>> {
        Ok(self.paths(&run(&self.workspace.root, &["ls-files", "--others", "--exclude-standard", "-z"])?))
    }

    /// The content of `file` at this commit, if it existed.
    pub fn read(&self, file: &str) -> Option<Vec<u8>> {
        run(&self.workspace.root, &["cat-file", "blob", &format!("{}:./{file}", self.commit)]).ok()
    }

    fn diff(&self, form: &[&str], files: &str) -> Result<Vec<u8>> {
        // The user's settings must not change the format.
        let plain = ["diff", "--relative", "--no-color", "--no-ext-diff", "--no-textconv"];
        run(&self.workspace.root, &[&plain, form, &[&self.commit, "--", files]].concat())
    }

    /// The paths in a list, without build output: not every repository ignores it.
    fn paths(&self, list: &[u8]) -> Vec<String> {
        let Workspace { root, target_dir, .. } = self.workspace;
        let list = String::from_utf8_lossy(list);
        list.split_terminator('\0')
            .filter(|file| !root.join(file).starts_with(target_dir))
            .map(str::to_owned)
            .collect()
    }
}

/// The workspace's folder within its repository: empty, or ending in `/`.
pub fn repository_prefix(workspace: &Workspace) -> String {
    text(&workspace.root, &["rev-parse", "--show-prefix"]).unwrap_or_default()
}

fn unknown_revision(root: &Utf8Path, revision: &str) -> Error {
    let count = format!("--count={REVISIONS_LISTED}");
    let names = text(root, &["for-each-ref", "--sort=-committerdate", "--format=%(refname:short)", &count]);
    let names = names.unwrap_or_default();
    if names.is_empty() && text(root, &["rev-parse", "--verify", "HEAD"]).is_err() {
        return Error::invalid(format!("`{revision}` is not a revision: this repository has no commit yet"));
    }
    let valid: Vec<_> = ["HEAD"].into_iter().chain(names.lines()).collect();
    let shallow = text(root, &["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true");
    let advice = if shallow {
        "\nThis clone is shallow: fetch the history, for example with `fetch-depth: 0`."
    } else {
        ""
    };
    Error::invalid(format!(
        "`{revision}` is not a revision; use a commit's hash or one of: {}{advice}",
        valid.join(", ")
    ))
}

fn text(folder: &Utf8Path, arguments: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&run(folder, arguments)?).trim_end_matches(['\r', '\n']).to_owned())
}

fn run(folder: &Utf8Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let output = Command::new("git").args(arguments).current_dir(folder).output();
    let output = output.map_err(|error| Error::invalid(format!("cannot run git: {error}")))?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(Error::invalid(String::from_utf8_lossy(&output.stderr).trim()))
    }
}
