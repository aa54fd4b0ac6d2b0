//! `// gbt: accept ID: reason`, which lets one mutant of the file survive.

use super::FunctionSites;
use gbt_model::mutation::MutantId;
use gbt_syntax::{Source, SourceFile, any_token};
use proc_macro2::TokenTree;

/// Gives each accepted mutant its reason, and returns what is wrong with the other comments.
pub(super) fn apply(file: &SourceFile, functions: &mut [FunctionSites]) -> Vec<String> {
    let mut warnings = Vec::new();
    let mut end = 0;
    for (line, text) in (1..).zip(file.source.text().split_inclusive('\n')) {
        end += text.len();
        let is_comment = |(code, _): &(&str, &str)| {
            !code.contains("//") && !in_string(&file.source, end - text.len() + code.len())
        };
        let Some((_, comment)) = text.split_once("// gbt: accept ").filter(is_comment) else { continue };
        if let Err(problem) = accept(comment.trim(), functions) {
            warnings.push(format!("{}:{line}: {problem}", file.context.file));
        }
    }
    warnings
}

/// Whether the byte at `offset` is in a string. A doc comment is lexed as one, but is written otherwise.
fn in_string(source: &Source, offset: usize) -> bool {
    let holds_it = |token: &TokenTree| {
        let range = token.span().byte_range();
        range.contains(&offset)
            && matches!(token, TokenTree::Literal(literal) if literal.to_string() == source.slice(range))
    };
    source.tokens().is_ok_and(|tokens| any_token(tokens, &holds_it))
}

fn accept(comment: &str, functions: &mut [FunctionSites]) -> Result<(), String> {
    let (id, reason) = comment.split_once([':', ' ']).unwrap_or((comment, ""));
    let id: MutantId = id.parse()?;
    let mut choices =
        functions.iter_mut().flat_map(|function| &mut function.sites).flat_map(|site| &mut site.choices);
    let choice = choices.find(|choice| choice.mutant.id == id);
    let choice =
        choice.ok_or_else(|| format!("this file has no mutant {id}; update the comment or remove it"))?;
    if reason.trim().is_empty() {
        return Err(format!(
            "mutant {id} is not accepted without a reason; write `// gbt: accept {id}: why`"
        ));
    }
    choice.mutant.accepted = Some(reason.trim().to_owned());
    Ok(())
}
