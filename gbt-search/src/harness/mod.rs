//! The source of the harness, and the messages that it reads and writes.
//!
//! The harness is an interpreter of [`Candidate`](crate::Candidate)s that is compiled once. Its loop is in the runtime;
//! what is written here is one line for each use of each callable, so that a compiler error names what to leave out.

mod looks;
mod messages;

use crate::api::template::{self, Hole};
use crate::api::{Api, CallableId, CallableUse, Executor, ObjectId, ObjectKind, Type};
use gbt_model::generation::Access;
use std::collections::BTreeSet;

/// The source of a harness.
#[derive(Clone, Debug, Default)]
pub struct Harness {
    /// A program that needs the crate under test, its dependencies, and the runtime.
    pub text: String,
    /// What each line cannot do without.
    owners: Vec<LineOwner>,
    /// The marked paths in it.
    paths: BTreeSet<String>,
    /// The objects that it makes, and those that it looks into.
    made: Vec<ObjectId>,
    seen: Vec<ObjectId>,
    observes: bool,
}

#[derive(Clone, Debug)]
enum LineOwner {
    Uses(Vec<(CallableId, CallableUse)>),
    Helper(String),
}

impl Harness {
    /// The harness for everything in `api` that can be called. One that `observes` is for a build with the switches of
    /// mutants, and looks at what the calls give. Any other is for a build with counters.
    pub fn new(api: &Api, observes: bool) -> Self {
        let mut harness = Self { observes, ..Self::default() };
        harness.prelude(api);
        harness.line("fn gbt_call(s: &mut Session) -> Option<()> { match s.number()? {", []);
        api.targets().for_each(|id| harness.line(&format!("{} => gbt_call_{}(s),", id.0, id.0), []));
        harness.line("_ => None } }", []);
        api.targets().for_each(|id| harness.target(api, id));
        // Making or looking into one object can bring in more.
        for next in 0.. {
            let Some(&id) = harness.made.get(next) else { break };
            harness.object(api, id);
        }
        for next in 0.. {
            let Some(&id) = harness.seen.get(next) else { break };
            harness.views(api, id);
        }
        let paths = std::mem::take(&mut harness.paths);
        let mut declared = BTreeSet::new();
        for helper in api.helpers.needed_by(paths.iter().map(String::as_str)) {
            let imports = helper
                .imports
                .iter()
                .map(|(name, path)| format!("use {path} as {name};"))
                .filter(|line| declared.insert(line.clone()));
            for line in imports.chain(helper.text.lines().map(String::from)) {
                harness.text += &(line + "\n");
                harness.owners.push(LineOwner::Helper(helper.name.clone()));
            }
        }
        harness
    }

