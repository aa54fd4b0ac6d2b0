//! Collects the sites of a function, and names their mutants.

use super::facts::Locals;
use super::{FunctionSites, MutationSite, SiteShape, SwitchArm, SwitchHost, values};
use gbt_model::mutation::{Mutant, MutantId, Operator, Switch};
use gbt_model::{Hasher, Skipped};
use gbt_program::Program;
use gbt_syntax::{Function, SourceFile, block_range, mentions, range_of};
use proc_macro2::TokenStream;
use std::collections::HashMap;
use std::ops::Range;
use syn::visit::Visit;
use syn::{AttrStyle, Attribute, Block, Expr};

/// A mutant before it has a name.
pub(super) struct UnnamedMutant {
    pub operator: Operator,
    pub range: Range<usize>,
    pub replacement: String,
    pub description: String,
    /// See [`SwitchArm::code`].
    pub code: String,
}

/// What the code around an expression asks of it.
#[derive(Clone, Copy, Default)]
pub(super) struct OperandContext<'e> {
    /// The lowest precedence that needs no parentheses here.
    pub precedence: u8,
    /// What its value is used for, if the compiler checks a constant there.
    pub checked: Option<CheckedUse<'e>>,
    /// Whether a cast around a block gives it its type, which a switch would not pass on.
    pub cast: bool,
}

/// A use of a value that the compiler rejects if it is sure to panic.
#[derive(Clone, Copy)]
pub(super) enum CheckedUse<'e> {
    /// As an index into this.
    Index(&'e Expr),
    /// As the right operand of this operand and operator.
    Right(&'e Expr, &'static str),
}

/// What the code of a crate can use.
pub(super) struct Support {
    pub has_std: bool,
    /// Switches in a `const fn`.
    pub has_constants: bool,
}

pub(super) struct MutantFinder<'a> {
    pub program: &'a Program,
    pub file: &'a SourceFile,
    pub function: &'a Function,
    /// The pieces in its macros that have been walked, and those that can take no switch.
    pub pieces: Vec<FunctionSites>,
    pub skipped: Vec<Skipped>,
    pub locals: Locals,
    pub current: FunctionSites,
    /// Whether the function may hold any `unsafe`.
    pub has_unsafe: bool,
    pub in_closure: bool,
    /// How often each change has been seen in the file, to tell equal ones apart.
    seen: &'a mut HashMap<u64, u64>,
}

impl<'a> MutantFinder<'a> {
    /// The sites of `function`, which `file` holds, and those of its pieces. Also the pieces that are left out.
    pub fn run(
        program: &'a Program,
        (file, function): (&'a SourceFile, &'a Function),
        support: Support,
        seen: &'a mut HashMap<u64, u64>,
    ) -> (Vec<FunctionSites>, Vec<Skipped>) {
        let entry = if function.is_function() {
            entry(&function.body, &function.attrs)
        } else {
            function.range.start
        };
        let current = FunctionSites {
            key: function.key,
            name: function.name.clone(),
            range: function.range.clone(),
            marker: function.in_macro.then_some(function.key),
            host: SwitchHost::Function { entry },
            is_constant: function.may_be_constant() && support.has_constants,
            is_exported: function.is_exported,
            loops: Vec::new(),
            sites: Vec::new(),
        };
        let has_unsafe = function.signature.as_ref().is_none_or(|signature| mentions(signature, &["unsafe"]))
            || mentions(&function.body, &["unsafe"]);
        let (locals, pieces, skipped) = (Locals::of(&function.body), Vec::new(), Vec::new());
        let mut finder = Self {
            program,
            file,
            function,
            pieces,
            skipped,
            locals,
            current,
            has_unsafe,
            in_closure: false,
            seen,
        };
        if !function.is_function() {
            function.pieces.iter().for_each(|piece| finder.piece(None, piece));
            return (finder.pieces, finder.skipped);
        }
        finder.body(function, support.has_std);
        finder.visit_block(&function.body);
        finder.pieces.push(finder.current);
        (finder.pieces, finder.skipped)
    }

