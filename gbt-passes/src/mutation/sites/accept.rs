//! `// gbt: accept ID: reason`, which lets one mutant of the file survive.

use super::{FunctionSites, SwitchArm};
use gbt_model::mutation::MutantId;
use gbt_syntax::{Source, SourceFile, any_token};
use proc_macro2::TokenTree;

/// One comment.
struct Acceptance<'a> {
    line: u32,
    /// The line of code that it stands on or above.
    subject: u32,
    id: MutantId,
    reason: &'a str,
}

/// Gives each accepted mutant its reason, and returns what is wrong with the comments.
pub(super) fn apply(file: &SourceFile, functions: &mut [FunctionSites]) -> Vec<String> {
    let (lines, mut problems, mut comments) =
        (Vec::from_iter(file.source.text().split_inclusive('\n')), Vec::new(), Vec::new());
    let mut end = 0;
    for (line, text) in (1..).zip(&lines) {
        end += text.len();
        let is_comment = |(code, _): &(&str, &str)| {
            !code.contains("//") && !in_string(&file.source, end - text.len() + code.len())
        };
        let Some((_, comment)) = text.split_once("// gbt: accept ").filter(is_comment) else { continue };
        let (id, reason) = comment.trim().split_once([':', ' ']).unwrap_or((comment.trim(), ""));
        let is_code = |(_, text): &(u32, &&str)| !text.trim_start().starts_with("//");
        let subject =
            (line..).zip(&lines[line as usize - 1..]).find(is_code).map_or(line, |(subject, _)| subject);
        match id.parse() {
            Ok(id) => comments.push(Acceptance { line, subject, id, reason: reason.trim() }),
            Err(problem) => problems.push((line, problem)),
        }
    }
    let sites = functions.iter_mut().flat_map(|function| &mut function.sites);
    let mut arms = Vec::from_iter(sites.flat_map(|site| &mut site.choices));
    for comment in &comments {
        problems.extend(comment.accept(&mut arms, &comments).err().map(|problem| (comment.line, problem)));
    }
    problems.sort();
    problems.into_iter().map(|(line, problem)| format!("{}:{line}: {problem}", file.context.file)).collect()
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

impl Acceptance<'_> {
    /// Equal changes in one function are numbered, so an edit can pass an id from one to another. Only the place of the
    /// comment, which is one of `all`, then tells which is meant.
    fn accept(&self, arms: &mut [&mut SwitchArm], all: &[Self]) -> Result<(), String> {
        let id = self.id;
        let named = arms.iter().position(|arm| arm.mutant.id == id);
        let named =
            named.ok_or_else(|| format!("this file has no mutant {id}; update the comment or remove it"))?;
        if self.reason.is_empty() {
            return Err(format!(
                "mutant {id} is not accepted without a reason; write `// gbt: accept {id}: why`"
            ));
        }
        let twins = Vec::from_iter(
            (0..arms.len()).filter(|twin| *twin != named && arms[*twin].family == arms[named].family),
        );
        let line = arms[named].mutant.span.start.line;
        let is_meant = |twin: &&usize| {
            let mutant = &arms[**twin].mutant;
            let is_taken = all.iter().any(|other| other.id == mutant.id && other.subject == self.subject);
            mutant.span.start.line == self.subject && !is_taken
        };
        let (meant, doubt) = match twins.iter().find(is_meant) {
            _ if twins.is_empty() || line == self.subject => (named, None),
            Some(&twin) => {
                let (own, subject) = (arms[twin].mutant.id, self.subject);
                (
                    twin,
                    Some(format!(
                        "{id} is now the id of the equal mutant on line {line}; the comment accepts the one on line {subject}, so write {own}"
                    )),
                )
            }
            None => (
                named,
                Some(format!(
                    "mutant {id}, on line {line}, is told from an equal one only by their order; put the comment on that line or right above it"
                )),
            ),
        };
        arms[meant].mutant.accepted = Some(self.reason.to_owned());
        doubt.map_or(Ok(()), Err)
    }
}
