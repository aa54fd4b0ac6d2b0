//! Questions about all the code of a build, asked and answered in plain data.

use crate::mentions::{self, Mention};
use crate::{Compilation, Program, StateUsers, effects, process_state, turns};
use gbt_syntax::{normalize_path, with_stack};
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

/// The files that the compiler read in one build. Nothing is parsed until a question needs it.
///
/// A file that is no module, such as a README that holds doctests, counts as mentioning whatever it could.
#[derive(Debug, Default)]
pub struct BuildSource {
    workspace: PathBuf,
    compilations: Vec<Compilation>,
    /// By absolute path.
    texts: BTreeMap<PathBuf, String>,
}

/// What the string literals of a build could name.
#[derive(Debug, Default)]
pub struct QuotedNames {
    /// The values of literals, what is quoted in them and in documentation, and the identifiers that a macro could turn
    /// into one.
    exact: BTreeSet<String>,
}

impl BuildSource {
    /// The build of `compilations`. `files` has each file's path, which may be relative to `workspace`, and its text.
    pub fn new<P: AsRef<Path>>(
        workspace: &Path,
        compilations: Vec<Compilation>,
        files: impl IntoIterator<Item = (P, String)>,
    ) -> Self {
        let texts = files.into_iter().map(|(path, text)| (normalize_path(&workspace.join(path)), text));
        Self { workspace: workspace.to_owned(), compilations, texts: texts.collect() }
    }

    /// As [`BuildSource::new`], with the text of each of `inputs` that the disk has.
    pub fn read<P: AsRef<Path>>(
        workspace: &Path,
        compilations: Vec<Compilation>,
        inputs: impl IntoIterator<Item = P>,
    ) -> Self {
        let paths = BTreeSet::from_iter(inputs.into_iter().map(|input| workspace.join(input)));
        let files = paths.iter().filter_map(|path| Some((path, std::fs::read_to_string(path).ok()?)));
        Self::new(workspace, compilations, files)
    }

    /// Whether the code may use something that processes share: files, ports, other programs.
    pub fn may_share(&self) -> bool {
        let has_sign = |text: &&String| mentions::words(text).any(effects::may_be_shared);
        let with_signs = Vec::from_iter(self.texts.values().filter(has_sign));
        // Every run of the tests asks this, and a path into std answers it with no crate loaded.
        !with_signs.is_empty()
            && with_stack(|| with_signs.iter().any(|text| shares_through_std(text)) || self.mentions_shared())
    }

    fn mentions_shared(&self) -> bool {
        let mut unread: BTreeSet<&PathBuf> = self.texts.keys().collect();
        for program in self.programs() {
            if program.may_share() {
                return true;
            }
            for file in &program.files {
                unread.remove(&normalize_path(&self.workspace.join(&file.context.file)));
            }
        }
        unread.into_iter().any(|path| effects::text_may_share(&self.texts[path]))
    }

    /// The names of the functions and modules that may take turns within their process, by a lock or `#[serial]`.
    /// They come without their paths, so there can be too many.
    pub fn turn_takers(&self) -> BTreeSet<String> {
        with_stack(|| match self.texts.values().any(|text| turns::may_take_turns(text)) {
            true => turns::takers(&Vec::from_iter(self.programs())),
            false => BTreeSet::new(),
        })
    }

    /// The code through which tests in one process can affect each other.
    pub fn state_users(&self) -> StateUsers {
        with_stack(|| match process_state::may_have_state(self.texts.values()) {
            true => process_state::users(&Vec::from_iter(self.programs())),
            false => StateUsers::default(),
        })
    }

    /// What its string literals could name.
    pub fn quoted_names(&self) -> QuotedNames {
        with_stack(|| {
            let mut names = QuotedNames::default();
            for (path, text) in &self.texts {
                // Other languages may lex as Rust, in which the `//` of an address would hide the rest of a line.
                let is_rust = path.extension().is_some_and(|extension| extension == "rs");
                match is_rust.then(|| mentions::lex(text)).flatten() {
                    Some(tokens) => names.add_tokens(tokens),
                    None => names.add_text(text),
                }
            }
            names
        })
    }

    fn programs(&self) -> impl Iterator<Item = Program> {
        let read = |path: &Path| self.texts.get(path).cloned().ok_or(io::ErrorKind::NotFound.into());
        self.compilations
            .iter()
            .map(move |compilation| Program::of(compilation.clone(), &self.workspace, read))
    }
}

impl QuotedNames {
    /// Whether the code may read the environment variable `name`.
    pub fn has_variable(&self, name: &str) -> bool {
        self.exact.contains(name)
    }

    /// Whether the code may open a file or a folder whose own name is `name`. That is often a part of a longer literal,
    /// or fits a pattern such as `*.txt`.
    pub fn has_file(&self, name: &str) -> bool {
        let is_part = |letter: char| letter.is_alphanumeric() || "_-".contains(letter);
        let is_in = |literal: &String| {
            literal.match_indices(name).any(|(at, _)| {
                let (before, after) = (&literal[..at], &literal[at + name.len()..]);
                // A name without a dot is often a mere word, unless it is a step of a path.
                let is_path = name.contains('.') || before.ends_with(['/', '=']) || after.starts_with('/');
                is_path && !before.ends_with(is_part) && !after.starts_with(is_part)
            })
        };
        let fits =
            |(_, extension)| self.exact.iter().any(|literal| literal.strip_prefix("*.") == Some(extension));
        self.exact.contains(name) || self.exact.iter().any(is_in) || name.rsplit_once('.').is_some_and(fits)
    }

    /// The literals that may be relative paths, each up to its first pattern or placeholder.
    pub fn paths(&self) -> BTreeSet<&str> {
        let words = self
            .exact
            .iter()
            .filter(|literal| literal.contains('.') && !literal.contains(char::is_whitespace));
        let fixed = words.map(|literal| {
            // It may be joined to the folder of the manifest.
            let literal = literal.trim_start_matches("{}").trim_start_matches("./").trim_start_matches('/');
            let pattern = literal.find(['*', '{']);
            pattern.map_or(literal, |at| literal[..at].rsplit_once('/').map_or("", |(folder, _)| folder))
        });
        fixed.collect()
    }

    fn add_tokens(&mut self, tokens: proc_macro2::TokenStream) {
        mentions::strings(tokens.clone(), &mut |text, is_documentation| {
            // Documentation holds examples, and a literal may hold code or settings.
            self.add_text(&text);
            self.exact.extend((!is_documentation).then_some(text));
        });
        mentions::scan(tokens, &mut |mention, site| {
            if let (Mention::Path(names), true) = (mention, site.in_macro) {
                self.exact.extend(names);
            }
        });
    }

    fn add_text(&mut self, text: &str) {
        // Which quotes open and which close cannot be told.
        let between_quotes = text.split('"').skip(1).map(|quoted| quoted.trim_end_matches('\\'));
        self.exact.extend(between_quotes.filter(|quoted| !quoted.contains('\n')).map(str::to_owned));
    }
}

fn shares_through_std(text: &str) -> bool {
    let mut found = false;
    mentions::scan(mentions::lex(text).unwrap_or_default(), &mut |mention, _| {
        found |= matches!(mention, Mention::Path(path) if path[0] == "std" && effects::is_shared(&path));
    });
    found
}
