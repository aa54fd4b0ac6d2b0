//! Settings: `[workspace.metadata.gbt]` and `[package.metadata.gbt]`.

use camino::{Utf8Path, Utf8PathBuf};
use gbt_analysis::gate::Percent;
use gbt_model::Criterion;
use gbt_model::mutation::Operator;
use gbt_model::noise::NoiseRule;
use gbt_runner::{Error, Exclusions, Result, Workspace};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::num::{NonZeroU8, NonZeroU16, NonZeroU32, NonZeroU64};
use std::time::Duration;

/// The newest format of settings that this release understands.
const FORMAT: u64 = 1;

/// Any longer time means "no limit", and is cut to this, which can be multiplied and added to the clock.
pub const LONGEST_TIME: Duration = Duration::from_secs(1_000_000_000);

/// All settings. A table within them should deny unknown fields too: that is what gives "did you mean".
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct Settings {
    /// The format that the settings were written for.
    format: Option<u64>,
    /// Globs of files to leave out, relative to the manifest that holds them.
    exclude: Vec<String>,
    /// Paths that mutants and made-up calls may write to, relative to the manifest that holds them.
    pub allow_write: Vec<Utf8PathBuf>,
    /// Whether `test` always records states.
    pub states: bool,
    /// The seconds after which `test` ends a test and counts it as failed.
    test_timeout: Option<NonZeroU64>,
    /// Whether blocks that hold only `unreachable!()` count.
    pub count_unreachable: bool,
    /// Whether the error side of `write!(…)?` in formatting impls is left out.
    pub exclude_format_errors: bool,
    /// The least total coverage, by criterion.
    pub fail_under: BTreeMap<Criterion, Percent>,
    /// The least coverage of each file, by criterion.
    pub fail_under_file: BTreeMap<Criterion, Percent>,
    /// How often a test that fails is run again.
    pub retries: u8,
    /// Whether the members are compiled with `--cfg coverage`. Unless it is given, code that asks is named in a warning.
    pub cfg_coverage: Option<bool>,
    /// Whether each rule is on, as it is unless it is named.
    pub noise: BTreeMap<NoiseRule, bool>,
    pub mutate: MutateSettings,
    pub properties: PropertiesSettings,
}

/// The table `mutate`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct MutateSettings {
    /// Added to `--exclude-re`.
    pub exclude_re: Vec<String>,
    /// The functions, methods and macros whose calls get no mutants.
    pub skip_calls: Vec<String>,
    /// The operators that make no mutants.
    pub skip_operators: Vec<Operator>,
    /// The default of `--fail-under`.
    pub fail_under: Option<Percent>,
    /// The default of `--timeout`.
    timeout: Option<NonZeroU64>,
    /// The default of `--max-steps`.
    pub max_steps: Option<NonZeroU64>,
}

/// The table `properties`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct PropertiesSettings {
    /// The default of `--bound`.
    pub bound: Option<NonZeroU8>,
    /// The default of `--timeout`, in seconds.
    pub timeout: Option<NonZeroU32>,
    /// The default of `--max-states`.
    pub max_states: Option<NonZeroU16>,
}

fn whole_seconds(seconds: NonZeroU64) -> Duration {
    Duration::from_secs(seconds.get()).min(LONGEST_TIME)
}

impl Settings {
    /// The time after which a test is ended, and counts as failed.
    pub(crate) fn test_timeout(&self) -> Option<Duration> {
        self.test_timeout.map(whole_seconds)
    }

    /// The same under a mutant.
    pub(crate) fn mutant_timeout(&self) -> Option<Duration> {
        self.mutate.timeout.map(whole_seconds)
    }

    /// The workspace's settings, overridden by those of the package that Cargo selects by default, if that is
    /// only one. Every member's `exclude` and `allow-write` count, and every member's table is checked.
    pub(crate) fn of(workspace: &Workspace) -> Result<(Self, Exclusions)> {
        let root_manifest = workspace.root.join("Cargo.toml");
        let Self { exclude: mut globs, allow_write, .. } =
            Self::checked(&workspace.settings, &root_manifest, "workspace")?;
        let mut allow_write: Vec<_> = allow_write.iter().map(|path| workspace.root.join(path)).collect();
        let mut merged = workspace.settings.clone();
        let only_default = workspace.packages.iter().filter(|package| package.is_default).count() == 1;
        for package in &workspace.packages {
            let own = Self::checked(&package.settings, &package.manifest, "package")?;
            let folder = globset::escape(&workspace.relative(package.folder()));
            globs.extend(
                own.exclude.iter().map(|glob| format!("{folder}/{glob}").trim_start_matches('/').to_owned()),
            );
            allow_write.extend(own.allow_write.iter().map(|path| package.folder().join(path)));
            if package.is_default && only_default {
                overlay(&mut merged, &package.settings);
            }
        }
        Ok((Self { allow_write, ..Self::checked(&merged, &root_manifest, "workspace")? }, globs.try_into()?))
    }

