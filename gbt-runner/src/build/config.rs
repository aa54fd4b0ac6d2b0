//! The few keys of Cargo's configuration that gbt overrides, and so must honour itself.

use camino::{Utf8Path, Utf8PathBuf};
use std::env;

/// Cargo's configuration files, the one that wins first.
pub struct CargoConfig {
    /// Each with the folder that its relative paths start from.
    files: Vec<(Utf8PathBuf, toml::Value)>,
}

impl CargoConfig {
    /// Reads the files that apply in the current folder. Cargo has already refused malformed ones.
    pub fn load() -> Self {
        let current = env::current_dir().unwrap_or_default();
        let home =
            env::var_os("CARGO_HOME").map(Into::into).or_else(|| Some(env::home_dir()?.join(".cargo")));
        let folders = current.ancestors().map(|folder| folder.join(".cargo")).chain(home);
        let files = folders.filter_map(|folder| {
            let text = ["config", "config.toml"]
                .iter()
                .find_map(|it| std::fs::read_to_string(folder.join(it)).ok())?;
            Some((Utf8Path::from_path(folder.parent()?)?.to_owned(), toml::from_str(&text).ok()?))
        });
        Self { files: files.collect() }
    }

    /// The program in the variable `variable`, or else in `build.KEY`.
    pub fn tool(&self, variable: &str, key: &str) -> Option<String> {
        let configured =
            || self.find(&["build", key]).and_then(|(base, it)| Some(resolve(base, it.as_str()?)));
        let chosen = env::var(variable).or_else(|_| env::var(variable_for(&["build", key]))).ok();
        chosen.or_else(configured).filter(|program| !program.is_empty())
    }

    /// Whether a variable or a key names the target directory or the build directory.
    pub fn moves_output(&self) -> bool {
        env::var_os("CARGO_TARGET_DIR").is_some()
            || ["target-dir", "build-dir"].iter().any(|key| !self.words(&["build", key]).1.is_empty())
    }

    /// `build.target`.
    pub fn platform(&self) -> Option<String> {
        self.words(&["build", "target"]).1.into_iter().next()
    }

    /// `target.PLATFORM.runner`: a program and its first arguments, or nothing.
    pub fn runner(&self, platform: &str) -> Vec<String> {
        let (base, mut words) = self.words(&["target", platform, "runner"]);
        if let Some(program) = words.first_mut() {
            *program = resolve(base, program);
        }
        words
    }

    fn words(&self, key: &[&str]) -> (&Utf8Path, Vec<String>) {
        let split = |text: &str| text.split_whitespace().map(str::to_owned).collect();
        match (env::var(variable_for(key)), self.find(key)) {
            (Ok(text), _) => ("".into(), split(&text)),
            (_, Some((base, toml::Value::String(text)))) => (base, split(text)),
            (_, Some((base, list))) => (base, list.clone().try_into().unwrap_or_default()),
            (_, None) => ("".into(), Vec::new()),
        }
    }

    fn find(&self, key: &[&str]) -> Option<(&Utf8Path, &toml::Value)> {
        self.files.iter().find_map(|(base, table)| {
            Some((base.as_path(), key.iter().try_fold(table, |table, part| table.get(part))?))
        })
    }
}

/// The variable that overrides `key`.
pub fn variable_for(key: &[&str]) -> String {
    format!("CARGO_{}", key.join("_")).to_uppercase().replace(['-', '.'], "_")
}

/// A bare name is looked up on the path; anything else is relative to `base`.
fn resolve(base: &Utf8Path, program: &str) -> String {
    let path = base.join(program);
    if program.contains(['/', '\\']) {
        camino::absolute_utf8(&path).unwrap_or(path).into()
    } else {
        program.into()
    }
}
