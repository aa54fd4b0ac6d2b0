//! How a person calls the methods of the standard traits.

use super::template::{either, holes};

/// What follows a lazy result, so that its code runs and its items can be compared.
pub(super) const COLLECT: &str = ".take(32).collect::<Vec<_>>()";

const OPERATORS: [(&str, &str); 10] = [
    ("Add", "+"),
    ("Sub", "-"),
    ("Mul", "*"),
    ("Div", "/"),
    ("Rem", "%"),
    ("BitAnd", "&"),
    ("BitOr", "|"),
    ("BitXor", "^"),
    ("Shl", "<<"),
    ("Shr", ">>"),
];

/// Formats the first argument into as many bytes as the second says, to see what becomes of a writer's error.
pub(super) fn format_into_bytes(spec: &str) -> String {
    let call = |start: &str, end: &str| format!("{start}\"{{{spec}}}\", @0){end}");
    let harness = call("std::io::Write::write_fmt(&mut &mut vec![0u8; $1][..], format_args!(", ")");
    either(&harness, &call("`+std::io::Write`write!(&mut [0_u8; $1][..], ", ""))
}

/// Whether a function of this `name` shows an object in a way that the harness tries by itself.
pub(super) fn is_conversion(name: &str) -> bool {
    matches!(
        name,
        "to_string"
            | "format"
            | "debug"
            | "hex"
            | "binary"
            | "octal"
            | "exponent"
            | "clone"
            | "size_hint"
            | "source"
            | "description"
            | "cause"
    )
}

/// The ways to run the `fmt` of a formatting trait, each with the name for its tests.
pub(super) fn formats(trait_name: &str) -> Option<Vec<(&'static str, String)>> {
    let with = |spec: &str| format!("format!(\"{{:{spec}}}\", @0)");
    Some(match trait_name {
        "Display" => {
            let padded = [">24", "^24", "<2", "#", "+.2"].map(|spec| ("format", with(spec)));
            [("to_string", "@0.to_string()".to_owned())].into_iter().chain(padded).collect()
        }
        "Debug" => vec![("debug", with("?")), ("debug", with("#?"))],
        "LowerHex" => vec![("hex", with("x"))],
        "UpperHex" => vec![("hex", with("X"))],
        "Binary" => vec![("binary", with("b"))],
        "Octal" => vec![("octal", with("o"))],
        "LowerExp" => vec![("exponent", with("e"))],
        _ => return None,
    })
}

/// The idiom for a method of a standard trait, on the type that `ty` names in an expression.
pub(super) fn idiom(trait_name: &str, method: &str, ty: &str, arity: usize) -> Option<String> {
    let operator = OPERATORS.iter().find(|(name, _)| *name == trait_name);
    Some(match (trait_name, method) {
        _ if let Some((_, symbol)) = operator => format!("$0 {symbol} $1"),
        ("Neg", _) => "-$0".into(),
        ("Not", _) => "!$0".into(),
        ("PartialEq", "eq") => "@0 == @1".into(),
        ("Index", _) => "&@0[$1]".into(),
        ("FromStr", _) => format!("@0.parse::<{ty}>()"),
        ("Default" | "From", _) => format!("{ty}::{method}({})", holes(0, arity)),
        ("TryFrom", _) => format!("{}{ty}::try_from($0)", either("", "`+std::convert::TryFrom`")),
        ("FromIterator", _) => format!("{}{ty}::from_iter($0)", either("", "`+std::iter::FromIterator`")),
        ("IntoIterator", _) => "IntoIterator::into_iter($0)".into(),
        ("Deref", _) => "&*@0".into(),
        ("Serialize", _) => "serde_json::to_string($0)".into(),
        (
            "Clone"
            | "Ord"
            | "PartialOrd"
            | "Iterator"
            | "DoubleEndedIterator"
            | "ExactSizeIterator"
            | "Extend",
            _,
        ) => {
            format!("@0.{method}({})", holes(1, arity))
        }
        _ => return None,
    })
}
