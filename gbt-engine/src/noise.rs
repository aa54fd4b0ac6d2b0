//! The noise in the workspace's files, under its settings.

use crate::Engine;
use gbt_model::mutation::Mutant;
use gbt_model::noise::{FileNoise, NoiseRule};
use gbt_syntax::{Cfg, FileContext, SourceFile};
use std::collections::BTreeMap;

/// What `read` makes of the `text` of one file, whatever its `cfg`. One that does not parse has no mutants and no gaps.
pub(crate) fn reading<T: Default + Send>(text: &str, read: impl FnOnce(&SourceFile) -> T + Send) -> T {
    gbt_syntax::with_stack(|| {
        let file = SourceFile::parse(text, &FileContext::new("", "crate", Cfg::unknown()));
        file.map(|file| read(&file)).unwrap_or_default()
    })
}

impl Engine {
    /// The noise in a file that has this `text`.
    pub fn noise_in(&self, text: &str) -> FileNoise {
        let rules = Vec::from_iter(
            NoiseRule::ALL.into_iter().filter(|rule| self.settings.noise.get(rule) != Some(&false)),
        );
        if rules.is_empty() {
            FileNoise::default()
        } else {
            reading(text, |file| gbt_program::noise_in(file, &rules))
        }
    }

    /// Gives each of `mutants` its rule, if it is noise. `sources` has the text of their files.
    pub(crate) fn mark_noise<'a>(
        &self,
        mutants: impl Iterator<Item = &'a mut Mutant>,
        sources: &BTreeMap<String, String>,
    ) {
        let mut files = BTreeMap::new();
        for mutant in mutants {
            let Some((file, text)) = sources.get_key_value(&mutant.file) else { continue };
            mutant.noise = files.entry(file).or_insert_with(|| self.noise_in(text)).of_mutant(mutant.span);
        }
    }
}
