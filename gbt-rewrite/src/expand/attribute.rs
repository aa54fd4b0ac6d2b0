//! `#[gbt::instrument]` and `#[gbt::skip]`.

use super::body::MeasuredBody;
use super::input::{MacroInput, Printed, copy};
use super::output::Expansion;
use super::surroundings::{CallingFile, FileOutline, name_in_module};
use super::{Misuse, RUNTIME};
use crate::ProbeWriter;
use crate::descriptions::describe;
use crate::types::add_derive;
use gbt_model::description::Kind;
use gbt_model::wire::Wire;
use gbt_model::{FunctionKey, Hasher, SkipReason};
use gbt_syntax::{
    Cfg, CodeKind, CoveragePlan, FileContext, Function, Recorded, Role, SourceFile, TypeSite, called_name,
    is_known_to_quote, is_well_known, range_of, with_stack,
};
use proc_macro::TokenStream;
use proc_macro2::{Delimiter, TokenTree};
use syn::Item;
use syn::visit::Visit;

const REWRITTEN: &str = "another attribute rewrote it; put `#[gbt::instrument]` above that one";

/// What the attribute changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExpansionScope {
    /// Functions and types.
    All,
    /// Types alone, which other code may need to be a `State`.
    Types,
}

/// Expands `#[gbt::instrument]`. On a mistake, the item stays as it is beside the one error.
pub fn instrument(arguments: TokenStream, item: TokenStream, scope: ExpansionScope) -> TokenStream {
    let (given, words) = MacroInput::print(arguments);
    let coverage_only = match words.source.text().trim_end_matches([',', ' ']) {
        "" => false,
        "coverage" => true,
        text => {
            let advice = "the only argument of `#[gbt::instrument]` is `coverage`, which records counters and no states";
            return TokenStream::from_iter([Misuse(0..text.len(), advice.to_owned()).tokens(&given), item]);
        }
    };
    let (input, printed) = MacroInput::print(item.clone());
    let caller = CallingFile::of_this_call();
    let scope = if is_only_checked() { ExpansionScope::Types } else { scope };
    match with_stack(|| expand(&printed, &caller, coverage_only, scope)) {
        Ok(expansion) if expansion.edits.is_empty() => item,
        Ok(expansion) => expansion.tokens(&input, &printed),
        Err(misuse) => TokenStream::from_iter([misuse.tokens(&input), item]),
    }
}

/// Expands `#[gbt::skip]`, which `#[gbt::instrument]` has already seen.
pub fn skip(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let (given, words) = MacroInput::print(arguments);
    let misuse = Misuse(0..words.source.text().len(), "`#[gbt::skip]` takes no arguments".to_owned());
    if misuse.0.is_empty() { item } else { TokenStream::from_iter([misuse.tokens(&given), item]) }
}

/// Whether the code goes to Clippy or to an editor, which should see it as it was written.
fn is_only_checked() -> bool {
    let program = std::env::current_exe().unwrap_or_default();
    program.file_stem().is_some_and(|name| name == "clippy-driver" || name == "rust-analyzer-proc-macro-srv")
}

