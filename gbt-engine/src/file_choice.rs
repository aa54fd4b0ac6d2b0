//! Choosing files by globs.

use gbt_runner::{Exclusions, Result};

/// Some files of the workspace. By default, all.
#[derive(Clone, Debug, Default)]
pub struct FileChoice {
    only: Option<Exclusions>,
    except: Exclusions,
}

impl FileChoice {
    /// Those that match one of `only`, if there are any, and none of `except`. A glob without `/` matches a name in any folder.
    pub fn new(only: &[String], except: &[String]) -> Result<Self> {
        let anywhere = |glob: &String| match glob.contains('/') {
            true => glob.trim_start_matches("./").to_owned(),
            false => format!("**/{glob}"),
        };
        let compiled = |globs: &[String]| Exclusions::try_from(Vec::from_iter(globs.iter().map(anywhere)));
        Ok(Self { only: Some(compiled(only)?).filter(|_| !only.is_empty()), except: compiled(except)? })
    }

    pub(crate) fn contains(&self, file: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(file)) && !self.except.contains(file)
    }
}
