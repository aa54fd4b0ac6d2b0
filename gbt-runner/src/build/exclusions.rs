//! The files that settings leave out.

use crate::{Error, Result};
use globset::{GlobBuilder, GlobSet};
use serde::{Deserialize, Serialize};

/// Globs over paths relative to the workspace root. `*` stays within a folder and `**` crosses folders. A
/// glob that matches a folder matches everything in it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Exclusions {
    globs: Vec<String>,
    set: GlobSet,
}

impl Exclusions {
    /// Whether `file`, relative to the workspace root, is left out.
    pub fn contains(&self, file: &str) -> bool {
        camino::Utf8Path::new(file)
            .ancestors()
            .any(|path| !path.as_str().is_empty() && self.set.is_match(path))
    }
}

impl TryFrom<Vec<String>> for Exclusions {
    type Error = Error;

    fn try_from(globs: Vec<String>) -> Result<Self> {
        let invalid = |error: globset::Error| Error::Invalid(error.to_string());
        let mut set = GlobSet::builder();
        for glob in &globs {
            set.add(
                GlobBuilder::new(glob.trim_end_matches('/'))
                    .literal_separator(true)
                    .build()
                    .map_err(invalid)?,
            );
        }
        Ok(Self { set: set.build().map_err(invalid)?, globs })
    }
}

impl From<Exclusions> for Vec<String> {
    fn from(exclusions: Exclusions) -> Self {
        exclusions.globs
    }
}