fn expand(
    printed: &Printed,
    caller: &CallingFile,
    coverage_only: bool,
    scope: ExpansionScope,
) -> Result<Expansion, Misuse> {
    let context = FileContext::new(&caller.file, "", Cfg::unknown());
    let parsed = printed
        .tokens()
        .and_then(|tokens| SourceFile::from_tokens(printed.source.clone(), tokens, &context).ok());
    // What does not parse is left for rustc to explain.
    let Some(mut file) = parsed else { return Ok(Expansion::default()) };
    file.ast.items.iter().try_for_each(validate)?;
    let outline = caller.outline();
    file.excluded.clone_from(&outline.excluded);
    file.own_macros.extend(outline.own_macros.iter().cloned());
    let mut functions = std::mem::take(&mut file.functions);
    // What a macro expands to may be a constant, and no probe could be taken back.
    let may_probe = |function: &Function| {
        function.is_function()
            || !matches!(function.kind, CodeKind::Template | CodeKind::MacroCall) && !function.is_exported
    };
    functions
        .retain(|function| scope == ExpansionScope::All && may_probe(function) && !is_instrumented(function));
    functions.iter_mut().for_each(|function| complete(function, &file, &outline, caller));
    // Tests inside an annotated module are passed over. Test code that was annotated on purpose is listed.
    let all_is_test_code = functions.iter().all(|function| function.role == Role::Test);
    let mut expansion = Expansion::default();
    functions.retain(|function| all_is_test_code || function.role == Role::Product);
    let bodies: Vec<_> =
        functions.iter().map(|function| MeasuredBody::of(function, &file, &outline)).collect();
    // Another attribute may leave a function of its own in place of the user's, and move that one elsewhere.
    let is_measured =
        |key| functions.iter().zip(&bodies).any(|(other, body)| other.key == key && body.is_some());
    for (function, body) in functions.iter().zip(&bodies) {
        let skip = function.skip.clone().or((function.role == Role::Test).then_some(SkipReason::TestCode));
        match (skip, body) {
            (Some(SkipReason::Naked), _) => {}
            (Some(_), _) if !function.is_function() => {}
            (None, Some(body)) => {
                let states = !if function.annotated { function.coverage_only } else { coverage_only };
                if states && body.waits {
                    expansion.edits.insert(function.range.start, "#[::gbt::instrument] ");
                } else {
                    add_function(&file, body, states, (printed, caller), &mut expansion);
                }
            }
            (None, None) if is_measured(function.key) => {}
            (skip, _) => {
                let reason = skip.unwrap_or_else(|| SkipReason::Other(REWRITTEN.to_owned()));
                let description =
                    describe(RUNTIME, Kind::Skipped, &file.skipped(function, reason).to_bytes(), &[]);
                expansion.edits.insert(gbt_syntax::first_offset(&function.body), description);
            }
        }
    }
    for own in file.types.iter().filter(|own| own.annotated || !coverage_only) {
        // No compiler error can be taken back here, and a macro may not accept an attribute in its argument.
        let can_derive = !matches!(own.site, TypeSite::Argument(_));
        if can_derive && !own.is_seen && !outline.hand_written_states.contains(&own.name) {
            add_derive(&file, own, "::gbt::__Seen", true, &mut expansion.edits);
        }
    }
    // Probes hide some lints, and rustc would warn that the user expected them in vain.
    if !functions.is_empty() && expects_lints(printed.tokens().unwrap_or_default(), false) {
        expansion.edits.insert(0, "#[allow(unfulfilled_lint_expectations)] ");
    }
    Ok(expansion)
}

/// Whether `tokens` hold an `#[expect(…)]`, alone or inside a `cfg_attr`. Those in a macro's arguments count too.
fn expects_lints(tokens: proc_macro2::TokenStream, in_attribute: bool) -> bool {
    let tokens = Vec::from_iter(tokens);
    tokens.iter().enumerate().any(|(index, token)| {
        let TokenTree::Group(group) = token else { return false };
        let (calls_expect, is_attribute) = match tokens[..index].last() {
            Some(TokenTree::Ident(word)) => (word == "expect", false),
            Some(TokenTree::Punct(sign)) => {
                (false, matches!(sign.as_char(), '#' | '!') && group.delimiter() == Delimiter::Bracket)
            }
            _ => (false, false),
        };
        in_attribute && calls_expect || expects_lints(group.stream(), in_attribute || is_attribute)
    })
}

fn validate(item: &Item) -> Result<(), Misuse> {
    let misuse = |range, message: &str| Err(Misuse(range, message.to_owned()));
    let wrong_item = "`#[gbt::instrument]` goes on a `fn` with a body, an `impl`, a `trait`, a `struct`, an `enum`, a `static` or an inline `mod`";
    match item {
        Item::Mod(module) if module.content.is_none() => misuse(
            range_of(&module.ident),
            "this module is in another file; annotate its items, or run `cargo gbt test`",
        ),
        Item::Static(_)
        | Item::Fn(_)
        | Item::Impl(_)
        | Item::Trait(_)
        | Item::Mod(_)
        | Item::Struct(_)
        | Item::Enum(_) => Ok(()),
        _ => misuse(range_of(item), wrong_item),
    }
}

/// Whether an attribute of gbt's has been at `function` before. Another may have wrapped its body since.
fn is_instrumented(function: &Function) -> bool {
    struct Prelude(bool);
    impl Visit<'_> for Prelude {
        fn visit_item(&mut self, item: &Item) {
            if let Item::Use(import) = item {
                self.visit_use_tree(&import.tree);
            }
        }

        fn visit_use_rename(&mut self, import: &syn::UseRename) {
            self.0 |= import.rename == "__gbt";
        }
    }
    let mut prelude = Prelude(false);
    // The walk is recursive, and a function that is too deep for it never gets probes.
    if !function.is_function() {
        return gbt_syntax::mentions(&function.body, &["__runtime"]);
    }
    if !matches!(function.skip, Some(SkipReason::TooDeep(_))) {
        prelude.visit_block(&function.body);
    }
    prelude.0
}

