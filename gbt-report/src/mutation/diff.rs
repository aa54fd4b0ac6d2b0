//! A mutant as a few changed lines.

use gbt_model::mutation::Mutant;

/// The most lines on each side.
const LONGEST: usize = 4;

/// The lines that `mutant` removes from `source` and those that it adds, with their signs and without the
/// indentation that they share.
pub(super) fn lines(mutant: &Mutant, source: &str) -> Vec<(char, String)> {
    let Some(range) = mutant.range(source) else { return Vec::new() };
    let start = source[..range.start].rfind('\n').map_or(0, |at| at + 1);
    let end = source[range.end..].find('\n').map_or(source.len(), |at| range.end + at);
    let mutated = [&source[start..range.start], &mutant.replacement, &source[range.end..end]].concat();
    let [old, new] = [&source[start..end], &mutated]
        .map(|text| text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect::<Vec<_>>());
    let head = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[head..], &new[head..]);
    let tail = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[..old.len() - tail], &new[..new.len() - tail]);
    let indent =
        old.iter().chain(new).map(|line| line.len() - line.trim_start_matches([' ', '\t']).len()).min();
    let side = |sign: char, lines: &[&str]| -> Vec<(char, String)> {
        let shown = if lines.len() > LONGEST { LONGEST - 1 } else { lines.len() };
        let rest = (shown < lines.len()).then(|| format!("… {} more lines", lines.len() - shown));
        let shown = lines[..shown].iter().map(|line| line[indent.unwrap_or(0)..].replace('\t', "    "));
        shown.chain(rest).map(|line| (sign, line)).collect()
    };
    [side('-', old), side('+', new)].concat()
}
