//! What the test generator and its harness say to each other.
//!
//! Both ends are built from one release, so messages carry no version.

use crate::{FunctionKey, Hasher, Span};

/// A distance probe: a comparison, a test on a string, or a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProbeId(pub u64);

impl ProbeId {
    /// The probe on the expression or pattern at `span` in `function`.
    pub fn new(function: FunctionKey, span: Span) -> Self {
        let mut hasher = Hasher::new();
        for position in [span.start, span.end] {
            hasher.word(u64::from(position.line) << 32 | u64::from(position.column));
        }
        Self(hasher.word(function.0).finish())
    }
}

/// How the left operand of a probe stood to the right one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    /// A smaller number.
    Less,
    /// The same value, or a match.
    Equal,
    /// A greater number.
    Greater,
    /// Different, and not two ordered numbers.
    Apart,
}

impl Side {
    /// Every side, each at the index that is its value as a number.
    pub const ALL: [Self; 4] = [Self::Less, Self::Equal, Self::Greater, Self::Apart];
}

/// The least difference that one probe saw on one side, during one candidate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gap {
    /// The probe.
    pub probe: ProbeId,
    /// Whether no instrumented function was above the probe's own.
    pub direct: bool,
    /// The side.
    pub side: Side,
    /// The size of the difference.
    pub size: f64,
}

/// How a candidate ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    /// Every call returned.
    #[default]
    Returned,
    /// The call with this number gave no value for a later call to take, as a failed parse does.
    Unbuilt(u32),
    /// An assumption was false, or a result could not be observed.
    Discarded,
    /// A call panicked.
    Panicked {
        /// `file:line`.
        place: String,
        /// The panic's message.
        message: String,
    },
    /// It used up its steps.
    OutOfSteps,
    /// It did not answer in time.
    TimedOut,
    /// Its process died, for this reason.
    Crashed(String),
}

/// Something that a test can assert about a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    /// The call's number. Calls count from 0, in the order in which they are made.
    pub call: u32,
    /// The `&mut` argument that was looked at afterwards, or `None` for the result.
    pub argument: Option<u32>,
    /// The part of that value that was looked at.
    pub part: Part,
    /// Whether `unwrap` and `unwrap_err` compile on the value.
    pub unwraps: bool,
    /// What it held.
    pub seen: Seen,
}

/// A part of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "all but the first are the variants of `Result` and `Option`")]
pub enum Part {
    Whole,
    Ok,
    Err,
    Some,
    None,
}

/// A value, in the best form in which a test can state it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Seen {
    /// As a Rust expression.
    Literal(String),
    /// A string or list too long to write out, by its length.
    Length(u64),
    /// As `Display` shows it.
    Display(String),
    /// As `Debug` shows it.
    Debug(String),
    /// In no form.
    Opaque,
}

/// Builds a message.
#[derive(Clone, Debug, Default)]
pub struct Writer(pub Vec<u8>);

impl Writer {
    /// Adds a number that is usually small.
    pub fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    /// Adds 64 arbitrary bits.
    pub fn word(&mut self, word: u64) {
        self.0.extend_from_slice(&word.to_le_bytes());
    }

    /// Adds some text.
    pub fn text(&mut self, text: &str) {
        self.number(text.len() as u64);
        self.0.extend_from_slice(text.as_bytes());
    }

    /// Adds a gap.
    pub fn gap(&mut self, gap: Gap) {
        self.word(gap.probe.0);
        self.number((gap.side as u64) << 1 | u64::from(gap.direct));
        self.word(gap.size.to_bits());
    }

    /// Adds an ending.
    pub fn ending(&mut self, ending: &Ending) {
        match ending {
            Ending::Returned => self.number(0),
            Ending::Unbuilt(call) => self.tagged_number(1, u64::from(*call)),
            Ending::Discarded => self.number(2),
            Ending::Panicked { place, message } => {
                self.tagged_text(3, place);
                self.text(message);
            }
            Ending::OutOfSteps => self.number(4),
            Ending::TimedOut => self.number(5),
            Ending::Crashed(reason) => self.tagged_text(6, reason),
        }
    }

