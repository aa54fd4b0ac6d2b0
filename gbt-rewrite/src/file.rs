//! The text back end: probes for a whole file, as the command line compiles it.

use crate::captures::spared;
use crate::probes::{Backend, add_probes};
use crate::{Edits, descriptions};
use gbt_model::description::Kind;
use gbt_model::{FunctionKey, SiteMap, SkipReason};
use gbt_syntax::{Function, Plan, Recorded, Role, Source, SourceFile};
use std::collections::BTreeMap;
use std::ops::Range;

/// What to measure in a file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Record states in every function, and not only where `#[gbt::instrument]` asks for them.
    pub states: bool,
    /// Record def-use pairs.
    pub data_flow: bool,
    /// Measure only what has `#[gbt::instrument]`.
    pub annotated_only: bool,
    /// Functions to leave out, each with the reason.
    pub leave_out: BTreeMap<FunctionKey, SkipReason>,
}

/// A file with probes.
#[derive(Default)]
pub struct InstrumentedFile {
    /// The changes to its text.
    pub edits: Edits,
    /// Its functions, and those left out. Properties are found in the compiler's output instead.
    pub sites: SiteMap,
    /// The functions inside macros. One counts only if the compiler's output describes its expansion.
    pub in_macros: Vec<FunctionKey>,
}

/// Adds probes to the functions of `file`.
pub fn instrument_file(file: &SourceFile, options: &Options) -> InstrumentedFile {
    let mut done = InstrumentedFile::default();
    let file_hash = Some(file.source.hash());
    let is_wanted = |it: &&Function| it.role == Role::Product && (it.annotated || !options.annotated_only);
    for function in file.functions.iter().filter(is_wanted) {
        if let Some(reason) = function.skip.as_ref().or(options.leave_out.get(&function.key)) {
            done.sites.skipped.push(file.skipped(function, reason.clone()));
            continue;
        }
        let states = (options.states || function.annotated) && !function.coverage_only;
        let recorded = Recorded { states, data_flow: options.data_flow };
        let mut plan = match states {
            true => Plan::sparing(file, function, recorded, &spared(file, function, function, None)),
            false => Plan::of(file, function, recorded),
        };
        let mut prelude = "extern crate __gbt; ".to_owned();
        if function.in_macro {
            prelude += &descriptions::describe("__gbt", Kind::Expansion, &function.key.0.to_le_bytes(), &[]);
            done.in_macros.push(function.key);
        }
        add_probes(&plan, &prelude, &file.source, &mut done.edits);
        plan.map.file_hash = file_hash;
        done.sites.functions.push(plan.map);
    }
    if !options.annotated_only {
        done.sites.skipped.extend(file.unparsed.iter().cloned());
    }
    done
}

impl Backend for Source {
    fn copy(&self, range: Range<usize>) -> String {
        // Printing the tokens drops any comment, which on one line would swallow what follows.
        let text = self.slice(range);
        text.parse::<proc_macro2::TokenStream>()
            .map_or_else(|_| text.to_owned(), |it| it.to_string())
            .replace('\n', "\\n")
    }

    fn show(&self, range: Range<usize>) -> String {
        self.one_line(range)
    }
}
