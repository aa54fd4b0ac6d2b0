//! Conditional compilation.

use crate::attributes::arguments;
use std::collections::BTreeSet;
use syn::{Attribute, Expr, Lit, Meta};

/// The `cfg` options of one compilation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cfg {
    /// Each as `rustc --print cfg` prints it. `None` if they are not known.
    options: Option<BTreeSet<String>>,
    /// Whether `test` may be either, whatever they say.
    may_test: bool,
}

/// What `#[cfg]` attributes make of some code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    /// It is compiled, or may be.
    Live,
    /// It is compiled only because this is a test build.
    TestOnly,
    /// It is not compiled.
    Removed,
}

impl Cfg {
    /// The options in `lines`, each as `rustc --print cfg` prints it: `unix`, `feature="std"`.
    pub fn from_lines<S: AsRef<str>>(lines: impl IntoIterator<Item = S>) -> Self {
        let option = |line: S| match line.as_ref().split_once('=') {
            Some((name, value)) => format!("{}={}", name.trim(), value.trim()),
            None => line.as_ref().trim().to_owned(),
        };
        Self { options: Some(lines.into_iter().map(option).collect()), may_test: false }
    }

    /// These options, under which the code for tests and the code that they replace are both there.
    pub fn with_and_without_tests(self) -> Self {
        Self { may_test: true, ..self }
    }

    /// The lines that [`Cfg::from_lines`] was given.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.options.iter().flatten().map(String::as_str)
    }

    /// Options that are not known: only code that no build compiles is removed.
    pub fn unknown() -> Self {
        Self::default()
    }

    /// Whether code under `attrs` is compiled, other than as test code.
    pub fn is_live(&self, attrs: &[Attribute]) -> bool {
        self.presence(attrs) == Presence::Live
    }

    /// What becomes of code under `attrs`.
    pub fn presence(&self, attrs: &[Attribute]) -> Presence {
        let of = |predicate: &Meta| match self.value_of(predicate) {
            Some(false) => Presence::Removed,
            _ if self.holds(predicate, Some(false)) == Some(false) => Presence::TestOnly,
            _ => Presence::Live,
        };
        let cfgs = self.applied(attrs, "cfg");
        cfgs.iter().flat_map(arguments).map(|predicate| of(&predicate)).max().unwrap_or(Presence::Live)
    }

    /// Whether code under `attrs` is compiled, if that is known.
    pub fn compiles(&self, attrs: &[Attribute]) -> Option<bool> {
        let predicates = self.applied(attrs, "cfg");
        settle(
            predicates.iter().flat_map(arguments).map(|predicate| self.value_of(&predicate)).collect(),
            false,
        )
    }

    /// The value of `predicate`, as `cfg!` takes one, if it is known.
    pub fn value_of(&self, predicate: &Meta) -> Option<bool> {
        self.holds(predicate, self.is_set("test"))
    }

    /// Whether `attrs` hold a `cfg`, and all of them are known to be true.
    pub(crate) fn surely_holds(&self, attrs: &[Attribute]) -> bool {
        self.applied(attrs, "cfg").iter().any(|cfg| !arguments(cfg).is_empty())
            && self.compiles(attrs) == Some(true)
    }

    /// The value of `#[path = "…"]`, also through `cfg_attr`.
    pub(crate) fn path_attribute(&self, attrs: &[Attribute]) -> Option<String> {
        self.applied(attrs, "path").iter().find_map(string_value)
    }

    /// The attributes called `name` that apply, once `cfg_attr` is resolved.
    pub fn applied(&self, attrs: &[Attribute], name: &str) -> Vec<Meta> {
        let relevant = |meta: &&Meta| meta.path().is_ident(name) || meta.path().is_ident("cfg_attr");
        let mut pending: Vec<Meta> =
            attrs.iter().rev().map(|attr| &attr.meta).filter(relevant).cloned().collect();
        let mut found = Vec::new();
        while let Some(meta) = pending.pop() {
            if meta.path().is_ident(name) {
                found.push(meta);
            } else if let [predicate, inner @ ..] = &arguments(&meta)[..]
                && self.value_of(predicate) == Some(true)
            {
                pending.extend(inner.iter().rev().filter(relevant).cloned());
            }
        }
        found
    }

    /// Whether `option`, as `rustc --print cfg` prints it, is set, if that is known.
    pub fn is_set(&self, option: &str) -> Option<bool> {
        Some(self.options.as_ref()?.contains(option)).filter(|_| !(self.may_test && option == "test"))
    }

    /// The value of `predicate`, if it is known, when the option `test` has the value given.
    fn holds(&self, predicate: &Meta, test: Option<bool>) -> Option<bool> {
        let name = predicate.path().get_ident()?.to_string();
        let Meta::List(_) = predicate else {
            return match string_value(predicate) {
                Some(value) => self.is_set(&format!("{name}=\"{value}\"")),
                None if name == "test" => test,
                None if matches!(predicate, Meta::Path(_)) && !crate::discover::is_stand_in(&name) => {
                    self.is_set(&name)
                }
                None => None,
            };
        };
        let values: Vec<_> = arguments(predicate).iter().map(|inner| self.holds(inner, test)).collect();
        match name.as_str() {
            "all" => settle(values, false),
            "any" => settle(values, true),
            "not" => values.first()?.map(|value| !value),
            _ => None,
        }
    }
}

/// `all` or `any` of values that may be unknown: one that is `decisive` settles it.
fn settle(values: Vec<Option<bool>>, decisive: bool) -> Option<bool> {
    match values.contains(&Some(decisive)) {
        true => Some(decisive),
        false => values.iter().all(Option::is_some).then_some(!decisive),
    }
}

fn string_value(meta: &Meta) -> Option<String> {
    match &meta.require_name_value().ok()?.value {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use syn::parse::Parser;

    fn presence(cfg: &Cfg, attrs: &str) -> Presence {
        cfg.presence(&Attribute::parse_outer.parse_str(attrs).unwrap())
    }

    #[test]
    fn predicates_follow_the_options() {
        let cfg = Cfg::from_lines(["unix", "test", "feature=\"std\""]);
        for (attrs, expected) in [
            ("#[cfg(all(unix, feature = \"std\"))]", Presence::Live),
            ("#[cfg(true)] #[inline]", Presence::Live),
            ("#[cfg(any(test, unix))]", Presence::Live),
            ("#[cfg(any(test, windows))]", Presence::TestOnly),
            ("#[cfg(not(test))]", Presence::Removed),
            ("#[cfg(false)]", Presence::Removed),
            ("#[cfg_attr(unix, cfg_attr(test, cfg(windows)))]", Presence::Removed),
        ] {
            assert_eq!(presence(&cfg, attrs), expected, "{attrs}");
        }
    }

    #[test]
    fn unknown_options_still_tell_test_code() {
        assert_eq!(presence(&Cfg::unknown(), "#[cfg(all(test, unix))]"), Presence::TestOnly);
        assert_eq!(presence(&Cfg::unknown(), "#[cfg(windows)]"), Presence::Live);
    }
}