    fn checked(table: &Value, manifest: &Utf8Path, scope: &str) -> Result<Self> {
        let table_name = format!("{scope}.metadata.gbt");
        Self::parse(table).map_err(|message| Error::Setting {
            manifest: manifest.into(),
            table: table_name,
            message,
        })
    }

    fn parse(table: &Value) -> Result<Self, String> {
        let table = match table {
            Value::Null => return Ok(Self::default()),
            Value::Object(table) => table,
            _ => return Err("it must be a table".into()),
        };
        if let Some(format) = table.get("format").and_then(Value::as_u64).filter(|format| *format > FORMAT) {
            return Err(format!(
                "the settings are in format {format}, and this gbt knows {FORMAT}; update gbt"
            ));
        }
        let mut settings = Self::deserialize(table).map_err(|error| explain(table, &error.to_string()))?;
        settings.exclude.iter_mut().for_each(|glob| *glob = glob.trim_start_matches("./").to_owned());
        Exclusions::try_from(settings.exclude.clone()).map_err(|error| format!("`exclude`: {error}"))?;
        Ok(settings)
    }
}

fn overlay(base: &mut Value, over: &Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            over.iter().for_each(|(key, value)| overlay(base.entry(key).or_insert(Value::Null), value));
        }
        (_, Value::Null) => {}
        (base, over) => base.clone_from(over),
    }
}

/// serde's `message` about `table`, with the key at fault and the likeliest remedy.
fn explain(table: &Map<String, Value>, message: &str) -> String {
    let fails_alone = |(key, value): &(&String, &Value)| {
        let alone = Map::from_iter([((*key).clone(), (*value).clone())]);
        Settings::deserialize(&alone).is_err_and(|error| error.to_string() == message)
    };
    let key = table.iter().find(fails_alone).map_or("", |(key, _)| key);
    // The names in "unknown field `a`, expected one of `b`, `c`" stand between backquotes.
    let mut quoted = message.split('`').skip(1).step_by(2);
    let Some(unknown) = quoted.next().filter(|_| message.starts_with("unknown field")) else {
        return format!("`{key}`: {message}");
    };
    let known: Vec<&str> = quoted.collect();
    let place = if key == unknown { String::new() } else { format!(" in `{key}`") };
    match closest(unknown, known.iter().copied()) {
        Some(meant) => format!("unknown setting `{unknown}`{place}; did you mean `{meant}`?"),
        None => format!("unknown setting `{unknown}`{place}; the settings are `{}`", known.join("`, `")),
    }
}

/// The one of `known` that `word` is most likely a slip for, if any is close.
pub(crate) fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = known.into_iter().map(|name| (strsim::jaro_winkler(&word.to_lowercase(), name), name));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn complaint(table: Value) -> String {
        Settings::parse(&table).unwrap_err()
    }

    #[test]
    fn a_misspelt_key_gets_a_suggestion() {
        assert_eq!(complaint(json!({"exlude": []})), "unknown setting `exlude`; did you mean `exclude`?");
        assert!(complaint(json!({"test_timeout": 1})).ends_with("did you mean `test-timeout`?"));
        assert!(complaint(json!({"zzz": 1})).contains("the settings are `format`, `exclude`"));
    }

    #[test]
    fn a_wrong_value_is_named_by_its_key() {
        assert!(complaint(json!({"exclude": [], "states": "yes"})).starts_with("`states`: invalid type"));
        assert!(complaint(json!({"exclude": ["src/[a"]})).starts_with("`exclude`: error parsing glob"));
    }

    #[test]
    fn a_newer_format_is_blamed_before_its_new_keys() {
        assert!(complaint(json!({"format": 2, "future": 1})).contains("update gbt"));
    }
}
