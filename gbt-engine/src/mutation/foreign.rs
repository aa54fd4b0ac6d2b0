//! The settings of cargo-mutants.

use crate::Engine;
use gbt_runner::{Error, IoContext, Result};
use serde::Deserialize;
use std::collections::BTreeMap;

/// The keys that ask for what gbt does anyway, or are about a copy of the workspace, which it does not make.
const NEEDLESS: &str =
    "build_timeout_multiplier cap_lints copy_target copy_vcs gitignore sharding skip_calls_defaults";

/// What gbt has in place of the keys that it cannot follow.
const REPLACED: [(&str, &str); 5] = [
    ("error_values", "gbt does not make functions return errors"),
    ("minimum_test_timeout", "the setting `mutate.timeout` gives each test its time"),
    ("output", "`--output DIR` writes the lists"),
    ("test_package", "`--package` chooses the packages whose tests run, and `--file` the mutants"),
    ("timeout_multiplier", "the settings `mutate.timeout` and `mutate.max-steps` limit a test"),
];

/// The file `.cargo/mutants.toml`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct CargoMutantsSettings {
    pub(super) examine_globs: Vec<String>,
    pub(super) exclude_globs: Vec<String>,
    pub(super) examine_re: Vec<String>,
    pub(super) exclude_re: Vec<String>,
    pub(super) skip_calls: Vec<String>,
    features: Vec<String>,
    all_features: bool,
    no_default_features: bool,
    profile: Option<String>,
    test_workspace: bool,
    test_tool: Option<String>,
    additional_cargo_args: Vec<String>,
    additional_cargo_test_args: Vec<String>,
    #[serde(flatten)]
    others: BTreeMap<String, toml::Value>,
}

impl CargoMutantsSettings {
    /// Where it is, from the workspace's folder.
    pub const FILE: &str = ".cargo/mutants.toml";

    /// Reads it, if the workspace has one. Each key that is not followed is named in a warning.
    pub fn load(engine: &Engine) -> Result<Self> {
        let path = engine.workspace.root.join(Self::FILE);
        if !path.exists() {
            return Ok(Self::default());
        }
        let settings: Self = toml::from_str(&std::fs::read_to_string(&path).context("read", &path)?)
            .map_err(|error| {
                Error::invalid(format!("{}: {error}Mend it, or pass --no-config.", Self::FILE))
            })?;
        for key in settings.others.keys().filter(|key| NEEDLESS.split(' ').all(|known| known != *key)) {
            let instead = REPLACED.iter().find(|(known, _)| known == key);
            let instead = instead.map_or("gbt does not know that key", |(_, instead)| instead);
            engine.events.warn(&format!("{}: `{key}` has no effect; {instead}", Self::FILE));
        }
        Ok(settings)
    }

    /// The arguments that it has `cargo test` run with.
    pub fn cargo_arguments(&self) -> Vec<String> {
        let switches = [
            ("--all-features", self.all_features),
            ("--no-default-features", self.no_default_features),
            ("--workspace", self.test_workspace),
            ("--tests", self.test_tool.as_deref() == Some("nextest")),
        ];
        (switches.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_owned()))
            .chain(self.features.iter().map(|feature| format!("--features={feature}")))
            .chain(self.profile.iter().map(|profile| format!("--profile={profile}")))
            .chain(self.additional_cargo_args.iter().chain(&self.additional_cargo_test_args).cloned())
            .collect()
    }
}
