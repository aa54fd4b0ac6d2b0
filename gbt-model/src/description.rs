//! Descriptions: how compiled code carries its own site map.
//!
//! A description is one line of text in a binary: [`MAGIC`], then the format version, a kind, a payload in
//! hexadecimal, the module's path, and `true` or `false` for each `cfg` predicate, all separated by spaces.
//! It can be found by scanning any file that holds it: an executable, an rlib, or a copy in the store.

use crate::prelude::*;

/// The bytes that start a description. The runtime's `describe!` spells them out too.
pub const MAGIC: &str = "\x7fgbt-site ";

/// The version of descriptions and their payloads that this release writes.
pub const VERSION: u32 = 1;

/// One description, borrowed from the file that holds it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the fields with no comment speak for themselves")]
pub struct Description<'a> {
    pub kind: Kind,
    pub payload: Vec<u8>,
    /// The path of the module that it was compiled in.
    pub module: &'a str,
    /// The value of each `cfg` predicate.
    pub cfgs: Vec<bool>,
}

/// What a [`Description`] describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A [`FunctionMap`](crate::FunctionMap), named relative to the module.
    Function,
    /// A [`Skipped`](crate::Skipped) function, named relative to the module.
    Skipped,
    /// A [`PropertyMap`](crate::PropertyMap).
    Property,
    /// The key of a function inside a macro, as proof that the macro was expanded.
    Expansion,
}

impl Kind {
    /// The letter that stands for it.
    pub fn letter(self) -> &'static str {
        match self {
            Self::Function => "F",
            Self::Skipped => "S",
            Self::Property => "P",
            Self::Expansion => "X",
        }
    }
}

/// Why text after [`MAGIC`] is not a description.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    /// A later release wrote it, in this version.
    Newer(u32),
    /// It is cut short, or was never a description.
    Malformed,
}

impl<'a> Description<'a> {
    /// Reads the description that `bytes` start with, [`MAGIC`] already taken off.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Unreadable> {
        let end = bytes.iter().position(|byte| *byte == b'\n').ok_or(Unreadable::Malformed)?;
        let mut fields = str::from_utf8(&bytes[..end]).map_err(|_| Unreadable::Malformed)?.split(' ');
        match fields.next().and_then(|version| version.parse().ok()) {
            Some(VERSION) => Self::from_fields(fields).ok_or(Unreadable::Malformed),
            Some(version) if version > VERSION => Err(Unreadable::Newer(version)),
            _ => Err(Unreadable::Malformed),
        }
    }

    fn from_fields(mut fields: impl Iterator<Item = &'a str>) -> Option<Self> {
        let letter = fields.next()?;
        let kinds = [Kind::Function, Kind::Skipped, Kind::Property, Kind::Expansion];
        let kind = kinds.into_iter().find(|kind| kind.letter() == letter)?;
        let payload = from_hex(fields.next()?)?;
        let module = fields.next()?;
        let cfgs = fields.map(|value| value.parse().ok()).collect::<Option<_>>()?;
        Some(Self { kind, payload, module, cfgs })
    }
}

/// `payload` as it is written in a description.
pub fn to_hex(payload: &[u8]) -> String {
    let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
    payload.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]).collect()
}

fn from_hex(text: &str) -> Option<Vec<u8>> {
    let (pairs, []) = text.as_bytes().as_chunks::<2>() else { return None };
    let digit = |byte: u8| char::from(byte).to_digit(16);
    pairs.iter().map(|&[high, low]| Some((digit(high)? << 4 | digit(low)?) as u8)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_gives_its_fields() {
        let line = format!("1 F {} demo::parse true false\nrest", to_hex(&[0, 171, 255]));
        let expected = Description {
            kind: Kind::Function,
            payload: vec![0, 171, 255],
            module: "demo::parse",
            cfgs: vec![true, false],
        };
        assert_eq!(Description::parse(line.as_bytes()), Ok(expected));
    }

    #[test]
    fn a_cut_or_newer_line_is_refused() {
        assert_eq!(Description::parse(b"1 F 00ab demo"), Err(Unreadable::Malformed));
        assert_eq!(Description::parse(b"2 Z\n"), Err(Unreadable::Newer(2)));
    }
}
