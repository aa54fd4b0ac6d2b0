//! What a macro cannot see in its input, and so reads from its file: comments, and the items around it.

use super::written::WrittenFunction;
use gbt_model::{ContentHash, FunctionKey, Position, SkipReason, Span, store};
use gbt_syntax::{Cfg, FileContext, Role, Source, SourceFile, normalize_path};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{env, fs};

/// The file in which a macro is called.
pub(super) struct CallingFile {
    /// Its name, as the site map has it.
    pub file: String,
    /// Its text, if it can be read.
    pub source: Option<Source>,
    /// Whether the command line compiles it, so that the text has probes in it.
    pub is_injected: bool,
    /// Whether it belongs to an integration test, a benchmark, an example or a doctest.
    pub is_test_code: bool,
}

/// What a file says about its functions.
#[derive(Default)]
pub(super) struct FileOutline {
    pub functions: BTreeMap<Position, OutlinedFunction>,
    pub excluded: Vec<Span>,
    pub own_macros: BTreeSet<String>,
    pub hand_written_states: BTreeSet<String>,
}

/// What a file says about one function.
pub(super) struct OutlinedFunction {
    pub key: FunctionKey,
    /// Its name within its module, unless a macro writes it.
    pub name: Option<String>,
    pub tokens: ContentHash,
    pub public: bool,
    pub role: Role,
    pub coverage_only: bool,
    pub skip: Option<SkipReason>,
    pub written: WrittenFunction,
}

impl FileOutline {
    /// What the file says about `function`, which was printed as `source`.
    pub(super) fn of(&self, function: &gbt_syntax::Function, source: &Source) -> Option<&OutlinedFunction> {
        let [start, name] =
            [&function.range, &function.name_range].map(|range| source.span(range.clone()).start);
        // Another attribute may have taken its first word away, and a macro may have given it a name from elsewhere.
        let by_name =
            || self.functions.range(..name).next_back().filter(|(_, last)| last.written.name == name);
        self.functions.get(&start).or_else(|| Some(by_name()?.1))
    }
}

impl CallingFile {
    pub(super) fn of_this_call() -> Self {
        let call = proc_macro::Span::call_site();
        let is_injected = env::var_os(store::INJECTED_VAR).is_some();
        let path = call.local_file();
        let named = path.clone().filter(|_| !is_injected).unwrap_or_else(|| call.file().into());
        // Cargo runs the compiler in the workspace's root, and names the members' files from there.
        let file = match env::current_dir().ok().filter(|_| !is_injected && named.is_relative()) {
            Some(workspace) => gbt_syntax::FileNames::new(&workspace, &named).of(&workspace.join(&named)),
            None => normalize_path(&named).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
        };
        let source = path.as_ref().and_then(|path| fs::read_to_string(path).ok()).map(Source::new);
        let is_doctest =
            env::var_os("UNSTABLE_RUSTDOC_TEST_PATH").is_some() || file.contains("doctest_bundle");
        Self {
            file,
            source,
            is_injected,
            is_test_code: is_doctest || path.is_some_and(|path| is_in_test_folder(&path)),
        }
    }

    /// The outline of the file. Each attribute in a file asks, so the last one is kept.
    pub(super) fn outline(&self) -> Arc<FileOutline> {
        static LAST: Mutex<Option<(String, ContentHash, Arc<FileOutline>)>> = Mutex::new(None);
        let Some(source) = &self.source else { return Arc::default() };
        let (mut last, hash) = (LAST.lock().unwrap_or_else(PoisonError::into_inner), source.hash());
        last.take_if(|(file, known, _)| *file != self.file || *known != hash);
        last.get_or_insert_with(|| (self.file.clone(), hash, Arc::new(self.read_outline(source)))).2.clone()
    }

    fn read_outline(&self, source: &Source) -> FileOutline {
        let Ok(file) = SourceFile::parse(source.text(), &FileContext::new(&self.file, "", Cfg::unknown()))
        else {
            return FileOutline::default();
        };
        let outlined = |function: &gbt_syntax::Function| OutlinedFunction {
            key: function.key,
            name: (!function.name.contains('$') && !function.name.contains('!'))
                .then(|| name_in_module(function)),
            tokens: function.tokens,
            public: function.public,
            role: function.role,
            coverage_only: function.coverage_only,
            skip: function.skip.clone(),
            written: WrittenFunction::of(function, &file.source),
        };
        let functions = file
            .functions
            .iter()
            .map(|function| (file.source.position(function.range.start), outlined(function)))
            .collect();
        FileOutline {
            functions,
            excluded: file.excluded,
            own_macros: file.own_macros,
            hand_written_states: file.hand_written_states,
        }
    }
}

/// The path of `function` after that of its module.
pub(super) fn name_in_module(function: &gbt_syntax::Function) -> String {
    function.name[function.module.len()..].trim_start_matches("::").to_owned()
}

fn is_in_test_folder(path: &Path) -> bool {
    let (Some(package), Ok(path)) = (env::var_os("CARGO_MANIFEST_DIR"), std::path::absolute(path)) else {
        return false;
    };
    ["tests", "benches", "examples"]
        .iter()
        .any(|folder| normalize_path(&path).starts_with(PathBuf::from(&package).join(folder)))
}
