// Strings are ASCII, so that a byte is a character. A path that would make any other is cut.
impl str {
    pub fn new() -> _ { "" }
    pub fn with_capacity(capacity: usize) -> _ { intrinsic::capacity(capacity); "" }
    pub fn len(&self) -> usize { intrinsic::len(self) }
    pub fn is_empty(&self) -> bool { self.len() == 0 }
    pub fn is_ascii(&self) -> bool { true }
    pub fn is_char_boundary(&self, index: usize) -> bool { index <= self.len() }
    pub fn as_str(&self) -> _ { self }
    pub fn to_string(&self) -> _ { self }
    pub fn as_bytes(&self) -> _ { intrinsic::as_bytes(self) }
    pub fn into_bytes(self) -> _ { self.as_bytes() }
    pub fn bytes(&self) -> _ { self.as_bytes().iter() }
    pub fn chars(&self) -> _ { Chars { bytes: self.bytes() } }
    pub fn char_indices(&self) -> _ { self.chars().enumerate() }
    pub fn get(&self, range: _) -> _ { if holds_index(self.len(), range) { Some(&self[range]) } else { None } }
    pub fn split_at(&self, middle: usize) -> _ { (&self[..middle], &self[middle..]) }

    pub fn starts_with(&self, pattern: _) -> bool { self.strip_prefix(pattern).is_some() }
    pub fn ends_with(&self, pattern: _) -> bool { self.strip_suffix(pattern).is_some() }
    pub fn contains(&self, pattern: _) -> bool { self.find(pattern).is_some() }
    pub fn find(&self, pattern: _) -> _ { (0..self.len() + 1).find(|start| self[start..].starts_with(pattern)) }
    pub fn rfind(&self, pattern: _) -> _ { (0..self.len() + 1).rev().find(|start| self[start..].starts_with(pattern)) }

    pub fn split_once(&self, pattern: _) -> _ {
        let start = self.find(pattern)?;
        Some((&self[..start], self[start..].strip_prefix(pattern)?))
    }

    pub fn split(&self, pattern: _) -> _ {
        // An empty pattern splits between all characters, which is not modelled.
        if "".starts_with(pattern) { intrinsic::unknown(self) } else { Split { rest: Some(self), pattern } }
    }

    pub fn trim_start_matches(&self, pattern: _) -> _ {
        if intrinsic::is_text(pattern) { intrinsic::unknown(self) } else { &self[self.find(|c| !fits_pattern(c, pattern)).unwrap_or(self.len())..] }
    }

    pub fn parse<Target>(&self) -> Result<Target, _> {
        if !intrinsic::target_is_integer() {
            return intrinsic::unknown(self);
        }
        let is_negative = Target::MIN < 0 && self.starts_with('-');
        let digits = if is_negative || self.starts_with('+') { &self[1..] } else { self };
        let mut number = if digits.is_empty() { None } else { Some(0 as Target) };
        for c in digits.chars() {
            number = number.and_then(|number| {
                let (tens, digit) = (number.checked_mul(10)?, c.to_digit(10)? as Target);
                if is_negative { tens.checked_sub(digit) } else { tens.checked_add(digit) }
            });
        }
        number.ok_or(ParseIntError)
    }

    pub fn strip_prefix(&self, pattern: _) -> _ {
        if intrinsic::is_text(pattern) {
            if self.as_bytes().starts_with(pattern.as_bytes()) { Some(&self[pattern.len()..]) } else { None }
        } else {
            if fits_pattern(self.chars().next()?, pattern) { Some(&self[1..]) } else { None }
        }
    }

    pub fn strip_suffix(&self, pattern: _) -> _ {
        if intrinsic::is_text(pattern) {
            if self.as_bytes().ends_with(pattern.as_bytes()) { Some(&self[..self.len() - pattern.len()]) } else { None }
        } else {
            if fits_pattern(self.chars().next_back()?, pattern) { Some(&self[..self.len() - 1]) } else { None }
        }
    }

    pub fn trim(&self) -> _ { self.trim_start().trim_end() }
    pub fn trim_start(&self) -> _ { &self[self.chars().position(|c| !c.is_whitespace()).unwrap_or(self.len())..] }
    pub fn trim_end(&self) -> _ { &self[..self.len() - self.chars().rev().position(|c| !c.is_whitespace()).unwrap_or(self.len())] }
    pub fn to_ascii_lowercase(&self) -> _ { self.chars().map(|c| c.to_ascii_lowercase()).collect::<String>() }
    pub fn to_ascii_uppercase(&self) -> _ { self.chars().map(|c| c.to_ascii_uppercase()).collect::<String>() }
    pub fn to_lowercase(&self) -> _ { self.to_ascii_lowercase() }
    pub fn to_uppercase(&self) -> _ { self.to_ascii_uppercase() }
    pub fn eq_ignore_ascii_case(&self, other: _) -> bool { self.to_ascii_lowercase() == other.to_ascii_lowercase() }

    pub fn clear(&mut self) { *self = "" }
    pub fn push_str(&mut self, text: _) { text.chars().for_each(|c| self.push(c)) }
    pub fn add_assign(&mut self, text: _) { self.push_str(text) }

    pub fn add(mut self, text: _) -> _ {
        self.push_str(text);
        self
    }

    pub fn extend(&mut self, items: _) {
        items.into_iter().for_each(|item| if intrinsic::is_text(item) { self.push_str(item) } else { self.push(item) })
    }

