//! The grammar of unified diffs.

use super::{Deleted, DiffError, FilePatch, NewLine, path};

const TOO_LONG: &str = "the hunk is longer than its header says";

pub(super) fn files(bytes: &[u8], deleted: &mut Deleted) -> Result<Vec<FilePatch>, DiffError> {
    let mut text = without_colours(&decode(bytes));
    if !text.contains('\n') {
        text = text.replace('\r', "\n");
    }
    let mut lines = (1..).zip(text.lines()).peekable();
    let mut files: Vec<FilePatch> = Vec::new();
    let mut is_diff = text.trim().is_empty();
    while let Some((number, line)) = lines.next() {
        if let Some(old) = line.strip_prefix("--- ")
            && let Some((_, new)) = lines.next_if(|(_, next)| next.starts_with("+++ "))
        {
            if !lines.peek().is_some_and(|(_, next)| next.starts_with("@@")) {
                return Err(DiffError::Malformed(
                    number + 1,
                    "no hunk follows this header; is the diff cut short?",
                ));
            }
            files.push(FilePatch { paths: path::candidates(old, &new[4..]), ..FilePatch::default() });
        } else if line.starts_with("@@@") {
            return Err(DiffError::Malformed(number, "a combined diff of a merge; compare with one parent"));
        } else if line.starts_with("@@ ") {
            let file =
                files.last_mut().ok_or(DiffError::Malformed(number, "a hunk before any file header"))?;
            deleted.add(&hunk(number, line, &mut lines, file)?);
            if let Some((number, _)) = lines.next_if(|(_, next)| next.starts_with('+')) {
                return Err(DiffError::Malformed(number, TOO_LONG));
            }
        } else if line.starts_with("@@") || line.starts_with("+++") {
            // Passing over it would drop a part of the change without a word.
            return Err(DiffError::Malformed(number, "a header that is damaged, or out of its place"));
        }
        // A rename, a new mode or a binary file has a header and no hunks.
        is_diff |= !files.is_empty() || line.starts_with("diff --git ") || line.starts_with("Binary files ");
    }
    files.retain(|file| !file.paths.is_empty());
    if is_diff { Ok(files) } else { Err(DiffError::NotADiff) }
}

/// Reads the body of a hunk, and gives the lines that it deletes. Only the header's counts tell where it ends: a deleted `-- x` looks like a header.
fn hunk<'a>(
    start: usize,
    header: &str,
    lines: &mut impl Iterator<Item = (usize, &'a str)>,
    file: &mut FilePatch,
) -> Result<Vec<&'a str>, DiffError> {
    let mut deleted = Vec::new();
    let mut words = header.split_whitespace().skip(1);
    let ((_, mut old_left), (first, mut new_left)) = (range(words.next(), '-').zip(range(words.next(), '+')))
        .ok_or(DiffError::Malformed(start, "a hunk header should read `@@ -1,2 +1,3 @@`"))?;
    // An empty range names the line before it.
    let mut last = if new_left == 0 { first } else { first.saturating_sub(1) };
    while old_left > 0 || new_left > 0 {
        let (number, line) = lines
            .next()
            .ok_or(DiffError::Malformed(start, "this hunk is cut short by the end of the diff"))?;
        let (in_old, in_new) = match line.trim_end_matches('\r').bytes().next() {
            Some(b'\\') => continue,
            Some(b' ') | None => (true, true),
            Some(b'-') => (true, false),
            Some(b'+') => (false, true),
            Some(_) => {
                return Err(DiffError::Malformed(
                    number,
                    "a line of a hunk should start with ` `, `+` or `-`",
                ));
            }
        };
        (old_left, new_left) = (old_left.checked_sub(in_old.into()).zip(new_left.checked_sub(in_new.into())))
            .ok_or(DiffError::Malformed(number, TOO_LONG))?;
        deleted.extend((!in_new).then(|| &line[1..]));
        let after_deletion = file.deletions.last() == Some(&last);
        if in_new {
            if after_deletion && !in_old {
                file.deletions.pop();
            }
            last = last.saturating_add(1);
            let text = line.get(1..).unwrap_or_default().to_owned();
            file.lines.push(NewLine { number: last, text, added: !in_old });
        } else if !after_deletion {
            file.deletions.push(last);
        }
    }
    Ok(deleted)
}

/// The first line and the length in `-12,3`, or in `+12`, whose length is 1.
fn range(word: Option<&str>, sign: char) -> Option<(u32, u32)> {
    let range = word?.strip_prefix(sign)?;
    let (first, length) = range.split_once(',').unwrap_or((range, "1"));
    Some((first.parse().ok()?, length.parse().ok()?))
}

/// Windows PowerShell's `>` writes UTF-16.
fn decode(bytes: &[u8]) -> String {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&rest.as_chunks().0.iter().map(|bytes| unit(*bytes)).collect::<Vec<_>>())
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    }
}

/// Removes the colours of `git diff --color=always`. In a diff without them, escape codes are the source's own.
fn without_colours(text: &str) -> String {
    if !text.lines().any(|line| line.starts_with("\x1b[")) {
        return text.to_owned();
    }
    let mut pieces = text.split("\x1b[");
    let first = pieces.next().unwrap_or_default();
    let rest = pieces.map(|piece| piece.split_once('m').map_or(piece, |(_, after)| after));
    [first].into_iter().chain(rest).collect()
}
