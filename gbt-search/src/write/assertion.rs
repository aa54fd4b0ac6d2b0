//! Assertions, from what the harness saw.

use super::spot::{SpotForm, ValueSpot, form_of};
use super::statements::Statements;
use crate::api::template::{self, Hole};
use crate::api::{CallableId, CallableKind, Type};
use crate::claims::Assertion;
use gbt_model::generation::{Access, Stated};
use std::collections::BTreeMap;

impl<'a> Statements<'a> {
    /// Writes `claims`, which are all about the value at `root`, to which the first `taken` steps of their paths lead.
    pub(super) fn assertions(&mut self, root: &ValueSpot<'a>, taken: usize, claims: &[&Assertion]) {
        let checks = self.sightings.checks;
        let paths = Vec::from_iter(claims.iter().map(|claim| &checks[claim.head].path[..]));
        let mut bound = BTreeMap::new();
        for (claim, path) in claims.iter().zip(&paths) {
            let seen = &checks[claim.head].seen;
            let end = path.len() - usize::from(*seen == Stated::Present);
            let mut spot = root.clone();
            for at in taken..end {
                spot = match self.variant_of(path[at]) {
                    Some(variant) => {
                        if !bound.contains_key(&format!("{:?}", &path[..=at])) {
                            self.take_apart(&spot, variant, &path[..at], &paths, &mut bound);
                        }
                        let text = bound[&format!("{:?}", &path[..=at])].clone();
                        ValueSpot { text, ty: self.api.inside(spot.ty, path[at]), form: SpotForm::Borrowed }
                    }
                    None => self.inside(&spot, path[at]),
                };
            }
            let line = self.assertion(&spot, claim, path.last().copied());
            self.lines.push(line);
        }
    }

    /// The variant whose field `access` is.
    pub(super) fn variant_of(&self, access: Access) -> Option<CallableId> {
        match access {
            Access::View(view)
                if let CallableKind::Payload(variant) = self.api.callables[view as usize].kind =>
            {
                Some(variant)
            }
            _ => None,
        }
    }

    /// Binds the fields of `variant`, at `way`, that some of `paths` lead through.
    fn take_apart(
        &mut self,
        spot: &ValueSpot<'_>,
        variant: CallableId,
        way: &[Access],
        paths: &[&[Access]],
        bound: &mut BTreeMap<String, String>,
    ) {
        let api = self.api;
        let fields = Vec::from_iter(api.ids().filter(|id| api[*id].kind == CallableKind::Payload(variant)));
        let is_tuple = fields.first().is_some_and(|field| api[*field].name == "0");
        let mut patterns = Vec::new();
        for field in fields {
            let (path, name) = ([way, &[Access::View(field.0 as u32)]].concat(), &api[field].name);
            if paths.iter().any(|used| used.starts_with(&path)) {
                let variable =
                    self.variable(if is_tuple { self.hint(&api[field].result, "value") } else { name });
                patterns.push(if is_tuple || variable == *name {
                    variable.clone()
                } else {
                    format!("{name}: {variable}")
                });
                bound.insert(format!("{path:?}"), variable);
            } else if is_tuple {
                patterns.push("_".into());
            }
        }
        let pattern = if is_tuple {
            format!("({})", patterns.join(", "))
        } else {
            format!(" {{ {}, .. }}", patterns.join(", "))
        };
        let path = self.imports.shorten(&api[variant].template);
        self.lines.push(format!(
            "let {path}{pattern} = {} else {{ panic!(\"expected `{}`\") }};",
            spot.reference(),
            api[variant].name
        ));
    }

