//! Putting probes into one crate, and leaving out the functions in which they do not compile.

use super::sites::UNSEEN;
use super::{Coverage, CrateSites};
use gbt_model::{FunctionKey, Position, PropertyMap, SiteMap, SkipReason, Skipped, Span};
use gbt_program::CrateSource;
use gbt_rewrite::types::{Derive, Derived, Derives};
use gbt_rewrite::{Edits, InstrumentedFile, Options, Origin, Rewritten, instrument_file, read_descriptions};
use gbt_runner::{CompileError, ErrorSpan, Result, Rewriter, RewrittenFile, TargetKind, Unit};
use gbt_syntax::{Function, Source, SourceFile};
use std::collections::{BTreeMap, BTreeSet};

/// How often to search for a function whose probes cause an error that rustc puts elsewhere.
const MAX_SEARCHES: usize = 3;

/// The functions to compile as they are, each with the compiler's complaint.
type LeftOut = BTreeMap<FunctionKey, String>;

pub struct Prober<'a> {
    options: &'a Coverage,
    unit: &'a Unit,
    source: CrateSource,
    /// The last rewrite of each of the source's files.
    files: Vec<Probed>,
    left_out: LeftOut,
    derives: Derives,
    searches: usize,
    /// If branch distances are wanted, the functions in which their probes do not compile.
    unmeasured: Option<BTreeSet<FunctionKey>>,
    /// Another mode's edits to each file, which are made together with the probes.
    pub other_edits: BTreeMap<String, Edits>,
}

struct Probed {
    /// `None` if the file has no probes.
    rewritten: Option<Rewritten>,
    sites: SiteMap,
    in_macros: Vec<FunctionKey>,
    derived: Derived,
}

impl<'a> Prober<'a> {
    pub fn new(options: &'a Coverage, unit: &'a Unit) -> Result<Self> {
        // A test can pass a type of its own to generic code.
        let source = if is_product(unit) || options.states { unit.load()? } else { CrateSource::default() };
        let derives = Derives::new(Derive::Sampled, &source.files, |own| options.states || own.annotated);
        Ok(Self {
            options,
            unit,
            source,
            derives,
            files: Vec::new(),
            left_out: LeftOut::new(),
            searches: 0,
            unmeasured: None,
            other_edits: BTreeMap::new(),
        })
    }

    /// Also counts steps and measures branch distances.
    pub fn with_distances(self) -> Self {
        Self { unmeasured: Some(BTreeSet::new()), ..self }
    }

    fn probe(&self, left_out: &LeftOut) -> Vec<Probed> {
        let Coverage { annotated, states, data_flow } = *self.options;
        let leave_out =
            left_out.iter().map(|(key, why)| (*key, SkipReason::DoesNotCompile(why.clone()))).collect();
        let options = Options { states, data_flow, annotated_only: annotated, leave_out };
        let probe_file = |file: &SourceFile| {
            let InstrumentedFile { mut edits, sites, in_macros } = if is_product(self.unit) {
                instrument_file(file, &options)
            } else {
                InstrumentedFile::default()
            };
            if let Some(unmeasured) = &self.unmeasured {
                gbt_passes::distance::probe_file(file, &sites, unmeasured, &mut edits);
            }
            edits.append(self.other_edits.get(&file.context.file).cloned().unwrap_or_default());
            let derived = self.derives.add_to(&file.context.file, &mut edits);
            Probed {
                rewritten: (!edits.is_empty()).then(|| edits.apply(&file.source)),
                sites,
                in_macros,
                derived,
            }
        };
        self.source.files.iter().map(probe_file).collect()
    }

    fn texts(&self, files: &[Probed]) -> Vec<RewrittenFile> {
        let text = |(file, probed): (&SourceFile, &Probed)| {
            Some(RewrittenFile {
                file: file.context.file.clone(),
                text: probed.rewritten.as_ref()?.text.clone(),
            })
        };
        self.source.files.iter().zip(files).filter_map(text).collect()
    }

