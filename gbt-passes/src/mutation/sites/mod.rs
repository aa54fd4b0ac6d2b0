//! Finding mutants: where each is, what its text is, and what kind of switch can hold it.
//!
//! `walk` knows where mutation is allowed. The other modules know the operators.

mod accept;
mod alternatives;
mod binary;
mod constant;
mod deletion;
mod facts;
mod finder;
mod macros;
mod skips;
#[cfg(test)]
mod tests;
mod values;
mod walk;

use finder::{MutantFinder, Support};
use gbt_model::mutation::Mutant;
use gbt_model::{FunctionKey, SkipReason, Skipped};
use gbt_program::Program;
use gbt_syntax::{CodeKind, MatchForm, PatternText, Role, SourceFile};
use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

/// The mutants of one file.
pub struct FileSites {
    /// Its functions that can hold switches, and their pieces in macros, outer before inner.
    pub functions: Vec<FunctionSites>,
    /// Its functions that cannot, or were asked not to.
    pub skipped: Vec<Skipped>,
    /// What is wrong with its `// gbt: accept` comments.
    pub warnings: Vec<String>,
}

/// The mutants of one function, or of one piece of code in a macro or an initialiser.
pub struct FunctionSites {
    pub key: FunctionKey,
    pub name: String,
    pub range: Range<usize>,
    /// If it may never be compiled, the key by which the compiler's output says that it was.
    pub marker: Option<FunctionKey>,
    pub host: SwitchHost,
    /// Whether its switches must be such as the compiler can run.
    pub is_constant: bool,
    /// Whether it lies in an exported macro, where no switch goes.
    pub is_exported: bool,
    /// The offset at which a first statement can be added to the body of each of its loops, and whether that is in a closure.
    pub loops: Vec<(usize, bool)>,
    /// Its sites. Of two with one range, the outer comes first.
    pub sites: Vec<MutationSite>,
}

/// What kind of code some switches are in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SwitchHost {
    /// A function, with the offset at which a first statement can be added to its body.
    Function { entry: usize },
    /// A piece. It `may_be_ignored` by its macro only because it has switches.
    Piece { in_template: bool, may_be_ignored: bool },
}

/// A place where one switch chooses between the original and some mutants.
pub struct MutationSite {
    /// Its number at run time.
    pub key: u64,
    /// The bytes that the switch goes around.
    pub range: Range<usize>,
    pub shape: SiteShape,
    /// Whether it is in a closure or an async block, which must not capture a variable of gbt's.
    pub in_closure: bool,
    pub choices: Vec<SwitchArm>,
}

/// A mutant, as one arm of a switch.
pub struct SwitchArm {
    pub mutant: Mutant,
    /// The same for mutants whose ids differ only by their order.
    family: u64,
    /// What the arm holds, on one line. Its meaning depends on the [`SiteShape`].
    pub code: String,
}

/// The kinds of site. An `operator` is the bytes of one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SiteShape {
    /// An arithmetic, bit or shift operator. The code of a choice is another operator. `constant` is the right
    /// operand, if that is a named constant.
    Arithmetic { operator: Range<usize>, constant: Option<String> },
    /// A comparison. The code of a choice is another operator. It is `aliased` if the right operand may write to
    /// the left one behind the borrow checker's back.
    Comparison { operator: Range<usize>, aliased: bool },
    /// `&&` or `||`.
    Lazy { operator: Range<usize> },
    /// A compound assignment, with the text of its `sides`. The code of a choice is another operator. It is `plain`
    /// if both sides can be read once more without any effect.
    Assignment { operator: Range<usize>, sides: [String; 2], plain: bool },
    /// `-` or `!`, which is the first byte of the site.
    Unary,
    /// An expression, and as the code of each choice, another one. They are `distinct` if each has another value
    /// than the original. `checked_in` has statements to put around a copy of a choice, in code that never runs, so
    /// that the compiler's lints see whether it is sure to panic: as a divisor or an index, for example.
    Alternatives { distinct: bool, checked_in: Option<[String; 2]> },
    /// A condition or guard. Arm 1 forces it true, and arm 2 false. It is `pure` if its text can neither panic
    /// nor change anything.
    Condition { pure: bool },
    /// A statement that may be deleted.
    Statement,
    /// A match arm that may be deleted, with the offset at which a `guard` can be added.
    Arm { guard: usize },
    /// The function's body. The code of a choice is a value to return.
    Body,
    /// A pattern with alternatives. The code of a choice is an index into its `narrowed` forms.
    Pattern(PatternSwitch),
}

/// What it takes to drop alternatives from a pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PatternSwitch {
    pub form: MatchForm,
    /// The bytes of its guard, if it has one.
    pub guard: Option<Range<usize>>,
    /// For each alternative, the number of its or-pattern, and the whole pattern with that one alone.
    pub narrowed: Vec<(u32, PatternText)>,
}

/// Finds the mutants of each file of a crate. Switches can stand in a `const fn` if it `has_constants`.
pub fn find(program: &Program, annotated_only: bool, has_constants: bool) -> Vec<FileSites> {
    let files = &program.files;
    let skips = skips::Skips::find(files);
    let has_std = files.first().is_some_and(|root| !gbt_syntax::has_attribute(&root.ast.attrs, &["no_std"]));
    let in_file = |file: &SourceFile| {
        let (mut functions, mut skipped, mut seen) = (Vec::new(), Vec::new(), HashMap::new());
        let product = file.functions.iter().filter(|function| function.role == Role::Product);
        for function in product.filter(|function| function.annotated || !annotated_only) {
            let is_barred = function.kind == CodeKind::ConstFunction && !has_constants;
            match function
                .skip
                .clone()
                .or_else(|| skips.reason(file, function))
                .or(is_barred.then_some(SkipReason::ConstFn))
            {
                Some(_) if !function.is_function() && function.pieces.is_empty() => {}
                Some(reason) => skipped.push(file.skipped(function, reason)),
                None => {
                    let (found, closed) = MutantFinder::run(
                        program,
                        (file, function),
                        Support { has_std, has_constants },
                        &mut seen,
                    );
                    functions.extend(found);
                    skipped.extend(closed);
                }
            }
        }
        functions.sort_by_key(|found| (found.range.start, Reverse(found.range.end)));
        let warnings = accept::apply(file, &mut functions);
        FileSites { functions, skipped, warnings }
    };
    files.iter().map(in_file).collect()
}

impl FunctionSites {
    /// Whether anything is added to its text. A function counts its steps even if it has no switch.
    pub fn is_edited(&self) -> bool {
        !self.is_exported && (!self.sites.is_empty() || matches!(self.host, SwitchHost::Function { .. }))
    }

    pub fn mutants(&self) -> impl Iterator<Item = &Mutant> {
        self.sites.iter().flat_map(|site| &site.choices).map(|choice| &choice.mutant)
    }
}

impl FileSites {
    pub fn mutants(&self) -> impl Iterator<Item = &Mutant> {
        self.functions.iter().flat_map(FunctionSites::mutants)
    }

    /// Keeps only the mutants that are `wanted`. Their switches stay the same.
    pub fn retain(&mut self, mut wanted: impl FnMut(&Mutant) -> bool) {
        for function in &mut self.functions {
            function.sites.iter_mut().for_each(|site| site.choices.retain(|choice| wanted(&choice.mutant)));
            function.sites.retain(|site| !site.choices.is_empty());
        }
    }
}
