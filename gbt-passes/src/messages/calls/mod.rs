//! The pass that watches calls of atomics, `RwLock`, `Once`, parking_lot and tokio, and leaves their types alone.
//!
//! There are no types here, so every call with the name of such a method gets a prefix. Only the *adapters* have methods of
//! that name, and only for the types in question. The compiler rejects the other calls, which get their names back.

mod adapters;
mod scan;

use super::names::FileScope;
use crate::draft::{Complaint, FileDraft, Spot};
use crate::findings::CrateFindings;
use crate::pass::{Claim, CompiledCrate, Pass, Preemption};
use adapters::{Adapter, PRELUDE, Signature};
use gbt_model::messages::{CALL_PREFIX, Place, Reach};
use gbt_program::Program;
use scan::{Candidate, Change, FileScan};
use std::collections::BTreeSet;
use syn::visit::Visit;

/// The errors that say that a method, a type or a module is not there, or is another than the one that was meant.
const NO_SUCH_ITEM: [&str; 8] = ["E0034", "E0061", "E0412", "E0425", "E0432", "E0433", "E0599", "E0603"];

pub(crate) struct CallWatch<'a> {
    program: &'a Program,
    adapters: Vec<Adapter>,
    files: Vec<FileScan>,
    left_out: BTreeSet<CallSite>,
    /// What is not watched, though it may be worth it, with the compiler's message.
    lost: Vec<(String, String)>,
}

/// What is edited or left alone, as indexes of a file and of something in it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum CallSite {
    Adapter(usize),
    Candidate(usize, usize),
    /// The import of the adapters, at this offset.
    Import(usize, usize),
}

impl<'a> CallWatch<'a> {
    pub fn new(program: &'a Program, reach: Reach) -> Self {
        let mut words = BTreeSet::new();
        program
            .files
            .iter()
            .for_each(|file| adapters::collect_words(file.source.tokens().unwrap_or_default(), &mut words));
        let mut adapters = adapters::adapters(&words);
        let is_async = |adapter: &Adapter| adapter.group.starts_with("tokio") || adapter.group == "futures";
        adapters.retain(|adapter| reach == Reach::Everything || is_async(adapter));
        let methods = adapters.iter().filter_map(|adapter| adapter.method.clone()).collect();
        let mut files: Vec<_> =
            program.files.iter().map(|file| scan::scan(FileScope { file, program }, &methods)).collect();
        let used: BTreeSet<_> =
            files.iter().flat_map(|file| &file.candidates).filter_map(|found| found.method.clone()).collect();
        let groups: BTreeSet<_> = adapters
            .iter()
            .filter(|adapter| is_among(adapter, &used))
            .map(|adapter| adapter.group.clone())
            .collect();
        adapters.retain(|adapter| {
            groups.contains(&adapter.group) && (adapter.method.is_none() || is_among(adapter, &used))
        });
        for (file, scan) in program.files.iter().zip(&mut files) {
            Decoys { methods: &methods, found: &mut scan.candidates }.visit_file(&file.ast);
        }
        Self { program, adapters, files, left_out: BTreeSet::new(), lost: Vec::new() }
    }

    /// The candidates of a file that are still watched.
    fn candidates(&self, file: usize) -> impl Iterator<Item = (CallSite, &Candidate)> {
        let all = self.files[file].candidates.iter().enumerate();
        all.map(move |(index, found)| (CallSite::Candidate(file, index), found))
            .filter(|(site, _)| !self.left_out.contains(site))
    }

    /// Leaves out `site`, which may have been worth watching, because of an error with this `message`.
    fn lose(&mut self, site: CallSite, message: &str) {
        let what = match site {
            CallSite::Candidate(file, index) => {
                let (source, range) = (&self.program.files[file], &self.files[file].candidates[index].range);
                format!(
                    "the call at {}",
                    Place::new(&source.context.file, source.source.position(range.start).line)
                )
            }
            CallSite::Adapter(index) => {
                format!("`{}`", self.adapters[index].method.as_ref().map_or("use", |(name, _)| name))
            }
            CallSite::Import(file, _) => format!("a module of {}", self.program.files[file].context.file),
        };
        if self.left_out.insert(site) {
            self.lost.push((what, message.replace(CALL_PREFIX, "")));
        }
    }

