//! Integers, floats and characters.

use super::Random;
use crate::api::{Constants, Int};

/// The largest step of an integer in one ordinary mutation.
const STEP: usize = 20;

pub(super) fn int(random: &mut Random, constants: &Constants, int: Int) -> i128 {
    let value = match random.below(20) {
        0..=7 if !constants.ints.is_empty() => {
            let constant = constants.ints[random.below(constants.ints.len())];
            let signed =
                if int.min < 0 && random.chance(0.15) { constant.saturating_neg() } else { constant };
            signed.saturating_add(random.among([0, 0, 0, 1, -1]))
        }
        0..=11 => random.around_zero(3),
        12..=14 => random.around_zero(100),
        15 => random.among([int.max, int.max, int.min, int.max - 1, int.max / 2 + 1]),
        _ => {
            let bits = (i128::from(random.word()) << 63 ^ i128::from(random.word())) & int.max;
            let value = bits >> random.below(int.max.ilog2() as usize + 1);
            if random.chance(0.3) { -value } else { value }
        }
    };
    if int.min >= 0 { value.saturating_abs() } else { value }.clamp(int.min, int.max)
}

pub(super) fn nudge_int(random: &mut Random, value: i128, int: Int) -> i128 {
    let nudged = match random.below(8) {
        0..=2 => value.saturating_add(random.among([1, -1])),
        3 | 4 => value.saturating_add(random.around_zero(STEP)),
        5 => value.saturating_add(random.among([1, -1]) << random.below(int.max.ilog2() as usize + 1)),
        6 => random.among([value / 2, value.saturating_mul(2), value / 10, value.saturating_mul(10)]),
        _ => value.saturating_neg(),
    };
    nudged.clamp(int.min, int.max)
}

pub(super) fn float(random: &mut Random, constants: &Constants) -> f64 {
    match random.below(20) {
        0..=5 if !constants.floats.is_empty() => {
            constants.floats[random.below(constants.floats.len())] * random.among([1.0, 1.0, 1.0, -1.0])
        }
        6 if !constants.ints.is_empty() => constants.ints[random.below(constants.ints.len())] as f64,
        0..=9 => random.around_zero(8) as f64 / 2.0,
        10..=14 => random.around_zero(10_000) as f64 / 100.0,
        15 => random.among([f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, f64::MAX, f64::MIN_POSITIVE]),
        16 => f64::from_bits(random.word()),
        _ => (random.fraction() * 2.0 - 1.0) * 10f64.powi(random.around_zero(12) as i32),
    }
}

pub(super) fn nudge_float(random: &mut Random, value: f64) -> f64 {
    match random.below(5) {
        0 => value + random.around_zero(STEP) as f64,
        1 => value + (random.fraction() - 0.5) * 10f64.powi(random.around_zero(4) as i32),
        2 => value * random.among([0.5, 2.0, 0.1, 10.0]),
        3 => value.round(),
        _ => -value,
    }
}

/// The nearest value that the type holds and that a literal can spell: every NaN is the same one.
pub(crate) fn fit_float(value: f64, single: bool) -> f64 {
    match value {
        _ if value.is_nan() => f64::NAN,
        _ if single => f64::from(value as f32),
        _ => value,
    }
}

pub(super) fn character(random: &mut Random, constants: &Constants) -> char {
    let from = |random: &mut Random, first: u32, count| {
        char::from_u32(first + random.below(count) as u32).unwrap_or(char::REPLACEMENT_CHARACTER)
    };
    match random.below(20) {
        0..=7 if !constants.chars.is_empty() => constants.chars[random.below(constants.chars.len())],
        0..=9 => from(random, 'a'.into(), 4),
        10 => from(random, 'a'.into(), 26),
        11..=13 => from(random, '0'.into(), 10),
        14 | 15 => from(random, ' '.into(), 95),
        16 => random.among([' ', 'A', 'B', 'Z', '-', '_', '.']),
        17 => random.among([
            ' ', ' ', ' ', '\n', '\n', '\r', '\t', '\0', 'é', 'É', 'ß', 'İ', '€', '字', '🦀', '\u{a0}',
            '\u{301}',
        ]),
        18 => from(random, 'α'.into(), 25),
        _ => {
            let count = random.among([0x100, 0x3000, 0x2_0000]);
            from(random, 0, count)
        }
    }
}

pub(super) fn nudge_char(random: &mut Random, value: char) -> char {
    let step = random.among([1, -1, 1, -1, 2, -2, 32, -32]);
    char::from_u32(u32::from(value).saturating_add_signed(step)).unwrap_or(value)
}
