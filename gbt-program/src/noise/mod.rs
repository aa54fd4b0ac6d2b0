//! Finding the code that is seldom worth a test.
//!
//! `sinks` knows such code where it stands: a call of `debug!`, the argument of `with_capacity`. `spread` then adds the branches and
//! the variables that serve nothing else. A rule sees one file and no types, so it holds back wherever the text leaves a doubt.

mod facts;
mod impls;
mod purity;
mod sinks;
mod spread;

use facts::FileFacts;
use gbt_model::noise::{FileNoise, NoiseReach, NoiseRule, NoisyPlace};
use gbt_syntax::{SourceFile, block_range};
use std::ops::Range;
use syn::{Block, Signature};

/// The places of `file` that one of `rules` applies to.
pub fn noise_in(file: &SourceFile, rules: &[NoiseRule]) -> FileNoise {
    let facts = FileFacts::of(file);
    let mut found = Places { rules, all: Vec::new() };
    impls::find(&facts, &mut found);
    for function in file.functions.iter().filter(|function| function.is_function()) {
        let mut own = Places { rules, all: Vec::new() };
        let code = FunctionCode { file, signature: function.signature.as_ref(), body: &function.body };
        sinks::find(&facts, code, &mut own);
        spread::apply(code, &mut own);
        // One that does nothing else need not be called.
        own.within(&block_range(code.body)).inspect(|rule| own.add(function.range.clone(), *rule));
        found.all.extend(own.all);
    }
    let place = |(range, rule, reach)| NoisyPlace { span: file.source.span(range), rule, reach };
    FileNoise(found.all.into_iter().map(place).collect())
}

#[derive(Clone, Copy)]
struct FunctionCode<'a> {
    file: &'a SourceFile,
    signature: Option<&'a Signature>,
    body: &'a Block,
}

/// What has been found, by its bytes.
struct Places<'a> {
    /// The rules that are on.
    rules: &'a [NoiseRule],
    all: Vec<(Range<usize>, NoiseRule, NoiseReach)>,
}

impl Places<'_> {
    fn add(&mut self, range: Range<usize>, rule: NoiseRule) {
        self.add_for(NoiseReach::Within, range, rule);
    }

    fn add_for(&mut self, reach: NoiseReach, range: Range<usize>, rule: NoiseRule) {
        let is_known = self.within(&range).is_some() || self.all.contains(&(range.clone(), rule, reach));
        if self.rules.contains(&rule) && !is_known {
            self.all.push((range, rule, reach));
        }
    }

    /// The rule of the place that holds `range`.
    fn within(&self, range: &Range<usize>) -> Option<NoiseRule> {
        let holds = |(outer, _, reach): &&(Range<usize>, _, _)| {
            *reach == NoiseReach::Within && outer.start <= range.start && range.end <= outer.end
        };
        self.all.iter().find(holds).map(|(_, rule, _)| *rule)
    }
}

/// Whether `name` is one of the `words`, which spaces part.
fn is_among(name: &impl ToString, words: &str) -> bool {
    let name = name.to_string();
    words.split(' ').any(|word| word == name)
}