    /// The candidates that are likely to have caused `error`, being within it, or else those of its function.
    fn suspects(&self, error: &Complaint<'_>, claim: Claim) -> Vec<CallSite> {
        let near = |spot: &Spot<'_>| {
            let mut functions =
                self.program.files[spot.file].functions.iter().filter(|_| claim == Claim::Possible);
            let function = functions.find(|function| function.range.contains(&spot.range.start));
            let range = function.map_or(spot.range.clone(), |function| function.range.clone());
            let overlaps =
                move |found: &Candidate| found.range.start <= range.end && range.start <= found.range.end;
            self.candidates(spot.file).filter(move |(_, found)| overlaps(found)).map(|(site, _)| site)
        };
        error
            .spots
            .iter()
            .map(|spot| Vec::from_iter(near(spot)))
            .find(|sites| !sites.is_empty())
            .unwrap_or_default()
    }
}

fn is_among(adapter: &Adapter, methods: &BTreeSet<Signature>) -> bool {
    adapter.method.as_ref().is_some_and(|method| methods.contains(method))
}

impl Pass for CallWatch<'_> {
    fn edit(&self, draft: &mut FileDraft<'_>) {
        let (file, end) = (draft.index, draft.file.source.text().len());
        for (site, found) in self.candidates(file) {
            draft.add(site, |edits| {
                for change in &found.changes {
                    match change {
                        Change::Replace(range, text) => edits.replace(range.clone(), text),
                        Change::Insert(offset, text) => edits.insert(*offset, text),
                        Change::Pass(range, function) => edits.wrap(
                            range.clone(),
                            u32::MAX - u32::from(*function == "awaited"),
                            format!("::__gbt::sync::direct::{function}("),
                            ")",
                        ),
                        Change::Append(range, text) => edits.wrap(range.clone(), u32::MAX, "", text),
                    };
                }
            });
        }
        let is_used = |file: usize| self.candidates(file).any(|(_, found)| found.method.is_some());
        if !(0..self.files.len()).any(is_used) {
            return;
        }
        let is_anywhere = self.files.iter().any(|scan| scan.has_templates);
        for module in self.files[file].modules.iter().cloned().chain(std::iter::once(0..end)) {
            let holds_one = self
                .candidates(file)
                .any(|(_, found)| found.method.is_some() && module.contains(&found.range.start));
            let site = CallSite::Import(file, module.end);
            if (holds_one || is_anywhere) && !self.left_out.contains(&site) {
                // The line break ends a last comment.
                let lead = if module.end == end { "\n" } else { " " };
                draft.add(site, |edits| {
                    edits.insert(module.end, format!("{lead}use crate::{CALL_PREFIX}calls::*;"))
                });
            }
        }
        if file == 0 {
            draft.add((), |edits| edits.insert(end, format!("\nmod {CALL_PREFIX}calls {{ {PRELUDE}")));
            let sites = (0..)
                .map(CallSite::Adapter)
                .zip(&self.adapters)
                .filter(|(site, _)| !self.left_out.contains(site));
            sites.for_each(|(site, adapter)| {
                draft.add(site, |edits| edits.insert(end, format!("\n{}", adapter.text)))
            });
            draft.add((), |edits| edits.insert(end, "}"));
        }
    }

    /// Most errors are expected: a call is of another method, or a library lacks what an adapter needs.
    fn preempt(
        &mut self,
        errors: &[Complaint<'_>],
        _: &mut dyn FnMut(&dyn Pass) -> bool,
    ) -> Option<Preemption> {
        let before = self.left_out.len();
        let own =
            || errors.iter().filter_map(|error| Some((*error.spots.first()?.site::<CallSite>()?, error)));
        self.left_out
            .extend(own().filter(|(_, error)| NO_SUCH_ITEM.contains(&error.code)).map(|(site, _)| site));
        // Any other error may only follow from those.
        if self.left_out.len() == before {
            own().for_each(|(site, error)| self.lose(site, error.message));
        }
        (self.left_out.len() > before).then_some(Preemption::Retreated)
    }

    fn claim(&self, error: &Complaint<'_>) -> Option<Claim> {
        [Claim::Likely, Claim::Possible].into_iter().find(|claim| !self.suspects(error, *claim).is_empty())
    }

    fn retreat(&mut self, errors: &[&Complaint<'_>]) -> bool {
        let suspects: Vec<_> = errors
            .iter()
            .filter_map(|error| Some((self.suspects(error, self.claim(error)?), error.message)))
            .collect();
        suspects.iter().for_each(|(sites, message)| sites.iter().for_each(|site| self.lose(*site, message)));
        !suspects.is_empty()
    }

    fn retreat_blindly(&mut self) -> bool {
        let all: Vec<_> =
            (0..self.files.len()).flat_map(|file| self.candidates(file)).map(|(site, _)| site).collect();
        all.iter().for_each(|site| self.lose(*site, "an error whose cause was not found"));
        !all.is_empty()
    }

    fn finish(self: Box<Self>, compiled: &CompiledCrate<'_>, findings: &mut CrateFindings) {
        let watched = || {
            (0..self.files.len())
                .flat_map(|file| self.candidates(file))
                .filter_map(|(_, found)| found.method.clone())
        };
        let methods = watched().collect();
        let has_atomics =
            self.adapters.iter().any(|adapter| adapter.group == "atomics" && is_among(adapter, &methods));
        findings.calls.has_atomics = has_atomics && compiled.failure.is_none();
        findings.calls.unwatched = super::unwatched::uses(self.program);
        findings.calls.lost = self.lost;
    }
}

/// Puts a method that no call fits beside each of the crate's own that has a watched name. Otherwise a prefixed call would
/// pass it by, and go through its type's `Deref` to the library's method.
struct Decoys<'a> {
    methods: &'a BTreeSet<Signature>,
    found: &'a mut Vec<Candidate>,
}

