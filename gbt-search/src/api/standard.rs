//! The types of the standard library that the search can make.

use super::template::{either, mark};
use super::{Api, Int, Type};

macro_rules! ints {
    ($($name:ident)*) => {
        [$(Int { name: stringify!($name), min: $name::MIN as i128, max: $name::MAX as i128 }),*]
    };
}

/// Values of `u128` above `i128::MAX` are never made.
const U128: Int = Int { name: "u128", min: 0, max: i128::MAX };

pub(super) fn int(name: &str) -> Option<Int> {
    ints!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 usize)
        .into_iter()
        .chain([U128])
        .find(|int| int.name == name)
}

/// The range of the integer type `name`, which must be one.
pub(crate) fn whole_range(name: &str) -> Int {
    int(name).expect("the name of an integer type")
}

pub(super) fn integer(name: &str) -> Type {
    Type::Int(whole_range(name))
}

/// A value that `template` makes from `parts`.
pub(super) fn built(rust: impl Into<String>, template: impl Into<String>, parts: Vec<Type>) -> Type {
    Type::Built { rust: rust.into(), template: template.into(), parts }
}

/// The type of std with this last name and these arguments.
pub(super) fn named(api: &Api, name: &str, arguments: &[Type]) -> Option<Type> {
    let generic = |path: &str| {
        let arguments: Vec<String> = arguments.iter().map(|ty| api.rust(ty)).collect();
        format!("{path}<{}>", arguments.join(", "))
    };
    let within = |module: &str| mark(&format!("std::{module}::{name}"));
    let boxed = |ty: &Type| Box::new(ty.clone());
    Some(match (name, arguments) {
        (_, []) if let Some(int) = int(name) => Type::Int(int),
        ("bool", []) => Type::Bool,
        ("char", []) => Type::Char,
        ("f32" | "f64", []) => Type::Float { single: name == "f32" },
        ("str", []) => Type::Str,
        ("String", []) => Type::String,
        ("Vec", [item]) => Type::Vec(boxed(item)),
        ("Option", [item]) => Type::Option(boxed(item)),
        ("Duration", []) => duration(u64::MAX.into()),
        ("SystemTime", []) => {
            built(within("time"), format!("{} + $0", mark("std::time::UNIX_EPOCH")), vec![duration(1 << 40)])
        }
        ("PathBuf", []) => {
            built(within("path"), format!("{}::from($0)", within("path")), vec![Type::Str.shared()])
        }
        ("Ipv4Addr", []) => {
            built(within("net"), format!("{}::new($0, $1, $2, $3)", within("net")), vec![integer("u8"); 4])
        }
        (_, [])
            if let Some(int) = name.strip_prefix("NonZero").and_then(|width| int(&width.to_lowercase())) =>
        {
            let positive = Type::Int(Int { min: 1, ..int });
            built(within("num"), format!("{}::new($0).unwrap()", within("num")), vec![positive])
        }
        ("Box", [inner]) => pointer(generic("Box"), "Box", inner),
        ("Rc", [inner]) => pointer(generic(&within("rc")), &within("rc"), inner),
        ("Arc", [inner]) => pointer(generic(&within("sync")), &within("sync"), inner),
        ("Cow", [inner @ (Type::Str | Type::Slice(_))]) => {
            let rust = format!("{}<'_, {}>", within("borrow"), api.rust(inner));
            built(rust, format!("{}::from($0)", within("borrow")), vec![owned(inner)])
        }
        ("RangeFrom", [end]) => built(generic(&within("ops")), "$0..", vec![end.clone()]),
        ("RangeTo", [end]) => built(generic(&within("ops")), "..$0", vec![end.clone()]),
        ("Range", [end]) => built(generic(&within("ops")), "$0..$1", vec![end.clone(); 2]),
        ("RangeInclusive", [end]) => built(generic(&within("ops")), "$0..=$1", vec![end.clone(); 2]),
        ("VecDeque" | "HashSet" | "BTreeSet" | "BinaryHeap" | "LinkedList", [item]) => {
            collection(generic(&within("collections")), &within("collections"), item.clone())
        }
        ("HashMap" | "BTreeMap", [_, _]) => collection(
            generic(&within("collections")),
            &within("collections"),
            Type::Tuple(arguments.to_vec()),
        ),
        _ => return None,
    })
}

/// `&Path`, which is made from a string and not by borrowing a `Path`.
pub(super) fn path_reference() -> Type {
    let path = mark("std::path::Path");
    let text = Type::Reference { to: Box::new(Type::Str), mutable: false, forever: true };
    built(format!("&'_ {path}"), format!("{path}::new($0)"), vec![text])
}

fn duration(max_seconds: i128) -> Type {
    let path = mark("std::time::Duration");
    let seconds = Type::Int(Int { name: "u64", min: 0, max: max_seconds });
    let nanoseconds = Type::Int(Int { name: "u32", min: 0, max: 999_999_999 });
    built(&path, format!("{path}::new($0, $1)"), vec![seconds, nanoseconds])
}

fn pointer(rust: String, path: &str, inner: &Type) -> Type {
    match inner {
        Type::Str | Type::Slice(_) => built(&rust, format!("<{rust}>::from($0)"), vec![owned(inner)]),
        _ => built(rust, format!("{path}::new($0)"), vec![inner.clone()]),
    }
}

/// A test fills it from an array.
fn collection(rust: String, path: &str, item: Type) -> Type {
    let template = either(&format!("$0.into_iter().collect::<{rust}>()"), &format!("{path}::from(@0)"));
    built(&rust, template, vec![Type::Vec(Box::new(item))])
}

fn owned(ty: &Type) -> Type {
    match ty {
        Type::Str => Type::String,
        Type::Slice(item) => Type::Vec(item.clone()),
        other => other.clone(),
    }
}