/// Adds to `function` what its file says about it.
fn complete(function: &mut Function, file: &SourceFile, outline: &FileOutline, caller: &CallingFile) {
    let start = file.source.span(function.range.clone()).start;
    function.name = name_in_module(function);
    let mut key = *Hasher::new().text(&caller.file).word(start.line.into()).word(start.column.into());
    if let Some(outlined) = outline.of(function, &file.source) {
        key = *Hasher::new().word(outlined.key.0);
        function.name = outlined.name.clone().unwrap_or(std::mem::take(&mut function.name));
        function.tokens = outlined.tokens;
        function.public |= outlined.public;
        function.role = function.role.max(outlined.role);
        function.annotated |= outlined.coverage_only;
        function.coverage_only |= outlined.coverage_only;
        function.skip = function.skip.take().or(outlined.skip.clone());
    }
    if function.kind == CodeKind::ConstFunction {
        function.skip.get_or_insert(SkipReason::ConstFn);
    }
    function.key = FunctionKey(key.text(&function.name).finish());
    if caller.is_test_code {
        function.role = Role::Test;
    }
}

fn add_function(
    file: &SourceFile,
    body: &MeasuredBody<'_>,
    states: bool,
    (printed, caller): (&Printed, &CallingFile),
    to: &mut Expansion,
) {
    let (function, mut plan) = (&body.function, body.plan(file, Recorded { states, data_flow: false }));
    // Another macro may make several functions of one text, and a key must say how many counters it has.
    plan.map.key = FunctionKey(Hasher::new().word(function.key.0).word(plan.map.slots.into()).finish());
    plan.map.file_hash = caller.source.as_ref().map(gbt_syntax::Source::hash);
    let all_of = |predicates: &Vec<_>| {
        let copies: Vec<_> = predicates.iter().cloned().map(copy).collect();
        format!("all({})", copies.join(","))
    };
    let cfgs: Vec<_> = plan.cfgs.iter().map(all_of).collect();
    let unopened = close_unsafe_parts(&mut plan, function, file);
    let description = describe(RUNTIME, Kind::Function, &plan.map.to_bytes(), &cfgs) + &unopened;
    let (source, prelude) = (&printed.source, &format!("use {RUNTIME} as __gbt; {description}"));
    // Code that is no function has no first statement, so each of its outermost parts describes it.
    let is_first = |part: usize| {
        !function.is_function() && plan.parts[part].outer.is_none_or(|outer| !plan.parts[outer].has_probes)
    };
    let mark = &|part| if is_first(part) { description.clone() } else { String::new() };
    let runtime = if function.is_function() { "__gbt" } else { RUNTIME };
    to.add_probes(function, &ProbeWriter { plan: &plan, source, prelude, runtime, mark, copy: &copy });
}

/// Closes the parts whose probes might not compile, or might be seen by a macro. Gives the descriptions of those.
fn close_unsafe_parts(plan: &mut CoveragePlan, function: &Function, file: &SourceFile) -> String {
    let mut descriptions = String::new();
    for part in 0..plan.parts.len() {
        let why = match &plan.parts[part].call {
            Some(call) if is_known_to_quote(call) => "shows the text of its arguments",
            // Nothing would tell which of its branches are compiled.
            Some(call)
                if !is_well_known(call)
                    || called_name(call) == "cfg_if"
                    || file.own_macros.contains(&called_name(call))
                    || function.is_exported =>
            {
                "only `cargo gbt test` can look into"
            }
            _ if plan.is_constant(part) => "only `cargo gbt test` can look into",
            _ => continue,
        };
        descriptions.extend(
            plan.close(part, why).map(|skipped| describe(RUNTIME, Kind::Skipped, &skipped.to_bytes(), &[])),
        );
    }
    descriptions
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_an_attribute_expects_a_lint() {
        let expects = |code: &str| super::expects_lints(code.parse().unwrap(), false);
        assert!(
            expects("fn f() { #![expect(unused)] }")
                && expects("#[cfg_attr(test, expect(unused))] fn f() {}")
        );
        assert!(!expects("fn f() { g(a, expect(b), [expect(c)], \"#[expect(unused)]\") }"));
    }
}
