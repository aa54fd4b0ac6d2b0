//! The types of other crates, whose source is not read.
//!
//! Each gets the constructors that such types tend to have, and the compiler refuses those that it lacks.

use super::standard::integer;
use super::template::mark;
use super::types::Types;
use super::{ApiObject, CallParameter, Callable, CallableKind, Int, ObjectKind, Type};
use gbt_program::syntax::is_standard_crate;

/// Types of std whose values would tie a test to the machine, or that no call can make.
const UNMADE: [&str; 8] = ["Instant", "Path", "Formatter", "Context", "File", "Command", "OsStr", "CStr"];

/// Errors that have no constructor, each after its crate and with a call that gives it.
const FAILURES: [(&str, &str, &str); 7] = [
    ("std", "ParseIntError", r#""".parse::<i32>()"#),
    ("std", "ParseFloatError", r#""".parse::<f64>()"#),
    ("std", "AddrParseError", r#""".parse::<std::net::IpAddr>()"#),
    ("std", "TryFromIntError", "<u8 as std::convert::TryFrom<i8>>::try_from(-1)"),
    ("std", "FromUtf8Error", "String::from_utf8(vec![255])"),
    ("std", "Utf8Error", "std::str::from_utf8(&vec![255])"),
    ("serde_json", "Error", r#"serde_json::from_str::<()>("")"#),
];

impl Types<'_> {
    /// `Result<ok, error>`.
    pub fn result(&mut self, ok: Type, error: Type) -> Type {
        let arguments = format!("<{}, {}>", self.api.rust(&ok), self.api.rust(&error));
        let (kind, path) = (ObjectKind::Result(ok.clone(), error.clone()), "std::result::Result".to_owned());
        let (result, is_new) =
            self.intern(ApiObject { kind, path, arguments, name: "Result".into(), ..ApiObject::default() });
        for (name, side) in [("Ok", ok), ("Err", error)].into_iter().filter(|_| is_new) {
            self.maker(CallableKind::Literal, name, format!("{name}($0)"), vec![side], result.clone());
        }
        result
    }

    /// The type at `path`, if a test can name it and no harm comes of making one.
    pub fn foreign(&mut self, path: &[String], arguments: &[Type]) -> Option<Type> {
        let [krate, modules @ .., name] = path else { return None };
        let krate = if is_standard_crate(krate) { "std" } else { krate };
        let is_known = krate == "std" || self.dependencies.features.contains_key(krate);
        if !is_known || self.dependencies.worldly.contains(krate) || UNMADE.contains(&&**name) {
            return None;
        }
        let module = Vec::from_iter([krate].into_iter().chain(modules.iter().map(String::as_str))).join("::");
        let path = mark(&format!("{module}::{name}"));
        let written = Vec::from_iter(arguments.iter().map(|ty| self.api.rust(ty))).join(", ");
        let written = if written.is_empty() { written } else { format!("<{written}>") };
        let object =
            ApiObject { path: path.clone(), arguments: written, name: name.clone(), ..ApiObject::default() };
        let (ty, is_new) = self.intern(object);
        if is_new {
            let path = if arguments.is_empty() { path } else { self.api.rust(&ty).replacen("`<", "`::<", 1) };
            self.guess_makers(&ty, [&module, name, &path], arguments);
        }
        Some(ty)
    }

    fn guess_makers(&mut self, ty: &Type, [module, name, path]: [&str; 3], arguments: &[Type]) {
        let (text, optional) = (Type::Str.shared(), Type::Option(Box::new(ty.clone())));
        let within = |name, min, max| Type::Int(Int { name, min, max });
        let fallible = self.result(ty.clone(), Type::Unknown);
        let mut guess = |function: &str, template: String, parameters: Vec<Type>, result: &Type| {
            self.maker(CallableKind::Builder, function, template, parameters, result.clone());
        };
        let mut call = |function: &str, holes: &str, parameters, result: &Type| {
            guess(function, format!("{path}::{function}({holes})"), parameters, result);
        };
        match (module.split("::").next(), name, arguments) {
            (_, "Uuid", _) => call("from_u128", "$0", vec![within("u128", 0, 1 << 32)], ty),
            (_, "DateTime", _) => call("from_timestamp", "$0, 0", vec![within("i64", 0, 1 << 33)], &optional),
            (Some("chrono"), "Utc", _) => guess("utc", path.into(), Vec::new(), ty),
            (_, "OffsetDateTime", _) => {
                call("from_unix_timestamp", "$0", vec![within("i64", 0, 1 << 33)], &fallible)
            }
            (_, "NaiveDate", _) => {
                let parts = vec![within("i32", 1, 9999), within("u32", 1, 12), within("u32", 1, 31)];
                call("from_ymd_opt", "$0, $1, $2", parts, &optional);
            }
            (_, "Duration" | "TimeDelta", _) => {
                call("seconds", "$0", vec![within("i64", -1 << 40, 1 << 40)], ty)
            }
            (_, "Ordering", _) if module == "std::cmp" => {
                ["Less", "Equal", "Greater"]
                    .into_iter()
                    .for_each(|name| guess(name, format!("{path}::{name}"), Vec::new(), ty));
            }
            (Some(krate), ..)
                if let Some((_, _, failure)) =
                    FAILURES.iter().find(|known| (known.0, known.1) == (krate, name)) =>
            {
                guess("failure", format!("{failure}.unwrap_err()"), Vec::new(), ty);
            }
            (_, "IpAddr", _) => call("from", "$0", vec![Type::Array(Box::new(integer("u8")), 4)], ty),
            (_, "SocketAddr", _) => {
                call("from", "($0, $1)", vec![Type::Array(Box::new(integer("u8")), 4), integer("u16")], ty);
            }
            (Some("anyhow" | "eyre"), ..) => call("msg", "$0", vec![Type::String], ty),
            (_, "Error", _) if module == "std::io" => call("other", "$0", vec![Type::String], ty),
            (_, _, [_]) if name.ends_with("Sender") || name.ends_with("Receiver") => {
                for channel in ["channel()", "channel(8)", "unbounded_channel()"] {
                    guess(
                        "channel",
                        format!("{module}::{channel}.{}", u8::from(name.ends_with("Receiver"))),
                        Vec::new(),
                        ty,
                    );
                }
            }
            (_, _, [inner]) => {
                call("new", "$0", vec![inner.clone()], ty);
                call("default", "", Vec::new(), ty);
            }
            _ => {
                let bytes = Type::Vec(Box::new(integer("u8")));
                ["default", "new"].into_iter().for_each(|function| call(function, "", Vec::new(), ty));
                for source in [text.clone(), bytes, integer("i64"), Type::Bool] {
                    // Text that it must own would outlive no test.
                    call("from", "$0", vec![if source == text { Type::String } else { source }], ty);
                }
                guess("parse", format!("@0.parse::<{path}>()"), vec![text], &fallible);
            }
        }
    }

    /// Adds a way to make a `result` that runs none of the workspace's code.
    pub fn maker(
        &mut self,
        kind: CallableKind,
        name: &str,
        template: String,
        parameters: Vec<Type>,
        result: Type,
    ) {
        let generic = matches!(name, "from" | "Ok" | "Err");
        let parameters =
            parameters.into_iter().map(|ty| CallParameter { generic, ..CallParameter::of("value", ty) });
        self.api.add(Callable::new(kind, name, template, parameters.collect(), result));
    }
}