    /// The functions that have probes now.
    fn probed(&self) -> Vec<FunctionKey> {
        self.files.iter().flat_map(|file| &file.sites.functions).map(|function| function.key).collect()
    }

    /// The functions to blame for `error`: the innermost with probes at the first place that has any, or
    /// all of a file that is blamed as a whole.
    fn blame(&self, error: &CompileError) -> Option<Vec<FunctionKey>> {
        error.spans.iter().find_map(|span| {
            let (file, probed) =
                self.source.files.iter().zip(&self.files).find(|(it, _)| it.context.file == span.file)?;
            let rewritten = probed.rewritten.as_ref()?;
            let keys = || probed.sites.functions.iter().map(|function| function.key);
            if span.bytes == (0..rewritten.text.len()) {
                return Some(keys().collect());
            }
            let offset = rewritten.origin(span.bytes.start).offset();
            let holds = |it: &&Function| it.range.contains(&offset) && keys().any(|key| key == it.key);
            file.functions.iter().rev().find(holds).map(|function| vec![function.key])
        })
    }

    /// The types whose derives `error` points at, each by its file and its head.
    fn blame_types(&self, error: &CompileError) -> Vec<(String, usize)> {
        let head = |span: &ErrorSpan| {
            let (_, probed) =
                self.source.files.iter().zip(&self.files).find(|(file, _)| file.context.file == span.file)?;
            let Origin::Added { edit, .. } = probed.rewritten.as_ref()?.origin(span.bytes.start) else {
                return None;
            };
            Some((span.file.clone(), probed.derived.head(edit)?))
        };
        error.spans.iter().filter_map(head).collect()
    }

    /// Finds by halving the first function whose probes, with those before it, break the crate. There is
    /// none if the crate is broken without any.
    fn search(&self) -> Option<FunctionKey> {
        let keys = self.probed();
        let compiles_with_first = |count: usize| {
            let mut left_out = self.left_out.clone();
            left_out.extend(keys[count..].iter().map(|key| (*key, String::new())));
            self.unit.compiles(&self.texts(&self.probe(&left_out)))
        };
        let counts: Vec<usize> = (1..keys.len()).collect();
        compiles_with_first(0)
            .then(|| keys.get(counts.partition_point(|count| compiles_with_first(*count))).copied())?
    }

    /// Moves a property, which the compiler found among probes, to its columns in the original.
    fn move_back(&self, property: &mut PropertyMap) -> Option<()> {
        let (file, probed) =
            self.source.files.iter().zip(&self.files).find(|(it, _)| it.context.file == property.file)?;
        let rewritten = probed.rewritten.as_ref()?;
        let compiled = Source::new(rewritten.text.as_str());
        let (start, end) = (compiled.offset(property.span.start)?, compiled.offset(property.span.end)?);
        let (first, last) = (rewritten.origin(start), rewritten.origin(end.checked_sub(1)?));
        let (Origin::Original(first), Origin::Original(last)) = (first, last) else { return None };
        property.span = file.source.span(first..last + 1);
        Some(())
    }

    /// The files that the compiler read and that gbt did not, because a macro or a build script names them.
    fn unseen_files(&self) -> Vec<Skipped> {
        let Self { unit, source, .. } = self;
        let seen = |file: &String| {
            source.files.iter().any(|it| it.context.file == *file)
                || source.unparsed.iter().any(|it| it.file == *file)
        };
        let has_functions = |file: &String| {
            let text = || std::fs::read_to_string(unit.workspace_root().join(file)).unwrap_or_default();
            file.ends_with(".rs") && text().contains("fn ")
        };
        let start = Position { line: 1, column: 1 };
        let skipped = |file: String, reason: String| Skipped {
            file,
            span: Span { start, end: start },
            name: unit.target.crate_name(),
            reason: SkipReason::Other(reason),
        };
        let written =
            unit.inputs().unwrap_or_default().into_iter().filter(|it| !seen(it) && has_functions(it));
        let written = written.map(|file| skipped(file, UNSEEN.into()));
        let generated =
            unit.generated_inputs().unwrap_or_default().into_iter().filter(has_functions).map(|file| {
                let name = file.rsplit('/').next().unwrap_or_default();
                let root = gbt_store::files::relative(unit.workspace_root(), &unit.target.root_file);
                Skipped {
                    name: format!("{}::<{name}>", unit.target.crate_name()),
                    ..skipped(root, "generated by a build script".into())
                }
            });
        written.chain(generated).collect()
    }
}