    /// Adds a check.
    pub fn check(&mut self, check: &Check) {
        self.number(u64::from(check.call));
        self.number(check.argument.map_or(0, |index| u64::from(index) + 1));
        self.number((check.part as u64) << 1 | u64::from(check.unwraps));
        match &check.seen {
            Seen::Literal(text) => self.tagged_text(0, text),
            Seen::Length(length) => self.tagged_number(1, *length),
            Seen::Display(text) => self.tagged_text(2, text),
            Seen::Debug(text) => self.tagged_text(3, text),
            Seen::Opaque => self.number(4),
        }
    }

    fn tagged_number(&mut self, tag: u64, number: u64) {
        self.number(tag);
        self.number(number);
    }

    fn tagged_text(&mut self, tag: u64, text: &str) {
        self.number(tag);
        self.text(text);
    }
}

/// Reads what a [`Writer`] wrote. Each method gives `None` if the bytes do not hold what it asks for.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a>(pub &'a [u8]);

#[expect(missing_docs, reason = "each method undoes the method of `Writer` with its name")]
impl<'a> Reader<'a> {
    pub fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = *self.0.split_off_first()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    pub fn word(&mut self) -> Option<u64> {
        let (word, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(u64::from_le_bytes(*word))
    }

    pub fn text(&mut self) -> Option<&'a str> {
        let length = usize::try_from(self.number()?).ok()?;
        str::from_utf8(self.0.split_off(..length)?).ok()
    }

    pub fn gap(&mut self) -> Option<Gap> {
        let probe = ProbeId(self.word()?);
        let flags = self.number()?;
        let side = *Side::ALL.get(flags as usize >> 1)?;
        Some(Gap { probe, direct: flags & 1 == 1, side, size: f64::from_bits(self.word()?) })
    }

    pub fn ending(&mut self) -> Option<Ending> {
        Some(match self.number()? {
            0 => Ending::Returned,
            1 => Ending::Unbuilt(self.number()? as u32),
            2 => Ending::Discarded,
            3 => Ending::Panicked { place: self.text()?.into(), message: self.text()?.into() },
            4 => Ending::OutOfSteps,
            5 => Ending::TimedOut,
            6 => Ending::Crashed(self.text()?.into()),
            _ => return None,
        })
    }

    pub fn check(&mut self) -> Option<Check> {
        let call = self.number()? as u32;
        let argument = (self.number()? as u32).checked_sub(1);
        let flags = self.number()?;
        let part = *[Part::Whole, Part::Ok, Part::Err, Part::Some, Part::None].get(flags as usize >> 1)?;
        let seen = match self.number()? {
            0 => Seen::Literal(self.text()?.into()),
            1 => Seen::Length(self.number()?),
            2 => Seen::Display(self.text()?.into()),
            3 => Seen::Debug(self.text()?.into()),
            4 => Seen::Opaque,
            _ => return None,
        };
        Some(Check { call, argument, part, unwraps: flags & 1 == 1, seen })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_is_read_back() {
        let gap = Gap { probe: ProbeId(u64::MAX), direct: true, side: Side::Apart, size: 0.5 };
        let ending = Ending::Panicked { place: "src/lib.rs:3".into(), message: "ü".into() };
        let check =
            Check { call: 300, argument: Some(0), part: Part::Err, unwraps: true, seen: Seen::Length(7) };
        let mut writer = Writer::default();
        writer.number(u64::MAX);
        writer.gap(gap);
        writer.ending(&ending);
        writer.check(&check);

        let mut reader = Reader(&writer.0);
        assert_eq!(reader.number(), Some(u64::MAX));
        assert_eq!((reader.gap(), reader.ending(), reader.check()), (Some(gap), Some(ending), Some(check)));
        assert_eq!(reader.number(), None);
    }
}
