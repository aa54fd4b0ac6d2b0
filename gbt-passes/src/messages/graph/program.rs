//! What is known about the whole program, and the graph that follows from it.

use super::flow::FlowBuilder;
use super::values::Holdings;
use crate::messages::names::FileScope;
use gbt_model::messages::{Channel, Flow, Graph, Op, OpSite, Place, ThreadSite};
use gbt_syntax::Function;
use gbt_syntax::body::Body;
use std::collections::{BTreeMap, BTreeSet};
use syn::visit::{self, Visit};

/// Somewhere that a value is kept.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Holder {
    /// A variable: its function, and its number among that function's bindings.
    Local(usize, usize),
    /// A field: its name, and its struct or variant.
    Field(String, String),
    Static(String),
    Parameter(usize, usize),
    Result(usize),
    /// The messages of the channels made at a place.
    Payload(Place),
}

/// A function, or a closure that runs as a thread. The functions come first, in their own order.
#[derive(Default)]
pub(super) struct ThreadBody {
    pub function: usize,
    pub spawn: Option<(Place, Setting)>,
    pub flow: FlowBuilder,
    pub callers: Vec<Setting>,
}

/// The body and the loops around an expression.
#[derive(Clone)]
pub(super) struct Setting {
    pub body: usize,
    pub loops: Vec<usize>,
}

/// What one round finds.
#[derive(Default)]
pub(super) struct RoundFindings {
    pub bodies: Vec<ThreadBody>,
    /// Whether each channel is bounded, and where it is made.
    pub channels: BTreeMap<Place, (bool, Setting)>,
    /// The channels and the bodies of each site.
    pub sites: BTreeMap<(Place, Op), (BTreeSet<Place>, BTreeSet<usize>)>,
}

/// What is known so far.
#[derive(Default)]
pub(super) struct Facts<'a> {
    pub functions: Vec<(&'a Function, FileScope<'a>)>,
    by_name: BTreeMap<&'a str, Vec<usize>>,
    /// The names of the program's own structs, enums and variants.
    types: BTreeSet<String>,
    slots: BTreeMap<Holder, Holdings>,
    learned: bool,
    /// Where tokio's channels are made, and whether each is a oneshot, whose receiver is a future.
    pub of_tokio: BTreeMap<Place, bool>,
    pub found: RoundFindings,
}

impl<'a> Facts<'a> {
    pub fn new(crates: &'a [gbt_program::Program]) -> Self {
        let (mut program, mut seen, mut declared) = (Self::default(), BTreeSet::new(), Vec::new());
        for source in crates {
            for file in &source.files {
                let scope = FileScope { file, program: source };
                Declarations { scope: &scope, types: &mut program.types, slots: &mut declared }
                    .visit_file(&file.ast);
                let fresh = |function: &&Function| seen.insert((&file.context.file, function.range.start));
                // A site inside a macro is reported at the macro's call, which is not known here.
                for function in file.functions.iter().filter(|function| !function.in_macro).filter(fresh) {
                    let name = file.source.slice(function.name_range.clone());
                    program.by_name.entry(name).or_default().push(program.functions.len());
                    program.functions.push((function, scope));
                }
            }
        }
        declared.into_iter().for_each(|(slot, value)| program.store(slot, value));
        program
    }

    /// Has `walk` go over each function once, and returns whether that taught anything.
    pub fn round(&mut self, walk: impl Fn(&mut Self, usize)) -> bool {
        let bodies =
            (0..self.functions.len()).map(|function| ThreadBody { function, ..ThreadBody::default() });
        self.found = RoundFindings { bodies: bodies.collect(), ..RoundFindings::default() };
        self.learned = false;
        (0..self.functions.len()).for_each(|function| walk(self, function));
        self.learned
    }

    pub fn load(&self, slot: &Holder) -> Holdings {
        self.slots.get(slot).cloned().unwrap_or_default()
    }

    pub fn store(&mut self, slot: Holder, value: Holdings) {
        let value = value.with_types(|name| self.types.contains(name));
        // Every field has a slot, even an empty one, so that its owners can be found.
        if value != Holdings::default() || matches!(slot, Holder::Field(..)) {
            self.learned |= self.slots.entry(slot).or_default().absorb(value);
        }
    }

    /// The fields called `name` that `base` may have: those of its types, or else the only one so called.
    pub fn fields(&self, base: &Holdings, name: &str) -> Vec<Holder> {
        let slots = self.slots.range(Holder::Field(name.to_owned(), String::new())..).map(|(slot, _)| slot);
        let named: Vec<_> =
            slots.take_while(|slot| matches!(slot, Holder::Field(field, _) if field == name)).collect();
        let is_only = named.len() == 1 && base.types().next().is_none() && name.parse::<usize>().is_err();
        let fits =
            |slot: &&Holder| matches!(slot, Holder::Field(_, owner) if base.types().any(|ty| ty == owner));
        named.into_iter().filter(|slot| is_only || fits(slot)).cloned().collect()
    }

    /// The name of the type that `function` is a method of.
    pub fn owner(&self, function: usize) -> Option<String> {
        let syn::Type::Path(ty) = self.functions[function].0.owner.as_ref()?.self_type.as_ref()? else {
            return None;
        };
        Some(ty.path.segments.last()?.ident.to_string())
    }

