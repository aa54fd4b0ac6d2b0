//! The solver's results in the store. They last until the code changes; new tests do not end them.

use crate::context::Context;
use crate::error::Result;
use gbt_analysis::properties::Feasible;
use gbt_model::{ContentHash, PropertyKey};
use gbt_runner::store::{Format, Stored};
use gbt_runner::{Build, CrateSites, Events, TargetKind};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The results of each run of the command that still has any.
#[derive(Default, Serialize, Deserialize)]
struct Solutions(Vec<Solution>);

#[derive(Serialize, Deserialize)]
struct Solution {
    /// The files that the solver may have read.
    files: Vec<FileVersion>,
    properties: BTreeMap<PropertyKey, Feasible>,
}

#[derive(Serialize, Deserialize)]
struct FileVersion {
    path: String,
    bytes: ContentHash,
    /// The hash of its code, without tests, comments and layout.
    code: ContentHash,
}

impl Stored for Solutions {
    const FORMAT: Format = Format { kind: "properties", version: 1 };
}

fn read(context: &Context, path: &str) -> String {
    std::fs::read_to_string(context.workspace.root.join(path)).unwrap_or_default()
}

fn code_hash(text: &str) -> ContentHash {
    gbt_syntax::with_stack(|| gbt_symbolic::code_hash(text))
}

pub fn save(
    context: &Context,
    build: &Build<CrateSites>,
    properties: &BTreeMap<PropertyKey, Feasible>,
) -> Result<()> {
    let all =
        build.units.iter().flat_map(|unit| unit.inputs.iter().map(move |path| (path, unit.target.kind)));
    let mut files = BTreeMap::new();
    for (path, kind) in all.filter(|(path, _)| path.ends_with(".rs")) {
        let text = read(context, path);
        if (kind != TargetKind::Test || text.contains("property!")) && !files.contains_key(path) {
            files.insert(
                path,
                FileVersion { path: path.clone(), bytes: ContentHash::of(&text), code: code_hash(&text) },
            );
        }
    }
    let _lock = context.store.lock(&context.ui)?;
    let Solutions(mut solutions) = context.store.read_or_warn(&context.ui).unwrap_or_default();
    solutions.retain_mut(|earlier| {
        earlier.properties.retain(|key, _| !properties.contains_key(key));
        !earlier.properties.is_empty() && earlier.changed_file(context).is_none()
    });
    solutions.push(Solution { files: files.into_values().collect(), properties: properties.clone() });
    Ok(context.store.write(&Solutions(solutions))?)
}

/// What the solver knows about the code as it is now.
pub fn load(context: &Context) -> BTreeMap<PropertyKey, Feasible> {
    let Solutions(solutions) = context.store.read_or_warn(&context.ui).unwrap_or_default();
    let mut current = BTreeMap::new();
    for solution in solutions.into_iter().filter(|it| !it.properties.is_empty()) {
        match solution.changed_file(context) {
            Some(path) => context.ui.warn(&format!("{path} changed since `cargo gbt properties` ran, so feasibility is assumed until it runs again")),
            None => current.extend(solution.properties),
        }
    }
    current
}

impl Solution {
    fn changed_file(&self, context: &Context) -> Option<&str> {
        let has_changed = |file: &&FileVersion| {
            let text = read(context, &file.path);
            ContentHash::of(&text) != file.bytes && code_hash(&text) != file.code
        };
        self.files.iter().find(has_changed).map(|file| file.path.as_str())
    }
}
