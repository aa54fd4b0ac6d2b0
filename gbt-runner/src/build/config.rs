//! Cargo's configuration, for the few keys that gbt overrides and so must honour itself.

use crate::{Error, IoContext, Result, sys};
use cargo_config2::{Config, ResolveOptions, Walk};
use std::path::{Path, PathBuf};
use std::{env, fs};
use tempfile::TempDir;

/// The name of each level of a [`Mirror`].
const LEVEL: &str = ".gbt-level";

/// The configuration that applies in the current folder.
pub struct CargoConfig {
    resolved: Config,
    /// Every file with its content, the one that wins first.
    files: Vec<(PathBuf, toml::Table)>,
    mirror: Option<Mirror>,
}

/// Nested folders with one file of the configuration in each. `cargo-config2` does not follow `include`, and
/// this gives it the same files in the same order without.
struct Mirror {
    /// Each level with the folder that it stands for, the deepest last.
    levels: Vec<(PathBuf, PathBuf)>,
    _top: TempDir,
}

impl CargoConfig {
    pub fn load() -> Result<Self> {
        let current = env::current_dir().context("find", "the current folder")?;
        let (found, mut files) = (Vec::from_iter(Walk::new(&current)), Vec::new());
        found.iter().for_each(|file| read_with_includes(file, &mut files));
        let mirror = (files.len() > found.len()).then(|| Mirror::of(&files, &current)).transpose()?;
        let resolved = match mirror.as_ref().and_then(|mirror| mirror.levels.last()) {
            Some((deepest, _)) => {
                Config::load_with_options(deepest, ResolveOptions::default().cargo_home(None))
            }
            None => Config::load_with_cwd(&current),
        };
        Ok(Self { resolved: resolved.map_err(unreadable)?, files, mirror })
    }

    pub fn rustc(&self) -> String {
        self.program(self.resolved.build.rustc.as_deref()).unwrap_or_else(|| "rustc".into())
    }

    pub fn rustdoc(&self) -> String {
        self.program(self.resolved.build.rustdoc.as_deref()).unwrap_or_else(|| "rustdoc".into())
    }

    pub fn workspace_wrapper(&self) -> Option<String> {
        self.program(self.resolved.build.rustc_workspace_wrapper.as_deref())
    }

    /// Whether a variable or a key names the target directory or the build directory.
    pub fn moves_output(&self) -> bool {
        self.resolved.build.target_dir.is_some() || self.resolved.build.build_dir.is_some()
    }

    /// The first platform in `build.target`.
    pub fn platform(&self) -> Option<String> {
        Some(self.resolved.build.target.as_ref()?.first()?.triple().to_owned())
    }

    /// What Cargo starts the tests of `platform` with: a program and its first arguments, or nothing.
    pub fn runner(&self, platform: &str) -> Result<Vec<String>> {
        let Some(runner) = self.resolved.runner(platform).map_err(unreadable)? else { return Ok(Vec::new()) };
        let arguments = runner.args.iter().map(|argument| argument.to_string_lossy().into_owned());
        Ok(self.program(Some(&runner.path)).into_iter().chain(arguments).collect())
    }

    /// Whether a file gives the runner of `platform` as a list. Cargo lets neither a list nor a string override
    /// the other.
    pub fn runner_is_list(&self, platform: &str) -> bool {
        let mut runners =
            self.files.iter().filter_map(|(_, table)| table.get("target")?.get(platform)?.get("runner"));
        runners.any(toml::Value::is_array)
    }

    fn program(&self, path: Option<&Path>) -> Option<String> {
        let path = path.filter(|path| !path.as_os_str().is_empty())?;
        let mut levels = self.mirror.iter().flat_map(|mirror| &mirror.levels).rev();
        let real = levels.find_map(|(level, real)| Some(real.join(path.strip_prefix(level).ok()?)));
        Some(real.as_deref().unwrap_or(path).to_string_lossy().into_owned())
    }
}

/// Adds `file`, and then those that it includes. Cargo has already refused malformed and missing ones.
fn read_with_includes(file: &Path, files: &mut Vec<(PathBuf, toml::Table)>) {
    let table = fs::read_to_string(file).ok().and_then(|text| text.parse::<toml::Table>().ok());
    let Some(table) = table.filter(|_| files.iter().all(|(read, _)| read != file)) else { return };
    let entries = table.get("include").and_then(toml::Value::as_array).into_iter().flatten();
    let included = entries.filter_map(|entry| entry.get("path").unwrap_or(entry).as_str());
    let included: Vec<_> = included.map(|name| file.with_file_name(name)).collect();
    files.push((file.to_owned(), table));
    included.iter().rev().for_each(|file| read_with_includes(file, files));
}

impl Mirror {
    fn of(files: &[(PathBuf, toml::Table)], current: &Path) -> Result<Self> {
        let top = tempfile::tempdir().context("write to", env::temp_dir())?;
        let (mut level, mut levels) = (top.path().join(LEVEL), Vec::new());
        for (file, _) in files.iter().rev() {
            let link = level.join(".cargo/config.toml");
            fs::create_dir_all(level.join(".cargo"))
                .and_then(|()| sys::link(file, &link))
                .context("create", &link)?;
            levels.push((level.clone(), file.ancestors().nth(2).unwrap_or(file).to_owned()));
            level.push(LEVEL);
        }
        // A path in a variable starts from the current folder.
        fs::create_dir(&level).context("create", &level)?;
        levels.push((level, current.to_owned()));
        Ok(Self { levels, _top: top })
    }
}

fn unreadable(error: cargo_config2::Error) -> Error {
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    Error::Cargo(causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
}