impl Rewriter for Prober<'_> {
    type Output = CrateSites;

    fn rewrite(&mut self) -> Vec<RewrittenFile> {
        self.files = self.probe(&self.left_out);
        self.texts(&self.files)
    }

    fn keeps_denied_lints(&self) -> bool {
        true
    }

    fn retreat(&mut self, errors: &[CompileError]) -> bool {
        // A type that fails to expand can cause errors in any function that names it.
        let types: Vec<_> = errors.iter().map(|error| self.blame_types(error)).collect();
        if types.iter().any(|blamed| !blamed.is_empty()) {
            types.iter().for_each(|blamed| self.derives.give_up_one(blamed));
            return true;
        }
        let blamed = errors.iter().filter_map(|error| Some((self.blame(error)?, &error.message)));
        let mut blamed: Vec<_> =
            blamed.flat_map(|(keys, why)| keys.into_iter().map(move |key| (key, why))).collect();
        if blamed.is_empty() && self.searches < MAX_SEARCHES {
            self.searches += 1;
            blamed.extend(self.search().zip(errors.first().map(|error| &error.message)));
        }
        // A function first loses its distances, and its counters only if that does not help.
        let unmeasured = self.unmeasured.clone();
        self.unmeasured.iter_mut().for_each(|it| it.extend(blamed.iter().map(|(key, _)| *key)));
        for (key, message) in
            blamed.iter().filter(|(key, _)| unmeasured.as_ref().is_none_or(|it| it.contains(key)))
        {
            self.left_out.entry(*key).or_insert_with(|| (*message).clone());
        }
        !blamed.is_empty() || self.derives.give_up_many()
    }

    fn finish(mut self, rewritten: Result<(), String>) -> CrateSites {
        if let Err(reason) = rewritten {
            self.left_out.extend(self.probed().into_iter().map(|key| (key, reason.clone())));
            self.files = self.probe(&self.left_out);
        }
        let mut found =
            CrateSites { left_out: self.left_out.keys().copied().collect(), ..CrateSites::default() };
        if is_product(self.unit) && !self.options.annotated {
            found.sites.skipped = [self.unseen_files(), self.source.unparsed.clone()].concat();
        }
        // Only the compiler knows which macros were expanded, and so which properties there are.
        let compiled = self.unit.artifact().and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
        let mut described = read_descriptions(&compiled);
        for property in &mut described.sites.properties {
            property.file = self.unit.name_of(property.file.as_str().into());
            self.move_back(property);
        }
        for file in std::mem::take(&mut self.files) {
            found.sites.append(file.sites);
            found.in_macros.extend(file.in_macros);
        }
        found.sites.properties = described.sites.properties;
        let own_code = format!("{}::", self.unit.target.crate_name());
        let is_product_module = |module: &str| {
            is_product(self.unit)
                && format!("{module}::").starts_with(&own_code)
                && !self.source.is_test_module(module)
        };
        let expansions = described.expansions.into_iter().filter(|(_, module)| is_product_module(module));
        found.expanded = expansions.map(|(key, _)| key).collect();
        found
    }
}

fn is_product(unit: &Unit) -> bool {
    matches!(unit.target.kind, TargetKind::Lib | TargetKind::ProcMacro | TargetKind::Bin)
}