    /// Takes out of `api` what caused the compiler's `errors`, each a line from 1 and a message. False if nothing did.
    pub fn refuse<'a>(&self, api: &mut Api, errors: impl IntoIterator<Item = (usize, &'a str)>) -> bool {
        let mut has_changed = false;
        for (line, message) in errors {
            match line.checked_sub(1).and_then(|index| self.owners.get(index)) {
                Some(LineOwner::Uses(uses)) if !uses.is_empty() => {
                    uses.iter().for_each(|(id, usage)| api.refuse(*id, *usage, message))
                }
                Some(LineOwner::Helper(name)) => api.helpers.0.retain(|helper| helper.name != *name),
                _ => continue,
            }
            has_changed = true;
        }
        api.settle();
        has_changed
    }

    fn line(&mut self, text: &str, uses: impl IntoIterator<Item = (CallableId, CallableUse)>) {
        self.text += &template::map_paths(&template::for_harness(text), |path| {
            self.paths.insert(path.to_owned());
            path.to_owned()
        });
        self.text.push('\n');
        self.owners.push(LineOwner::Uses(uses.into_iter().collect()));
    }

    fn prelude(&mut self, api: &Api) {
        let switches = match self.observes {
            true => "Some((__gbt_mutation::mutation::begin_trial, __gbt_mutation::mutation::end_trial))",
            false => "None",
        };
        self.line("use __gbt::distance::{Session, dispatch::*, observe};", []);
        let harnessed = format!(
            "__gbt::distance::Harnessed {{ call: gbt_call, around: gbt_around, switches: {switches} }}"
        );
        self.line(&format!("fn main() {{ __gbt::distance::serve({harnessed}) }}"), []);
        let wait = "fn gbt_wait<F: std::future::Future>(s: &mut Session, future: F) -> Option<F::Output>";
        if matches!(api.executor, Executor::Tokio { .. }) && api.ids().any(|id| api[id].needs_runtime) {
            self.line("thread_local!(static GBT_TOKIO: std::cell::RefCell<Option<tokio::runtime::Runtime>> = Default::default());", []);
            let within = "GBT_TOKIO.with_borrow(|tokio| { let _entered = tokio.as_ref().map(|tokio| tokio.enter()); run() })";
            let start = format!("GBT_TOKIO.set(Some({}))", Executor::TOKIO_RUNTIME);
            self.line(
                &format!(
                    "fn gbt_around(run: &mut dyn FnMut()) {{ {start}; {within}; drop(GBT_TOKIO.take()) }}"
                ),
                [],
            );
            self.line(
                &format!(
                    "{wait} {{ GBT_TOKIO.with_borrow(|tokio| tokio.as_ref()?.block_on(s.bounded(future))) }}"
                ),
                [],
            );
        } else {
            self.line("fn gbt_around(run: &mut dyn FnMut()) { run() }", []);
            self.line(&format!("{wait} {{ s.wait(future) }}"), []);
        }
    }

    /// The function that makes `id` as a call of the test itself.
    fn target(&mut self, api: &Api, id: CallableId) {
        let (called, changed) = ([(id, CallableUse::Call)], || {
            (0..api[id].parameters.len()).filter(move |at| api[id].may_change(*at))
        });
        let (values, borrows) = self.arguments(api, id, 0, false);
        self.line(&format!("fn gbt_call_{}(s: &mut Session) -> Option<()> {{ {values}", id.0), called);
        changed().for_each(|index| self.look_at_argument(api, id, index, "Before"));
        self.line(
            &format!("{{ {borrows} let r = {}; s.called(); s.refused |= observe!(refuses r);", call(api, id)),
            called,
        );
        self.look_at_result(api, id);
        self.line("}", called);
        changed().for_each(|index| self.look_at_argument(api, id, index, "After"));
        self.line("Some(()) }", called);
    }

    fn object(&mut self, api: &Api, id: ObjectId) {
        let object = &api[id];
        let (ty, makers) =
            (api.rust(&Type::Object(id)), object.makers.iter().map(|maker| (*maker, CallableUse::Make(id))));
        // A loan ends with its function.
        let (signature, ty, made) = match object.kind {
            ObjectKind::Loan { owner, .. } => {
                (format!(", owner: &mut {}) -> Option<()>", api.rust(&Type::Object(owner))), ty, "()")
            }
            _ => {
                (format!(") -> Option<{}>", ty.replace("'_", "'static")), ty.replace("'_", "'static"), "made")
            }
        };
        let head = format!(
            "fn gbt_make_{}(s: &mut Session{signature} {{ let mut made: {ty} = match s.number()? {{",
            id.0
        );
        self.line(&head, makers.clone());
        for (maker, usage) in makers.clone() {
            let (mut values, borrows) = self.arguments(api, maker, 0, object.borrows);
            let mut loans = String::new();
            for index in (0..api[maker].parameters.len())
                .filter(|at| self.observes && object.borrows && api[maker].parameters[*at].ty.is_buffer())
            {
                values += &format!("let (a{index}, l{index}) = Session::lend(std::mem::take(a{index})); ");
                loans += &format!("s.lent({index}, l{index}); ");
            }
            let taken = api[maker].way_to(id).iter().fold("r".to_owned(), |value, access| match access {
                Access::Ok => format!("{value}.ok()?"),
                Access::Err => format!("{value}.err()?"),
                Access::Item(_) => format!("{value}.into_iter().next()?"),
                Access::Part(index) => format!("{value}.{index}"),
                Access::Cloned => format!("{value}.clone()"),
                _ => format!("{value}?"),
            });
            let refusal = if api[maker].way_to(id).contains(&Access::Err) { "s.refused = true;" } else { "" };
            let body = format!(
                "{values} {borrows} let r = {}; s.called(); {loans}{refusal} {taken}",
                call(api, maker)
            );
            self.line(&format!("{} => {{ {body} }}", maker.0), [(maker, usage)]);
        }
        self.line("_ => return None }; for _ in 0..s.number()? { match s.number()? {", makers.clone());
        for &method in &object.methods {
            let (values, borrows) = self.arguments(api, method, 1, object.borrows);
            let receiver = format!("let a0 = {}made;", template::borrow(api[method].changes_receiver()));
            let body = format!("{values} {borrows} {receiver} let r = {}; s.called();", call(api, method));
            let can_fail = api.accesses(&api[method].result).contains(&Access::Err);
            let body = body + if can_fail { " s.refused |= observe!(refuses r);" } else { "" };
            self.line(&format!("{} => {{ {body}", method.0), [(method, CallableUse::Step)]);
            self.look_at_result(api, method);
            self.line("}", [(method, CallableUse::Step)]);
        }
        self.line(&format!("_ => return None }} }} Some({made}) }}"), makers);
    }

    /// The statements that read the arguments of `id` from `first` on, and those that borrow them. They may be `kept` for ever.
    fn arguments(&mut self, api: &Api, id: CallableId, first: usize, kept: bool) -> (String, String) {
        let (mut values, mut borrows) = (String::new(), String::new());
        for (index, parameter) in api[id].parameters.iter().enumerate().skip(first) {
            match &parameter.ty {
                Type::Reference { to, mutable, forever: false } if !kept => {
                    let (borrow, whole) =
                        (template::borrow(*mutable), if to.is_unsized() { "[..]" } else { "" });
                    values += &format!("let mut v{index} = {}; ", self.read(api, to));
                    borrows += &format!("let a{index} = {borrow}v{index}{whole}; ");
                }
                ty => values += &format!("let mut a{index} = {}; ", self.read(api, ty)),
            }
        }
        (values, borrows)
    }

    /// The expression that reads a `ty`, or its owned form if it has no size.
    fn read(&mut self, api: &Api, ty: &Type) -> String {
        match ty {
            Type::Bool => "(s.number()? != 0)".into(),
            Type::Char => "s.char()?".into(),
            Type::Int(int) => format!("(s.int()? as {})", int.name),
            Type::Float { .. } => format!("(s.float()? as {})", api.rust(ty)),
            Type::Str | Type::String => "s.text()?".into(),
            Type::Reference { to, mutable, .. } => {
                let (borrow, whole) = (template::borrow(*mutable), if to.is_unsized() { "[..]" } else { "" });
                format!("({borrow}(*Box::leak(Box::new({}))){whole})", self.read(api, to))
            }
            Type::Slice(item) | Type::Vec(item) if api.depth_of(item).is_none() => "Vec::new()".into(),
            Type::Option(item) if api.depth_of(item).is_none() => "None".into(),
            Type::Slice(item) | Type::Vec(item) => format!("s.list(|s| Some({}))?", self.read(api, item)),
            Type::Array(item, length) => {
                format!("s.array::<_, {length}>(|s| Some({}))?", self.read(api, item))
            }
            Type::Option(item) => format!("s.list(|s| Some({}))?.pop()", self.read(api, item)),
            Type::Tuple(parts) => template::tuple(parts.iter().map(|part| self.read(api, part)).collect()),
            Type::Built { template, parts, .. } => {
                let parts = parts
                    .iter()
                    .enumerate()
                    .map(|(index, part)| format!("let p{index} = {}; ", self.read(api, part)));
                let built = template::fill(template, |index, _| format!("p{index}"));
                format!("({{ {}{built} }})", parts.collect::<String>())
            }
            Type::Object(id) => {
                self.made.extend((!self.made.contains(id)).then_some(*id));
                format!(
                    "gbt_make_{}(s{})?",
                    id.0,
                    if matches!(api[*id].kind, ObjectKind::Loan { .. }) { ", &mut made" } else { "" }
                )
            }
            Type::Unknown => unreachable!("what takes such a value is never called"),
        }
    }
}

/// The call of `id`, on the arguments `a0`, `a1` and so on.
fn call(api: &Api, id: CallableId) -> String {
    template::fill(&api[id].template.replace(template::OWNER, "(*owner)"), |index, hole| {
        match (&api[id].parameters[index].ty, hole) {
            (Type::Reference { .. }, Hole::Receiver) => format!("(*a{index})"),
            _ => format!("a{index}"),
        }
    })
}