impl Decoys<'_> {
    fn add<'s>(
        &mut self,
        attributes: &[syn::Attribute],
        braces: &syn::token::Brace,
        visibility: &str,
        all: impl Iterator<Item = &'s syn::Signature>,
    ) {
        const INERT: [&str; 7] = ["doc", "cfg", "allow", "expect", "must_use", "deprecated", "async_trait"];
        let is_inert = |attribute: &syn::Attribute| {
            attribute.path().segments.last().is_some_and(|last| INERT.iter().any(|name| last.ident == name))
        };
        let methods = all
            .filter(|signature| signature.receiver().is_some())
            .map(|signature| (signature.ident.to_string(), signature.inputs.len() - 1));
        let names: BTreeSet<_> =
            methods.filter(|method| self.methods.contains(method)).map(|(name, _)| name).collect();
        let close = braces.span.close().byte_range();
        for name in names.into_iter().filter(|_| attributes.iter().all(is_inert)) {
            let text = format!(
                " #[doc(hidden)] {visibility}fn {CALL_PREFIX}{name}(&self, _: (), _: (), _: (), _: (), _: ()) {{}}"
            );
            self.found.push(Candidate {
                range: close.clone(),
                method: None,
                changes: vec![Change::Insert(close.start, text)],
            });
        }
    }
}

impl Visit<'_> for Decoys<'_> {
    fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
        let functions = block.items.iter().filter_map(|item| {
            if let syn::ImplItem::Fn(function) = item { Some(&function.sig) } else { None }
        });
        self.add(&block.attrs, &block.brace_token, "pub ", functions.filter(|_| block.trait_.is_none()));
        syn::visit::visit_item_impl(self, block);
    }

    fn visit_item_trait(&mut self, block: &syn::ItemTrait) {
        let functions = block.items.iter().filter_map(|item| {
            if let syn::TraitItem::Fn(function) = item { Some(&function.sig) } else { None }
        });
        self.add(&block.attrs, &block.brace_token, "", functions);
    }
}