    pub fn push(&mut self, c: char) {
        intrinsic::ascii_only(c.is_ascii());
        intrinsic::push(self, c as u8)
    }

    pub fn pop(&mut self) -> _ {
        let last = self.chars().next_back()?;
        intrinsic::set_len(self, self.len() - 1);
        Some(last)
    }
}

// A pattern is a character, some characters, or a predicate.
fn fits_pattern(c: char, pattern: _) -> bool {
    if intrinsic::is_char(pattern) { c == pattern } else if intrinsic::is_sequence(pattern) { pattern.contains(c) } else { pattern(c) }
}

// It has no fields and no `PartialEq` here, so whatever looks into it is unknown.
struct ParseIntError;

struct Split { rest: _, pattern: _ }

impl Iterator for Split {
    fn next(&mut self) -> _ {
        let rest = self.rest.take()?;
        let Some((first, others)) = rest.split_once(self.pattern) else { return Some(rest) };
        self.rest = Some(others);
        Some(first)
    }
}

struct Chars { bytes: _ }

impl Chars {
    pub fn as_str(&self) -> _ { intrinsic::as_text(self.bytes.as_slice()) }
    fn len(&self) -> usize { self.bytes.len() }
}

impl Iterator for Chars {
    fn next(&mut self) -> _ { Some(self.bytes.next()? as char) }
    fn next_back(&mut self) -> _ { Some(self.bytes.next_back()? as char) }
}

// `u8` and `char` share these.
trait Ascii {
    fn is_ascii(&self) -> bool { (self as u32) < 128 }
    fn is_ascii_digit(&self) -> bool { matches!(self as u32, 48..=57) }
    fn is_ascii_uppercase(&self) -> bool { matches!(self as u32, 65..=90) }
    fn is_ascii_lowercase(&self) -> bool { matches!(self as u32, 97..=122) }
    fn is_ascii_alphabetic(&self) -> bool { self.is_ascii_uppercase() | self.is_ascii_lowercase() }
    fn is_ascii_alphanumeric(&self) -> bool { self.is_ascii_alphabetic() | self.is_ascii_digit() }
    fn is_ascii_hexdigit(&self) -> bool { matches!(self as u32, 48..=57 | 65..=70 | 97..=102) }
    fn is_ascii_whitespace(&self) -> bool { matches!(self as u32, 9 | 10 | 12 | 13 | 32) }
    fn is_ascii_control(&self) -> bool { matches!(self as u32, 0..=31 | 127) }
    fn is_ascii_graphic(&self) -> bool { matches!(self as u32, 33..=126) }
    fn is_ascii_punctuation(&self) -> bool { self.is_ascii_graphic() & !self.is_ascii_alphanumeric() }
    fn to_ascii_lowercase(&self) -> _ { if self.is_ascii_uppercase() { (self as u8 | 32) as Self } else { self } }
    fn to_ascii_uppercase(&self) -> _ { if self.is_ascii_lowercase() { (self as u8 ^ 32) as Self } else { self } }
    fn eq_ignore_ascii_case(&self, other: _) -> bool { self.to_ascii_lowercase() == other.to_ascii_lowercase() }
}

impl Ascii for u8 {}
impl Ascii for char {}

// Unicode's tables are not modelled, so past ASCII these are unknown.
impl char {
    pub const MAX: char = '\u{10ffff}';

    pub fn is_alphabetic(self) -> bool { if self.is_ascii() { self.is_ascii_alphabetic() } else { intrinsic::unknown(self) } }
    pub fn is_alphanumeric(self) -> bool { if self.is_ascii() { self.is_ascii_alphanumeric() } else { intrinsic::unknown(self) } }
    pub fn is_numeric(self) -> bool { if self.is_ascii() { self.is_ascii_digit() } else { intrinsic::unknown(self) } }
    pub fn is_uppercase(self) -> bool { if self.is_ascii() { self.is_ascii_uppercase() } else { intrinsic::unknown(self) } }
    pub fn is_lowercase(self) -> bool { if self.is_ascii() { self.is_ascii_lowercase() } else { intrinsic::unknown(self) } }
    pub fn is_control(self) -> bool { matches!(self as u32, 0..=31 | 127..=159) }
    pub fn is_digit(self, radix: u32) -> bool { self.to_digit(radix).is_some() }
    pub fn len_utf8(self) -> usize { match self as u32 { 0..0x80 => 1, 0x80..0x800 => 2, 0x800..0x10000 => 3, _ => 4 } }
    pub fn from_u32(code: u32) -> _ { if matches!(code, 0..0xd800 | 0xe000..0x110000) { Some(intrinsic::char(code)) } else { None } }

    pub fn is_whitespace(self) -> bool {
        matches!(self as u32, 9..=13 | 32 | 0x85 | 0xa0 | 0x1680 | 0x2000..=0x200a | 0x2028 | 0x2029 | 0x202f | 0x205f | 0x3000)
    }

    pub fn to_digit(self, radix: u32) -> _ {
        assert!(matches!(radix, 2..=36));
        let digit = if self.is_ascii_digit() { self as u32 - 48 } else if self.is_ascii_alphabetic() { (self as u32 | 32) - 87 } else { 36 };
        if digit < radix { Some(digit) } else { None }
    }

    pub fn from_digit(digit: u32, radix: u32) -> _ {
        assert!(radix <= 36);
        if digit < radix { Some(intrinsic::char(digit + if digit < 10 { 48 } else { 87 })) } else { None }
    }
}