    /// The functions called `name` whose owner `fits`.
    pub fn named(&self, name: &str, fits: impl Fn(Option<&str>) -> bool) -> Vec<usize> {
        let all = self.by_name.get(name).into_iter().flatten().copied();
        all.filter(|function| fits(self.owner(*function).as_deref())).collect()
    }

    pub fn into_graph(self, code: &[Body]) -> Graph {
        let found = &self.found;
        let spawns = found.bodies.iter().filter_map(|body| body.spawn.as_ref());
        let mut threads: Vec<_> = spawns
            .map(|(at, setting)| ThreadSite { at: at.clone(), repeated: found.repeats(setting, None) })
            .collect();
        threads.sort_by(|a, b| a.at.cmp(&b.at));
        let channel = |(at, (bounded, _)): (&Place, &(bool, Setting))| Channel {
            at: at.clone(),
            bounded: *bounded,
            many_senders: found.has_many(at, Op::sends),
            many_receivers: found.has_many(at, Op::receives),
        };
        let site = |((at, op), (channels, _)): (&(Place, Op), &(BTreeSet<Place>, _))| OpSite {
            at: at.clone(),
            op: *op,
            channels: channels.clone(),
        };
        let flow = |body: &ThreadBody| Flow {
            function: self.functions[body.function].0.name.clone(),
            spawned_at: body.spawn.as_ref().map(|(at, _)| at.clone()),
            nodes: body.flow.finish(&code[body.function]),
        };
        Graph {
            threads,
            channels: found.channels.iter().map(channel).collect(),
            sites: found.sites.iter().map(site).collect(),
            flows: found.bodies.iter().map(flow).filter(|flow| !flow.nodes.is_empty()).collect(),
        }
    }
}

impl RoundFindings {
    /// Whether several threads may be at the sites, of the kind that `is_end` picks, of one channel made at `at`.
    fn has_many(&self, at: &Place, is_end: fn(Op) -> bool) -> bool {
        let sites = self.sites.iter().filter(|((_, op), (channels, _))| is_end(*op) && channels.contains(at));
        let mut open: Vec<_> = sites.flat_map(|(_, (_, bodies))| bodies).copied().collect();
        // Each thread is its spawned body, or `None` for the one that calls in from outside.
        let (mut seen, mut threads) = (BTreeSet::new(), BTreeSet::new());
        while let Some(index) = open.pop() {
            let body = &self.bodies[index];
            if body.spawn.is_some() || body.callers.is_empty() {
                threads.insert(body.spawn.as_ref().map(|_| index));
            }
            open.extend(body.callers.iter().map(|caller| caller.body).filter(|caller| seen.insert(*caller)));
        }
        let mut spawns = threads.iter().flatten().filter_map(|body| self.bodies[*body].spawn.as_ref());
        threads.len() > 1 || spawns.any(|(_, spawn)| self.repeats(spawn, Some(&self.channels[at].1)))
    }

    /// Whether `spawn` can happen several times for each time that `once` does.
    fn repeats(&self, spawn: &Setting, once: Option<&Setting>) -> bool {
        let shares = |setting: &Setting| once.filter(|once| once.body == setting.body);
        let loops = |setting: &Setting| {
            setting.loops.iter().any(|around| shares(setting).is_none_or(|once| !once.loops.contains(around)))
        };
        let callers = &self.bodies[spawn.body].callers;
        let twice = |caller: &Setting| callers.iter().filter(|other| other.body == caller.body).count() > 1;
        loops(spawn)
            || (shares(spawn).is_none() && callers.iter().any(|caller| loops(caller) || twice(caller)))
    }
}

/// Collects the types of fields and statics.
struct Declarations<'a> {
    scope: &'a FileScope<'a>,
    types: &'a mut BTreeSet<String>,
    slots: &'a mut Vec<(Holder, Holdings)>,
}

impl Declarations<'_> {
    fn declare(&mut self, slot: Holder, ty: &syn::Type) {
        self.slots.push((slot, Holdings::of_type(ty, &|path| self.scope.resolve(path))));
    }

    fn declare_fields(&mut self, owner: &syn::Ident, fields: &syn::Fields) {
        self.types.insert(owner.to_string());
        for (index, field) in fields.iter().enumerate() {
            let name = field.ident.as_ref().map_or(index.to_string(), ToString::to_string);
            self.declare(Holder::Field(name, owner.to_string()), &field.ty);
        }
    }
}

impl Visit<'_> for Declarations<'_> {
    fn visit_item_struct(&mut self, item: &syn::ItemStruct) {
        self.declare_fields(&item.ident, &item.fields);
    }

    fn visit_item_enum(&mut self, item: &syn::ItemEnum) {
        self.types.insert(item.ident.to_string());
        item.variants.iter().for_each(|variant| self.declare_fields(&variant.ident, &variant.fields));
    }

    fn visit_item_static(&mut self, item: &syn::ItemStatic) {
        self.declare(Holder::Static(item.ident.to_string()), &item.ty);
        visit::visit_item_static(self, item);
    }
}
