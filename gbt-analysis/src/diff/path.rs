//! The paths in a diff's file headers.

/// The paths that the header `+++ new` may mean, the likeliest first. None, if the file was deleted.
pub(super) fn candidates(old: &str, new: &str) -> Vec<String> {
    let (old, new) = (name(old), name(new));
    if new == "/dev/null" {
        return Vec::new();
    }
    let Some((prefix, rest)) = new.split_once('/') else { return vec![new] };
    // `a/` and `b/`, git's mnemonic prefixes and the two folders of `diff -r` all differ between the sides.
    let prefixed = match old.split_once('/') {
        Some(("", "dev/null")) => prefix.len() == 1,
        Some((old_prefix, old_rest)) => old_prefix != prefix && (old_rest == rest || prefix.len() == 1),
        None => false,
    };
    if prefixed { vec![rest.to_owned(), new] } else { vec![new.clone(), rest.to_owned()] }
}

/// The path in a header, without quotes or the time that `diff` puts after a tab.
fn name(header: &str) -> String {
    let path = match header.strip_prefix('"') {
        Some(quoted) => unquote(quoted),
        None => header.split('\t').next().unwrap_or_default().trim_end().to_owned(),
    };
    path.replace('\\', "/").trim_start_matches("./").to_owned()
}

/// Undoes C quoting, up to the closing quote.
fn unquote(quoted: &str) -> String {
    let mut path = Vec::new();
    let mut bytes = quoted.bytes();
    while let Some(byte) = bytes.next().filter(|byte| *byte != b'"') {
        let escaped = if byte == b'\\' { bytes.next() } else { None };
        path.push(match escaped {
            None => byte,
            Some(first @ b'0'..=b'3') => {
                bytes.by_ref().take(2).fold(first - b'0', |value, digit| value << 3 | digit & 7)
            }
            Some(letter) => {
                b"abtnvfr".iter().position(|known| *known == letter).map_or(letter, |index| index as u8 + 7)
            }
        });
    }
    String::from_utf8_lossy(&path).into_owned()
}
