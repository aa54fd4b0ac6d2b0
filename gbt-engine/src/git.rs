//! The few questions that gbt asks git. Files have the names that results give them.

use camino::{Utf8Path, Utf8PathBuf};
use gbt_runner::{Error, Result, Workspace};
use gbt_store::files;
use std::collections::BTreeSet;
use std::process::{Command, Stdio};

/// The most branches and tags that a message about an unknown revision lists.
const REVISIONS_LISTED: usize = 12;

const FETCH_HISTORY: &str = "This clone is shallow: fetch the history, for example with `fetch-depth: 0`.";

/// The modes that git gives a symbolic link and a submodule.
const LINK: &str = "120000";
const SUBMODULE: &str = "160000";

/// The user's settings must not change the format.
const PLAIN_DIFF: [&str; 5] = ["diff", "--no-relative", "--no-color", "--no-ext-diff", "--no-textconv"];

/// What has changed in a whole repository, or in one of its submodules, from a commit to the working tree.
pub struct RepositoryChange {
    /// The folder from which its paths start.
    pub top: Utf8PathBuf,
    commit: String,
    /// The tracked files that were edited, added or removed.
    pub changed: Vec<String>,
    /// Those of them that are links now.
    pub links: Vec<String>,
    /// The files that git neither tracks nor ignores.
    pub untracked: Vec<String>,
}

impl RepositoryChange {
    /// The changes since `HEAD` parted from `revision`, so that later work on that branch is no part of them.
    pub fn since(workspace: &Workspace, revision: &str) -> Result<Vec<Self>> {
        let root = &workspace.root;
        let top = text(root, &["rev-parse", "--show-toplevel"])
            .map_err(|error| Error::invalid(format!("--since needs a git repository at {root}: {error}")))?;
        let commit =
            text(root, &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
                .map_err(|_| unknown_revision(root, revision))?;
        let base = text(root, &["merge-base", &commit, "HEAD"]).map_err(|_| {
            let remedy = if is_shallow(root) { FETCH_HISTORY } else { "Name a revision that it comes from." };
            Error::invalid(format!(
                "HEAD has no merge base with `{revision}`, so the change is not known\n{remedy}"
            ))
        })?;
        let (mut pending, mut found) = (vec![(Utf8PathBuf::from(top), base)], Vec::new());
        while let Some((top, commit)) = pending.pop() {
            found.push(Self::of(workspace, top, commit, &mut pending)?);
        }
        Ok(found)
    }

    /// Adds each of its changed submodules to `submodules`, with the commit that it was at.
    fn of(
        workspace: &Workspace,
        top: Utf8PathBuf,
        commit: String,
        submodules: &mut Vec<(Utf8PathBuf, String)>,
    ) -> Result<Self> {
        let form = ["--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none", "-z", &commit, "--"];
        let listed = text(&top, &[&PLAIN_DIFF[..], &form].concat()).map_err(|error| {
            Error::invalid(format!("cannot compare {top} with commit {commit}: {error}\nFetch its history."))
        })?;
        // Not every repository ignores build output.
        let output = files::real(&workspace.target_dir);
        let is_wanted = |file: &&str| !top.join(file).starts_with(&output);
        let (mut changed, mut links) = (Vec::new(), Vec::new());
        for [about, file] in
            Vec::from_iter(listed.split('\0')).as_chunks().0.iter().filter(|[_, file]| is_wanted(file))
        {
            match Vec::from_iter(about.trim_start_matches(':').split(' '))[..] {
                [SUBMODULE, SUBMODULE, was, ..] if top.join(file).join(".git").exists() => {
                    submodules.push((top.join(file), was.into()))
                }
                [_, SUBMODULE, ..] if top.join(file).join(".git").exists() => {
                    submodules.push((
                        top.join(file),
                        text(&top.join(file), &["hash-object", "-t", "tree", "--stdin"])?,
                    ));
                }
                ref modes => {
                    links.extend((modes.get(1) == Some(&LINK)).then(|| file.to_string()));
                    changed.push(file.to_string());
                }
            }
        }
        let others = text(&top, &["ls-files", "--others", "--exclude-standard", "-z"])?;
        let untracked = others.split_terminator('\0').filter(is_wanted).map(str::to_owned).collect();
        Ok(Self { top, commit, changed, links, untracked })
    }

    /// The diff of the tracked Rust files that are no links.
    pub fn rust_diff(&self) -> Result<Vec<u8>> {
        let form = [
            "--unified=0",
            "--find-renames",
            "--src-prefix=a/",
            "--dst-prefix=b/",
            "--text",
            "--ignore-submodules=all",
        ];
        let links = Vec::from_iter(self.links.iter().map(|link| format!(":(exclude,literal){link}")));
        let paths = [&self.commit, "--", "*.rs"].into_iter().chain(links.iter().map(String::as_str));
        run(&self.top, &Vec::from_iter(PLAIN_DIFF.into_iter().chain(form).chain(paths)))
    }

    /// The content of `file` at the commit, if it existed.
    pub fn read(&self, file: &str) -> Option<Vec<u8>> {
        run(&self.top, &["cat-file", "blob", &format!("{}:{file}", self.commit)]).ok()
    }
}

/// The files that git tracks in the `folders` of `workspace`, if it tracks any.
pub fn tracked_files(workspace: &Workspace, folders: &BTreeSet<&Utf8Path>) -> Option<BTreeSet<String>> {
    let outermost =
        folders.iter().filter(|folder| !folder.ancestors().skip(1).any(|above| folders.contains(above)));
    let in_folder = |folder: &&Utf8Path| {
        let listed = text(folder, &["ls-files", "--recurse-submodules", "-z"]).unwrap_or_default();
        Vec::from_iter(listed.split_terminator('\0').map(|file| workspace.relative(&folder.join(file))))
    };
    Some(BTreeSet::from_iter(outermost.flat_map(in_folder))).filter(|tracked| !tracked.is_empty())
}

/// Whether git ignores `file`, which need not exist.
pub fn ignores(workspace: &Workspace, file: &str) -> bool {
    run(&workspace.root, &["check-ignore", "--quiet", "--", file]).is_ok()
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
    let advice = if is_shallow(root) { format!("\n{FETCH_HISTORY}") } else { String::new() };
    Error::invalid(format!(
        "`{revision}` is not a revision; use a commit's hash or one of: {}{advice}",
        valid.join(", ")
    ))
}

fn is_shallow(folder: &Utf8Path) -> bool {
    text(folder, &["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
}

fn text(folder: &Utf8Path, arguments: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&run(folder, arguments)?).trim_end_matches(['\r', '\n']).to_owned())
}

fn run(folder: &Utf8Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let output = Command::new("git").args(arguments).current_dir(folder).stdin(Stdio::null()).output();
    let output = output.map_err(|error| Error::invalid(format!("cannot run git: {error}")))?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(Error::invalid(String::from_utf8_lossy(&output.stderr).trim()))
    }
}
