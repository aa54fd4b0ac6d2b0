//! The lines of a harness that look at values. Each goes by the type that a signature names, as far in as a test could.

use super::{Harness, call};
use crate::api::{Api, CallableId, CallableKind, CallableUse, ObjectId, Type};
use gbt_model::generation::Access;

/// The most items of a list that are looked into.
const MAX_ITEMS: usize = 6;

impl Harness {
    /// Looks at `r`, which `id` has just given.
    pub(super) fn look_at_result(&mut self, api: &Api, id: CallableId) {
        self.look_at(api, id, "Result", "r", &api[id].result);
    }

    /// Looks at an argument of `id`, `when` being before or after the call.
    pub(super) fn look_at_argument(&mut self, api: &Api, id: CallableId, index: usize, when: &str) {
        self.look_at(
            api,
            id,
            &format!("{when}({index})"),
            &format!("v{index}"),
            api[id].parameters[index].ty.peeled(),
        );
    }

    fn look_at(&mut self, api: &Api, id: CallableId, root: &str, variable: &str, ty: &Type) {
        // Where the signature has misled, the value may still have a literal or a text.
        let (ty, owner) = match api[id].allows(CallableUse::Look) {
            true => (ty, CallableUse::Look),
            false => (&Type::Unknown, CallableUse::Call),
        };
        if self.observes {
            let look = self.look(api, ty);
            self.line(
                &format!("if s.at(CheckRoot::{root}) {{ let v = &{variable}; {look} }}"),
                [(id, owner)],
            );
        }
    }

    /// The function that looks into an object.
    pub(super) fn views(&mut self, api: &Api, id: ObjectId) {
        let all = api[id].views.iter().map(|view| (*view, CallableUse::View));
        self.line(
            &format!("fn gbt_look_{}(s: &mut Session, v: &{}) {{", id.0, api.rust(&Type::Object(id))),
            all.clone(),
        );
        for (view, usage) in all {
            let (callable, access) = (&api[view], format!("View({})", view.0));
            let line = match callable.kind {
                CallableKind::Variant => {
                    format!("if let {} {{ .. }} = v {{ {} }}", callable.template, inside(&access, 0, PRESENT))
                }
                CallableKind::Payload(_) => {
                    format!(
                        "if let {} = v {{ {} }}",
                        callable.template,
                        inside(&access, 1, &self.look(api, &callable.result))
                    )
                }
                CallableKind::Field => inside(
                    &access,
                    1,
                    &format!("let v = &v.{}; {}", callable.name, self.look(api, &callable.result)),
                ),
                _ => inside(
                    &access,
                    2,
                    &format!(
                        "let a0 = v; let r = {}; let v = &r; {}",
                        call(api, view),
                        self.look(api, &callable.result)
                    ),
                ),
            };
            self.line(&line, [(view, usage)]);
        }
        self.line("}", []);
    }

    /// The statements that look at `v`, a reference to a `ty`.
    fn look(&mut self, api: &Api, ty: &Type) -> String {
        let accesses = if ty.is_plain() { Vec::new() } else { api.accesses(ty) };
        let mut parts = String::new();
        for &access in &accesses {
            let look = self.look(api, api.inside(ty, access));
            parts += &match access {
                Access::Item(_) => format!(
                    "s.note(Stated::Length(v.len() as u64)); for (i, v) in v.iter().enumerate().take({MAX_ITEMS}) {{ {} }}",
                    inside("Item(i as u32)", 0, &look)
                ),
                Access::Part(index) => {
                    inside(&format!("Part({index})"), 0, &format!("let v = &v.{index}; {look}"))
                }
                variant => format!(
                    "if let {variant:?}(v) = v {{ {} }}",
                    inside(&format!("{variant:?}"), 0, &format!("{PRESENT} {look}"))
                ),
            };
        }
        if accesses == [Access::Some] {
            parts += &format!(" else {{ {} }}", inside("None", 0, PRESENT));
        }
        match ty.object().map(|id| (id, &api[id])) {
            _ if ty.is_unit() => return String::new(),
            _ if !accesses.is_empty() => {}
            Some((id, object)) if !object.views.is_empty() => {
                self.seen.extend((!self.seen.contains(&id)).then_some(id));
                parts = format!("observe!(text s, v, UseDebug::Never); gbt_look_{}(s, v);", id.0);
            }
            // What its methods can show is not pinned through its private fields.
            Some((_, object)) if object.methods.iter().any(|method| !api[*method].result.is_unit()) => {
                parts = "observe!(text s, v, UseDebug::AtLast);".into();
            }
            _ => parts = "observe!(text s, v, UseDebug::Always);".into(),
        }
        // That there is a value may hold, though the value varies.
        let is_plain_option = ty.is_plain() && matches!(ty.peeled(), Type::Option(_));
        let presence = if is_plain_option {
            format!("if v.is_some() {{ {} }}", inside("Some", 0, PRESENT))
        } else {
            String::new()
        };
        format!("if !observe!(literal s, v) {{ {parts} }} {presence}")
    }
}

const PRESENT: &str = "s.note(Stated::Present);";

fn inside(access: &str, deeper: u32, look: &str) -> String {
    format!("s.inside(Access::{access}, {deeper}, &mut |s| {{ {look} Some(()) }});")
}
