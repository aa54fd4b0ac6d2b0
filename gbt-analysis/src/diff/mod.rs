//! Unified diffs, and the lines of today's files that they change.

mod moves;
mod parse;
mod path;

use gbt_model::Span;
use moves::Deleted;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// A parsed diff.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Patch {
    files: Vec<FilePatch>,
    deleted: Deleted,
}

/// The hunks of a file that still exists after the change.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct FilePatch {
    /// The paths that its header may mean, the likeliest first: a diff does not say whether it has a prefix.
    paths: Vec<String>,
    /// The lines of the new file that the diff shows.
    lines: Vec<NewLine>,
    /// The lines of the new file after which something was deleted; 0 for the start.
    deletions: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct NewLine {
    number: u32,
    text: String,
    added: bool,
}

/// Why a diff cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DiffError {
    /// There is text, but no file header in it.
    NotADiff,
    /// This line of the diff breaks the format, for this reason.
    Malformed(usize, &'static str),
    /// It changes this Rust file, which does not exist.
    NoSuchFile(String),
    /// It shows a line that the file does not have. Nothing is `found` if the file is shorter.
    #[expect(missing_docs, reason = "the names say it")]
    Mismatch { file: String, line: u32, expected: String, found: Option<String> },
}

impl fmt::Display for DiffError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotADiff => f.write_str("it is not a unified diff: it has no `+++` line"),
            Self::Malformed(line, reason) => write!(f, "line {line}: {reason}"),
            Self::NoSuchFile(file) => write!(f, "it changes {file:?}, which does not exist"),
            Self::Mismatch { file, line, expected, found } => {
                write!(f, "it does not fit {file:?}: line {line} should be {expected:?}, but ")?;
                match found {
                    Some(found) => write!(f, "is {found:?}"),
                    None => f.write_str("the file is shorter"),
                }
            }
        }
    }
}

impl std::error::Error for DiffError {}

impl Patch {
    /// Parses what `git diff`, `git show` or `diff -u` wrote. An empty diff changes nothing.
    pub fn parse(bytes: &[u8]) -> Result<Self, DiffError> {
        let mut deleted = Deleted::default();
        Ok(Self { files: parse::files(bytes, &mut deleted)?, deleted })
    }

    /// The changed lines of Rust files, after checking that the diff leads to the files as they are.
    ///
    /// `find` takes a path as the diff has it, and gives the name to use for that file, and its text.
    pub fn fit(&self, find: impl Fn(&str) -> Option<(String, String)>) -> Result<ChangedLines, DiffError> {
        let mut changed = ChangedLines { deleted: self.deleted.clone(), ..ChangedLines::default() };
        for file in self.files.iter().filter(|file| file.paths[0].ends_with(".rs")) {
            let mut fits = file.paths.iter().filter_map(|path| find(path)).map(|found| file.check(found));
            let first = fits.next().ok_or_else(|| DiffError::NoSuchFile(file.paths[0].clone()))?;
            let name = first.or_else(|error| fits.find_map(Result::ok).ok_or(error))?;
            let changes = changed.files.entry(name).or_default();
            changes.added.extend(file.lines.iter().filter(|line| line.added).map(|line| line.number));
            changes.deletions.extend(&file.deletions);
        }
        Ok(changed)
    }
}

impl FilePatch {
    fn check(&self, (name, text): (String, String)) -> Result<String, DiffError> {
        // Mail programs and editors drop trailing blanks, and git may convert line ends.
        let bare = |line: &'_ str| line.trim_start_matches('\u{feff}').trim_end().to_owned();
        let lines: Vec<&str> = text.lines().collect();
        for shown in &self.lines {
            let index = (shown.number as usize).checked_sub(1);
            let found = index.and_then(|index| lines.get(index)).map(|line| bare(line));
            let expected = bare(&shown.text);
            if found.as_ref() != Some(&expected) {
                return Err(DiffError::Mismatch { file: name, line: shown.number, expected, found });
            }
        }
        Ok(name)
    }
}

/// The lines that a change added or edited, and the places where it deleted some, by file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChangedLines {
    files: BTreeMap<String, FileChanges>,
    deleted: Deleted,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct FileChanges {
    added: BTreeSet<u32>,
    deletions: BTreeSet<u32>,
}

impl ChangedLines {
    /// Marks `lines` of `file` as added.
    pub fn add(&mut self, file: &str, lines: impl IntoIterator<Item = u32>) {
        self.files.entry(file.to_owned()).or_default().added.extend(lines);
    }

    /// Adds the changes to some other files.
    pub fn absorb(&mut self, other: Self) {
        self.files.extend(other.files);
        self.deleted.0.extend(other.deleted.0);
    }

    /// Whether `line` of `file` was added or edited.
    pub fn contains(&self, file: &str, line: u32) -> bool {
        self.files.get(file).is_some_and(|changes| changes.added.contains(&line))
    }

    /// Whether a line of `span` was added or edited, or lines were deleted inside it.
    pub fn touches(&self, file: &str, span: Span) -> bool {
        let (first, last) = (span.start.line, span.end.line.max(span.start.line));
        self.files.get(file).is_some_and(|changes| {
            changes.added.range(first..=last).next().is_some()
                || changes.deletions.range(first..last).next().is_some()
        })
    }

    /// The added and edited lines of `file`, in order.
    pub fn lines(&self, file: &str) -> impl Iterator<Item = u32> {
        self.files.get(file).into_iter().flat_map(|changes| changes.added.iter().copied())
    }

    /// The changes to the files that `keeps` accepts.
    #[must_use]
    pub fn within(&self, keeps: &dyn Fn(&str) -> bool) -> Self {
        let mut kept = self.clone();
        kept.files.retain(|file, _| keeps(file));
        kept
    }

    /// Forgets the lines of `file`, which has this `text`, that were only moved or indented. Gives how many those are.
    pub fn forget_moves(&mut self, file: &str, text: &str) -> usize {
        let Some(FileChanges { added, .. }) = self.files.get_mut(file) else { return 0 };
        let moved = self.deleted.among((1..).zip(text.lines()).filter(|(line, _)| added.contains(line)));
        added.retain(|line| !moved.contains(line));
        moved.len()
    }

    /// The changed files, in order.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }
}
