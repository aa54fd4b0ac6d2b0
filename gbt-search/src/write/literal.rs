//! Scalars and strings as literals.

use crate::api::Type;
use crate::candidate::Value;

/// A value without parts. If it must be `typed`, it shows its type unless Rust would assume that one.
pub(super) fn scalar(ty: &Type, value: &Value, typed: bool) -> String {
    match (ty, value) {
        (Type::Int(int), Value::Int(value)) => {
            let whole = crate::api::whole_range(int.name);
            match *value {
                value if value == whole.max && !matches!(int.name, "u128" | "u8") => {
                    format!("{}::MAX", int.name)
                }
                value if value == whole.min && value < 0 => format!("{}::MIN", int.name),
                value if typed && int.name != "i32" => format!("{}_{}", grouped(value), int.name),
                value => grouped(value),
            }
        }
        (Type::Float { single }, Value::Float(value)) => {
            let name = if *single { "f32" } else { "f64" };
            match *value {
                value if value.is_nan() => format!("{name}::NAN"),
                f64::INFINITY => format!("{name}::INFINITY"),
                f64::NEG_INFINITY => format!("{name}::NEG_INFINITY"),
                value if *single => format!("{:?}{}", value as f32, if typed { "_f32" } else { "" }),
                value => format!("{value:?}"),
            }
        }
        (_, Value::Bool(value)) => value.to_string(),
        (_, Value::Char(value)) => format!("{value:?}"),
        _ => unreachable!("a scalar has a scalar type"),
    }
}

fn grouped(value: i128) -> String {
    let mut digits = value.unsigned_abs().to_string();
    if digits.len() > 5 {
        (1..digits.len() - 2).rev().step_by(3).for_each(|at| digits.insert(at, '_'));
    }
    if value < 0 { format!("-{digits}") } else { digits }
}

/// A long string that is one piece many times over, as the expression for a `String`.
pub(super) fn repetition(text: &str) -> Option<String> {
    let repeats = |unit: &&str| text.len() > 40 && unit.repeat(text.len() / unit.len()) == text;
    let unit = (1..=8).filter_map(|length| text.get(..length)).find(repeats)?;
    Some(format!("{unit:?}.repeat({})", text.len() / unit.len()))
}

/// A list of bytes as a byte string, if that reads better.
pub(super) fn byte_string(item: &Type, items: &[Value]) -> Option<String> {
    let printable = |item: &Value| match item {
        Value::Int(byte @ (9 | 10 | 13 | 32..=126)) => Some(*byte as u8),
        _ => None,
    };
    let bytes: Vec<u8> = items.iter().map(printable).collect::<Option<_>>()?;
    (item.is_byte() && !bytes.is_empty()).then(|| format!("b\"{}\"", bytes.escape_ascii()))
}
