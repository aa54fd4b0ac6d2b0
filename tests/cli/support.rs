//! Throw-away projects, and commands to run in them.

#![allow(dead_code, reason = "which helpers are in use depends on the platform")]

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// The root of this repository, which is also the `gbt` package.
pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().to_owned()
}

/// The lines of a manifest that depend on this repository's `gbt`, as the manual says to.
pub fn gbt_dependency() -> String {
    let path = repository();
    format!(
        "[dependencies]\ngbt = {{ path = {path:?} }}\n\
         [dev-dependencies]\ngbt = {{ path = {path:?}, features = [\"enable\"] }}\n"
    )
}

/// A Cargo workspace in a temporary folder. Its path holds a space, so every test tries that too.
pub struct Project {
    root: PathBuf,
    _folder: TempDir,
}

impl Project {
    /// A folder with nothing in it.
    pub fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("a project");
        fs::create_dir(&root).unwrap();
        Self { root, _folder: folder }
    }

    /// A package named `demo`, in edition 2024, with `source` as its `src/lib.rs`.
    pub fn library(source: &str) -> Self {
        let project = Self::empty();
        project.write(
            "Cargo.toml",
            "[workspace]\n[package]\nname = \"demo\"\nversion = \"0.1.0\"\nedition = \"2024\"\n",
        );
        project.write("src/lib.rs", source);
        project
    }

    /// A workspace with no package of its own. Each member is its name, the rest of its manifest, and its `src/lib.rs`.
    pub fn workspace(members: &[(&str, &str, &str)]) -> Self {
        let (project, names) = (Self::empty(), Vec::from_iter(members.iter().map(|member| member.0)));
        project.write("Cargo.toml", format!("[workspace]\nresolver = \"3\"\nmembers = {names:?}\n"));
        for (name, rest, source) in members {
            let manifest = format!("[package]\nname = {name:?}\nedition = \"2024\"\n{rest}\n");
            project
                .write(&format!("{name}/Cargo.toml"), manifest)
                .write(&format!("{name}/src/lib.rs"), source);
        }
        project
    }

    /// A copy of `tests/fixtures/NAME`.
    pub fn fixture(name: &str) -> Self {
        Self::copy_of(&repository().join("tests/fixtures").join(name))
    }

    /// A copy of `folder`, without build output. A relative path to this repository's `gbt` is made absolute.
    pub fn copy_of(folder: &Path) -> Self {
        let project = Self::empty();
        copy(folder, &project.root);
        project
    }

    /// The absolute path of `file`; `""` gives the root.
    pub fn path(&self, file: &str) -> PathBuf {
        self.root.join(file)
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap_or_else(|error| panic!("{file}: {error}"))
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), content).unwrap();
        self
    }

    pub fn append(&self, file: &str, text: &str) -> &Self {
        self.write(file, self.read(file) + text)
    }

    /// Replaces the first `old` in `file`, which must hold one.
    pub fn edit(&self, file: &str, old: &str, new: &str) -> &Self {
        let text = self.read(file);
        assert!(text.contains(old), "{file} does not hold {old:?}");
        self.write(file, text.replacen(old, new, 1))
    }

    /// `program` in the project's folder, without the variables of the Cargo that runs these tests.
    pub fn process(&self, program: &str) -> std::process::Command {
        let mut command = std::process::Command::new(program);
        command.env_remove("CARGO_TARGET_DIR").env_remove("GBT_DIR").env_remove("RUST_TEST_THREADS");
        // When gbt measures these tests, its own program counts for them, and the projects' code does not.
        if program != env!("CARGO_BIN_EXE_cargo-gbt") {
            command.env_remove("GBT_TRACE_DIR").env_remove("GBT_TEST");
        }
        command.current_dir(&self.root).env("CARGO_TERM_COLOR", "never").env("CARGO_INCREMENTAL", "0");
        command.env("GBT_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("runtimes"));
        command
    }

    /// `cargo gbt` with `arguments`, ready to be adjusted and run.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::from_std(self.process(env!("CARGO_BIN_EXE_cargo-gbt")));
        command.arg("gbt").args(arguments);
        command
    }

    /// Runs `cargo gbt` with `line`, split at spaces. Go on with `.success()` or `.code(2)`.
    pub fn gbt(&self, line: &str) -> Assert {
        self.command(&line.split_whitespace().collect::<Vec<_>>()).assert()
    }

    /// Runs `cargo` with `line`, split at spaces.
    pub fn cargo(&self, line: &str) -> Assert {
        Command::from_std(self.process(env!("CARGO"))).args(line.split_whitespace()).assert()
    }

    /// What `cargo gbt report --json` prints.
    pub fn report(&self) -> Value {
        self.gbt("report --json").success().json()
    }
}

/// The names of the functions in `report`, each with whether a test called it.
pub fn called(report: &Value) -> Vec<(&str, bool)> {
    let functions = report["functions"].as_array().unwrap().iter();
    let mut called: Vec<_> = functions
        .map(|function| (function["name"].as_str().unwrap(), function["totals"]["function"]["covered"] == 1))
        .collect();
    called.sort();
    called
}

/// What a finished command printed.
pub trait Printed {
    fn out(&self) -> String;
    fn err(&self) -> String;

    fn json(&self) -> Value {
        serde_json::from_str(&self.out()).unwrap_or_else(|error| panic!("{error} in:\n{}", self.out()))
    }

    /// Asserts that standard output holds `text`.
    #[track_caller]
    fn says(&self, text: &str) -> &Self {
        assert!(self.out().contains(text), "no {text:?} in:\n{}", self.out());
        self
    }

    /// Asserts that standard error holds `text`.
    #[track_caller]
    fn warns(&self, text: &str) -> &Self {
        assert!(self.err().contains(text), "no {text:?} in:\n{}", self.err());
        self
    }
}

impl Printed for Assert {
    fn out(&self) -> String {
        String::from_utf8_lossy(&self.get_output().stdout).into_owned()
    }

    fn err(&self) -> String {
        String::from_utf8_lossy(&self.get_output().stderr).into_owned()
    }
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap_or_else(|error| panic!("{}: {error}", from.display())) {
        let (path, name) = entry.map(|entry| (entry.path(), entry.file_name())).unwrap();
        match name.to_str() {
            Some("target") => {}
            _ if path.is_dir() => copy(&path, &to.join(name)),
            Some("Cargo.toml") => fs::write(to.join(name), with_absolute_gbt(&path)).unwrap(),
            _ => drop(fs::copy(&path, to.join(name)).unwrap()),
        }
    }
}

fn with_absolute_gbt(manifest: &Path) -> String {
    let text = fs::read_to_string(manifest).unwrap();
    let Ok(within) = manifest.strip_prefix(repository()) else { return text };
    let way_up = vec![".."; within.components().count() - 1].join("/");
    text.replace(&format!("path = \"{way_up}\""), &format!("path = {:?}", repository()))
}
