//! Reading the command lines that Cargo gives rustc and rustdoc.

use crate::{IoContext, Result};
use std::ffi::OsString;

/// `arguments` as text, with each `@file` replaced by its lines.
pub fn expand_arguments(arguments: &[OsString]) -> Result<Vec<String>> {
    let mut expanded = Vec::new();
    for argument in arguments.iter().map(|argument| argument.to_string_lossy()) {
        match argument.strip_prefix('@') {
            Some(file) => {
                expanded.extend(std::fs::read_to_string(file).context("read", file)?.lines().map(Into::into))
            }
            None => expanded.push(argument.into_owned()),
        }
    }
    Ok(expanded)
}

/// The values of `flag`, whether written `--flag value`, `--flag=value` or `-Fvalue`.
pub fn values<'a>(arguments: &'a [String], flag: &'a str) -> impl Iterator<Item = &'a str> {
    arguments.iter().enumerate().filter_map(move |(index, argument)| match argument.strip_prefix(flag)? {
        "" => arguments.get(index + 1).map(String::as_str),
        joined if flag.starts_with("--") => joined.strip_prefix('='),
        joined => Some(joined),
    })
}

/// `arguments` without the long `flags` and their values.
pub fn without(arguments: &[String], flags: &[&str]) -> Vec<String> {
    let (mut kept, mut rest) = (Vec::new(), arguments.iter());
    while let Some(argument) = rest.next() {
        match argument.split_once('=') {
            None if flags.contains(&argument.as_str()) => _ = rest.next(),
            Some((flag, _)) if flags.contains(&flag) => {}
            _ => kept.push(argument.clone()),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_flag_is_read() {
        let line = ["--cfg", "a", "--cfg=b", "--cfg-like=c", "-C", "x=1", "-Cy"].map(String::from);
        assert!(values(&line, "--cfg").eq(["a", "b"]));
        assert!(values(&line, "-C").eq(["x=1", "y"]));
        assert_eq!(without(&line, &["--cfg"]), line[3..]);
    }
}
