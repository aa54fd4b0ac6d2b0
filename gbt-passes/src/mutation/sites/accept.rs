//! `// gbt: accept ID: reason`, which lets one mutant of the file survive.

use super::FunctionSites;
use gbt_model::mutation::MutantId;
use gbt_syntax::SourceFile;

/// Gives each accepted mutant its reason, and returns what is wrong with the other comments.
pub(super) fn apply(file: &SourceFile, functions: &mut [FunctionSites]) -> Vec<String> {
    let mut warnings = Vec::new();
    for (line, text) in (1..).zip(file.source.text().lines()) {
        let Some(comment) = text.split_once("// gbt: accept ").filter(|(code, _)| !code.contains("//"))
        else {
            continue;
        };
        if let Err(problem) = accept(comment.1.trim(), functions) {
            warnings.push(format!("{}:{line}: {problem}", file.context.file));
        }
    }
    warnings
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
