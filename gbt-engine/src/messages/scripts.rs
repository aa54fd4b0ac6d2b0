//! The files of scripts, and their ties to the source.

use camino::{Utf8Path, Utf8PathBuf};
use gbt_analysis::messages::{Anchor, Relocation, Script};
use gbt_model::messages::{Place, SchedulePlan};
use gbt_runner::{IoContext, Result};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};

/// The anchor of the line at `place`, in the workspace at `root`.
pub fn anchor(root: &Utf8Path, place: &Place) -> Option<Anchor> {
    Anchor::of(&fs::read_to_string(root.join(&place.file)).ok()?, place.line)
}

/// Moves the places of `script` to where their lines are now. Gives those whose lines are gone, and drops their steps.
pub fn relocate(root: &Utf8Path, script: &mut Script) -> Vec<(Place, String)> {
    let (mut moved, mut lost) = (BTreeMap::new(), Vec::new());
    let used = Anchor::places(&script.plan);
    for (place, anchor) in script.lines.iter().filter(|(place, _)| used.contains(place)) {
        match anchor.find(&fs::read_to_string(root.join(&place.file)).unwrap_or_default()) {
            Relocation::Found(line) => _ = moved.insert(place.clone(), line),
            Relocation::Lost => lost.push((place.clone(), anchor.code.clone())),
        }
    }
    script.plan.steps.retain(|step| {
        let places = Anchor::places(&SchedulePlan { steps: vec![step.clone()], ..SchedulePlan::default() });
        !lost.iter().any(|(place, _)| places.contains(place))
    });
    Anchor::relocate(&mut script.plan, &moved);
    lost
}

/// Writes `text` to a file in `folder` that is named for `test`. No other script is overwritten, since someone
/// may have edited it; one with the same text is used again.
pub fn save(folder: &Utf8Path, test: &str, text: &str) -> Result<Utf8PathBuf> {
    fs::create_dir_all(folder).context("create", folder)?;
    let words = test
        .rsplit("::")
        .next()
        .unwrap_or(test)
        .split(|letter: char| !(letter.is_alphanumeric() || letter == '_'));
    let stem: String =
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").chars().take(60).collect();
    let mut number = 0;
    loop {
        number += 1;
        let path = folder.join(format!("{stem}-{number}.toml"));
        match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                if fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
                    return Ok(path);
                }
            }
            file => {
                file.and_then(|mut file| file.write_all(text.as_bytes())).context("write", &path)?;
                return Ok(path);
            }
        }
    }
}