    fn body(&mut self, function: &Function, has_std: bool) {
        let Some(signature) = &function.signature else { return };
        let range = block_range(&function.body);
        let original = squeezed(self.text(range.clone()));
        let changes = values::for_function(signature, has_std).into_iter().filter_map(|value| {
            let replacement = if value == "()" { "{}".to_owned() } else { format!("{{ {value} }}") };
            (squeezed(&replacement) != original).then(|| UnnamedMutant {
                operator: Operator::FunctionBody,
                range: range.clone(),
                replacement,
                description: format!("replace the body with {value}"),
                code: value,
            })
        });
        self.add(range.clone(), SiteShape::Body, changes);
    }

    pub fn text(&self, range: Range<usize>) -> &'a str {
        self.file.source.slice(range)
    }

    /// Some text, short enough for a description.
    pub fn brief(&self, range: Range<usize>) -> String {
        const LONGEST: usize = 48;
        let text = self.file.source.one_line(range);
        match text.char_indices().nth(LONGEST) {
            Some((end, _)) => format!("{}…", text[..end].trim_end()),
            None => text,
        }
    }

    /// Adds a site whose arms are numbered in the order of `changes`.
    pub fn add(
        &mut self,
        range: Range<usize>,
        shape: SiteShape,
        changes: impl IntoIterator<Item = UnnamedMutant>,
    ) {
        self.add_arms(range, shape, (1..=Switch::MAX_ARM).zip(changes));
    }

    pub fn add_arms(
        &mut self,
        range: Range<usize>,
        shape: SiteShape,
        changes: impl IntoIterator<Item = (u8, UnnamedMutant)>,
    ) {
        let mut key = None;
        let mut choices = Vec::new();
        for (arm, change) in changes {
            let (family, hash) = self.name(&change);
            let site = *key.get_or_insert(hash >> 8 | 1 << 55);
            let span = self.file.source.span(change.range.clone());
            if self.file.excluded.iter().any(|excluded| excluded.contains(span.start)) {
                continue;
            }
            let mutant = Mutant {
                id: MutantId::from_hash(hash),
                function: self.current.name.clone(),
                function_key: self.current.key,
                file: self.file.context.file.clone(),
                span,
                operator: change.operator,
                replacement: self.kept_apart(change.range.start, change.replacement),
                description: change.description,
                switch: Switch { site, arm },
                accepted: None,
                noise: None,
            };
            choices.push(SwitchArm { mutant, family, code: change.code });
        }
        if let Some(key) = key.filter(|_| !choices.is_empty()) {
            self.current.sites.push(MutationSite { key, range, shape, in_closure: self.in_closure, choices });
        }
    }

    /// Hashes what the change is, and not where. The crate's name is left out, so that a file which two crates
    /// compile has one set of mutants. The first hash is that of all equal changes.
    fn name(&mut self, change: &UnnamedMutant) -> (u64, u64) {
        let function = self.current.name.split_once("::").map_or("", |(_, path)| path);
        let mut hasher = Hasher::new();
        hasher.text(&self.file.context.file).text(function).text(change.operator.name());
        if change.operator != Operator::FunctionBody {
            hasher.text(&squeezed(self.text(change.range.clone())));
        }
        hasher.text(&change.description);
        let family = hasher.finish();
        let earlier = self.seen.entry(family).or_default();
        *earlier += 1;
        (family, hasher.word(*earlier).finish())
    }

    /// `replacement`, with a space before it if it would run into a keyword, as in `if!done`.
    fn kept_apart(&self, start: usize, replacement: String) -> String {
        let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let runs_together = self.text(0..start).ends_with(is_word) && replacement.starts_with(is_word);
        if runs_together { format!(" {replacement}") } else { replacement }
    }
}

/// The offset in `block` after its brace and its inner attributes, which are among `attrs`.
pub(super) fn entry(block: &Block, attrs: &[Attribute]) -> usize {
    let inner = attrs.iter().filter(|attr| matches!(attr.style, AttrStyle::Inner(_)));
    // An inner doc comment runs to the end of its line, so what follows must start where the next token does.
    match inner.count() {
        0 => block_range(block).start + 1,
        _ => block.stmts.first().map_or(block_range(block).end - 1, |first| range_of(first).start),
    }
}

/// The same code on one line, unless a literal in it spans lines.
pub(super) fn single_line(code: &str) -> Option<String> {
    if !code.contains('\n') {
        return Some(code.to_owned());
    }
    Some(code.parse::<TokenStream>().ok()?.to_string()).filter(|printed| !printed.contains('\n'))
}

fn squeezed(code: &str) -> String {
    code.split_whitespace().collect()
}
