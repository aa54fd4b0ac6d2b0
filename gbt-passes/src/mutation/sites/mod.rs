//! Finding mutants: where each is, what its text is, and what kind of switch can hold it.
//!
//! `walk` knows where mutation is allowed. The other modules know the operators.

mod accept;
mod binary;
mod constant;
mod deletion;
mod facts;
mod finder;
mod skips;
#[cfg(test)]
mod tests;
mod values;
mod walk;

use finder::MutantFinder;
use gbt_model::mutation::Mutant;
use gbt_model::{FunctionKey, Skipped};
use gbt_syntax::{Role, Source, SourceFile};
use std::ops::Range;

/// The mutants of one file.
#[derive(Clone, Debug)]
pub struct FileSites {
    /// Its path relative to the workspace root.
    pub file: String,
    /// Its text.
    pub source: Source,
    /// Its functions that can hold switches.
    pub functions: Vec<FunctionSites>,
    /// Its functions that cannot, or were asked not to.
    pub skipped: Vec<Skipped>,
    /// What is wrong with its `// gbt: accept` comments.
    pub warnings: Vec<String>,
}

/// The mutants of one function.
#[derive(Clone, Debug)]
pub struct FunctionSites {
    /// Its key.
    pub key: FunctionKey,
    /// Its path.
    pub name: String,
    /// Its bytes.
    pub range: Range<usize>,
    /// Whether it is written inside a macro, so that it may never be compiled.
    pub in_macro: bool,
    /// The offset at which a first statement can be added to its body.
    pub entry: usize,
    /// The same for the body of each of its loops.
    pub loops: Vec<usize>,
    /// Its sites. Of two with one range, the outer comes first.
    pub sites: Vec<MutationSite>,
}

/// A place where one switch chooses between the original and some mutants.
#[derive(Clone, Debug)]
pub struct MutationSite {
    /// Its number at run time.
    pub key: u64,
    /// The bytes that the switch goes around.
    pub range: Range<usize>,
    /// What stands there.
    pub shape: SiteShape,
    /// Its mutants.
    pub choices: Vec<SwitchArm>,
}

/// A mutant, as one arm of a switch.
#[derive(Clone, Debug)]
pub struct SwitchArm {
    /// The mutant.
    pub mutant: Mutant,
    /// What the arm holds, on one line. Its meaning depends on the [`SiteShape`].
    pub code: String,
}

/// The kinds of site.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SiteShape {
    /// An arithmetic, bit or shift operator. The code of a choice is another operator.
    Arithmetic {
        /// The operator's bytes.
        operator: Range<usize>,
        /// The right operand, if it is a named constant.
        constant: Option<String>,
    },
    /// A comparison. The code of a choice is another operator.
    Comparison {
        /// The operator's bytes.
        operator: Range<usize>,
        /// Whether the right operand may write to the left one behind the borrow checker's back.
        aliased: bool,
    },
    /// `&&` or `||`.
    Lazy {
        /// The operator's bytes.
        operator: Range<usize>,
    },
    /// A compound assignment. The code of a choice is another operator.
    Assignment {
        /// The operator's bytes.
        operator: Range<usize>,
        /// The text of its two sides.
        sides: [String; 2],
        /// Whether both can be read once more without any effect.
        plain: bool,
    },
    /// `-` or `!`, which is the first byte of the site.
    Unary,
    /// An expression, and as the code of each choice, another one.
    Alternatives {
        /// Whether each has another value than the original.
        distinct: bool,
        /// Statements to put around a copy of a choice, in code that never runs, so that the compiler's lints
        /// see whether it is sure to panic: as a divisor, an index or the amount of a shift, for example.
        checked_in: Option<[String; 2]>,
    },
    /// A condition or guard. Arm 1 forces it true, and arm 2 false.
    Condition {
        /// Whether its text can neither panic nor change anything.
        pure: bool,
    },
    /// A statement that may be deleted.
    Statement,
    /// A match arm that may be deleted.
    Arm {
        /// The offset at which a guard can be added.
        guard: usize,
    },
    /// The function's body. The code of a choice is a value to return.
    Body,
}

/// Finds the mutants of a crate, given all of its files with the root first.
pub fn find(files: &[SourceFile], annotated_only: bool) -> Vec<FileSites> {
    let skips = skips::Skips::find(files);
    let has_std = files.first().is_some_and(|root| !gbt_syntax::has_attribute(&root.ast.attrs, &["no_std"]));
    let in_file = |file: &SourceFile| {
        let mut finder = MutantFinder::new(file, has_std);
        let (mut functions, mut skipped) = (Vec::new(), Vec::new());
        let product = file.functions.iter().filter(|function| function.role == Role::Product);
        for function in product.filter(|function| function.annotated || !annotated_only) {
            match function.skip.clone().or_else(|| skips.reason(file, function)) {
                Some(reason) => skipped.push(file.skipped(function, reason)),
                None => functions.push(finder.function(function)),
            }
        }
        if !annotated_only {
            skipped.extend(file.unparsed.iter().cloned());
        }
        let warnings = accept::apply(file, &mut functions);
        FileSites {
            file: file.context.file.clone(),
            source: file.source.clone(),
            functions,
            skipped,
            warnings,
        }
    };
    files.iter().map(in_file).collect()
}

impl FileSites {
    /// Its mutants.
    pub fn mutants(&self) -> impl Iterator<Item = &Mutant> {
        self.functions
            .iter()
            .flat_map(|function| &function.sites)
            .flat_map(|site| &site.choices)
            .map(|choice| &choice.mutant)
    }

    /// Keeps only the mutants that are `wanted`. Their switches stay the same.
    pub fn retain(&mut self, mut wanted: impl FnMut(&Mutant) -> bool) {
        for function in &mut self.functions {
            function.sites.iter_mut().for_each(|site| site.choices.retain(|choice| wanted(&choice.mutant)));
            function.sites.retain(|site| !site.choices.is_empty());
        }
    }
}