    /// The part of `spot` that `access` leads to.
    pub(super) fn inside(&mut self, spot: &ValueSpot<'a>, access: Access) -> ValueSpot<'a> {
        let (api, whole) = (self.api, spot.operand());
        let is_owned = matches!(spot.form, SpotForm::Temporary | SpotForm::Operation)
            && !matches!(spot.ty, Type::Reference { .. });
        let (text, form) = match access {
            Access::Item(index) => (format!("{whole}[{index}]"), SpotForm::Place),
            Access::Part(index) => (format!("{whole}.{index}"), SpotForm::Place),
            Access::Cloned => (format!("{whole}.clone()"), SpotForm::Temporary),
            Access::View(view) => {
                let view = &api.callables[view as usize];
                self.needs_runtime |= view.needs_runtime;
                let template = self.imports.shorten(&view.template);
                let text = template::fill(&template, |_, hole| {
                    if hole == Hole::Receiver { whole.clone() } else { spot.reference() }
                });
                (text, if view.kind == CallableKind::Field { SpotForm::Place } else { form_of(&template) })
            }
            _ => {
                let unwrap = match access {
                    Access::Ok if !self.has_debug(api.inside(spot.ty, Access::Err), true) => ".ok().unwrap()",
                    Access::Err if self.has_debug(api.inside(spot.ty, Access::Ok), false) => ".unwrap_err()",
                    Access::Err => ".err().unwrap()",
                    _ => ".unwrap()",
                };
                if is_owned {
                    (whole + unwrap, SpotForm::Temporary)
                } else {
                    (format!("{whole}.as_ref(){unwrap}"), SpotForm::Borrowed)
                }
            }
        };
        ValueSpot { text, ty: api.inside(spot.ty, access), form }
    }

    /// Whether `ty` has `Debug`, or `unknown` if that cannot be told.
    fn has_debug(&self, ty: &Type, unknown: bool) -> bool {
        match ty.peeled() {
            Type::Unknown => unknown,
            Type::Object(id) if self.api[*id].lacks_debug => false,
            Type::Built { parts, .. } => parts.iter().all(|part| self.has_debug(part, unknown)),
            _ => self
                .api
                .accesses(ty)
                .into_iter()
                .all(|access| self.has_debug(self.api.inside(ty, access), unknown)),
        }
    }

    /// `value` with the paths of std imported, unless some of it is text.
    fn with_imports(&mut self, value: &str) -> String {
        let known = ["std::time::Duration", "std::time::UNIX_EPOCH", "std::cmp::Ordering"].into_iter();
        let used = known.filter(|path| value.contains(path) && !value.contains('"'));
        used.fold(value.to_owned(), |value, path| {
            value.replace(path, &self.imports.shorten(&template::mark(path)))
        })
    }

    /// The assertion of `claim` about `spot`. One that only says that a way is open has the value before its `last` step.
    fn assertion(&mut self, spot: &ValueSpot<'_>, claim: &Assertion, last: Option<Access>) -> String {
        let (value, operand) = (spot.value(), spot.operand());
        match &self.sightings.checks[claim.head].seen {
            Stated::Present if let Some(Access::View(variant)) = last => {
                let (api, variant) = (self.api, CallableId(variant as usize));
                let field = api.ids().find(|id| api[*id].kind == CallableKind::Payload(variant));
                let rest = field.map_or("", |field| if api[field].name == "0" { "(..)" } else { " { .. }" });
                format!(
                    "assert!(matches!({}, {}{rest}));",
                    spot.text,
                    self.imports.shorten(&api[variant].template)
                )
            }
            Stated::Present => format!(
                "assert!({operand}.is_{}());",
                format!("{:?}", last.unwrap_or(Access::Some)).to_lowercase()
            ),
            Stated::Comparable => {
                let composed =
                    self.sightings.composed(claim.head, &mut |template| self.imports.shorten(template));
                equal(&value, &self.with_imports(&composed.map(|(text, _)| text).unwrap_or_default()))
            }
            seen => spot.assertion(seen, &mut |value| self.with_imports(value)),
        }
    }
}

impl ValueSpot<'_> {
    /// The assertion that it is as `seen`, which is a value or a text.
    pub(super) fn assertion(&self, seen: &Stated, with_imports: &mut dyn FnMut(&str) -> String) -> String {
        let (value, operand) = (self.value(), self.operand());
        match seen {
            Stated::Present | Stated::Comparable => unreachable!("those need the way to the value"),
            Stated::Literal(text, _) => match text.as_str() {
                "true" => format!("assert!({value});"),
                "false"
                    if self.form == SpotForm::Operation
                        && value.matches(" == ").count() == 1
                        && !value.contains('"') =>
                {
                    format!("assert!({});", value.replace(" == ", " != "))
                }
                "false" => {
                    format!("assert!(!{});", if self.form == SpotForm::Operation { operand } else { value })
                }
                "[]" | "[].into()" => format!("assert!({operand}.is_empty());"),
                _ => equal(&value, &with_imports(text)),
            },
            Stated::Length(0) => format!("assert!({operand}.is_empty());"),
            Stated::Length(length) => equal(&format!("{operand}.len()"), &length.to_string()),
            Stated::Display(text) if text == "NaN" && matches!(self.ty.peeled(), Type::Float { .. }) => {
                format!("assert!({operand}.is_nan());")
            }
            Stated::Display(text) => equal(&format!("{operand}.to_string()"), &format!("{text:?}")),
            Stated::Debug(text) => {
                equal(&format!("format!(\"{{:?}}\", {})", self.text), &format!("{text:?}"))
            }
        }
    }
}

fn equal(left: &str, right: &str) -> String {
    format!("assert_eq!({left}, {right});")
}
