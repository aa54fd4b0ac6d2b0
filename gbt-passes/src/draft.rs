//! The edits of all passes in one text, and the way back from a byte of it to a pass and a site.
//!
//! Each edit is made for a *site*: a value by which its pass knows the edit again. No two passes share a type of
//! site, so the type names the pass.

use crate::compiler::{Diagnostic, DiagnosticSpan, RewrittenFile};
use gbt_model::{FunctionKey, Span};
use gbt_rewrite::{ByteOrigin, EditId, Edits, Rewritten};
use gbt_syntax::{Function, Source, SourceFile};
use std::any::Any;
use std::collections::BTreeSet;
use std::ops::Range;

/// One file, while the passes add their edits to it.
pub(crate) struct FileDraft<'a> {
    pub file: &'a SourceFile,
    /// Its place among the crate's files, of which the first is the root.
    pub index: usize,
    /// The functions that the driver wants without probes, while it searches for the cause of an error.
    spared: &'a BTreeSet<FunctionKey>,
    probed: Vec<FunctionKey>,
    edits: Edits,
    /// Each site, with the first of its edits.
    sites: Vec<(EditId, Box<dyn Any>)>,
}

impl<'a> FileDraft<'a> {
    pub fn new(file: &'a SourceFile, index: usize, spared: &'a BTreeSet<FunctionKey>) -> Self {
        Self { file, index, spared, probed: Vec::new(), edits: Edits::default(), sites: Vec::new() }
    }

    /// Adds the edits that `write` makes, as those of `site`.
    pub fn add<T>(&mut self, site: impl Any, write: impl FnOnce(&mut Edits) -> T) {
        self.sites.push((self.edits.next_id(), Box::new(site)));
        write(&mut self.edits);
    }

    /// Adds the probes of a whole `function`, unless it is spared. These are what the driver searches among.
    pub fn probe<T>(&mut self, function: FunctionKey, write: impl FnOnce(&mut Edits) -> T) {
        if !self.spared.contains(&function) {
            self.probed.push(function);
            self.add(function, write);
        }
    }

    /// The functions that earlier passes have [probed](FileDraft::probe).
    pub fn probed(&self) -> Vec<&'a Function> {
        let keys = BTreeSet::from_iter(&self.probed);
        self.file.functions.iter().filter(|function| keys.contains(&function.key)).collect()
    }
}

/// The files of a crate that some pass has edited.
#[derive(Default)]
pub(crate) struct EditedCrate<'a>(Vec<(FileDraft<'a>, Rewritten)>);

/// A [`Diagnostic`], in the terms of the passes.
pub(crate) struct Complaint<'a> {
    pub message: &'a str,
    /// Empty if it has none.
    pub code: &'a str,
    /// Those of its places that are in edited files.
    pub spots: Vec<Spot<'a>>,
    /// The probed functions to blame: the innermost at the first place that has any, or all of a file that is blamed
    /// as a whole.
    pub functions: Vec<FunctionKey>,
}

/// A place in an edited file.
pub(crate) struct Spot<'a> {
    /// The file's [index](FileDraft::index).
    pub file: usize,
    /// Its bytes in the original. Added text has none.
    pub range: Range<usize>,
    /// Its bytes in the text of the edit that it starts in.
    pub in_edit: Range<usize>,
    /// Whether that text closes a wrap.
    pub closing: bool,
    site: Option<&'a dyn Any>,
}

impl<'a> Spot<'a> {
    /// Whether it starts in text that a pass has added.
    pub fn is_added(&self) -> bool {
        self.site.is_some()
    }

    /// The site whose edit it starts in, if that is one of the pass whose sites are `S`.
    pub fn site<S: Any>(&self) -> Option<&'a S> {
        self.site?.downcast_ref()
    }
}

impl<'a> EditedCrate<'a> {
    pub fn of(drafts: impl Iterator<Item = FileDraft<'a>>) -> Self {
        let apply = |draft: FileDraft<'a>| {
            let rewritten = draft.edits.apply(&draft.file.source);
            (draft, rewritten)
        };
        Self(drafts.filter(|draft| !draft.edits.is_empty()).map(apply).collect())
    }

    pub fn files(&self) -> Vec<RewrittenFile<'_>> {
        let files = self.0.iter().map(|(draft, new)| (&draft.file.context.file, &new.text));
        files.map(|(file, text)| RewrittenFile { file, text }).collect()
    }

    /// The functions that have probes, in the order of the source.
    pub fn probed(&self) -> Vec<FunctionKey> {
        self.0.iter().flat_map(|(draft, _)| &draft.probed).copied().collect()
    }

    pub fn complaints<'b>(&'b self, diagnostics: &'b [Diagnostic]) -> Vec<Complaint<'b>> {
        let complaint = |diagnostic: &'b Diagnostic| Complaint {
            message: &diagnostic.message,
            code: diagnostic.code.as_deref().unwrap_or_default(),
            spots: diagnostic.spans.iter().filter_map(|span| self.spot(span)).collect(),
            functions: diagnostic.spans.iter().find_map(|span| self.functions_at(span)).unwrap_or_default(),
        };
        diagnostics.iter().map(complaint).collect()
    }

    /// Where `span` of the new text of `file` is in the original, unless an end of it is in added text.
    pub fn original_span(&self, file: &str, span: Span) -> Option<Span> {
        let (draft, rewritten) = self.find(file)?;
        let compiled = Source::new(rewritten.text.as_str());
        let (start, end) = (compiled.offset(span.start)?, compiled.offset(span.end)?);
        match (rewritten.origin(start), rewritten.origin(end.checked_sub(1)?)) {
            (ByteOrigin::Original(first), ByteOrigin::Original(last)) => {
                Some(draft.file.source.span(first..last + 1))
            }
            _ => None,
        }
    }

    fn find(&self, file: &str) -> Option<&(FileDraft<'a>, Rewritten)> {
        self.0.iter().find(|(draft, _)| draft.file.context.file == file)
    }

    fn spot(&self, DiagnosticSpan { file, bytes }: &DiagnosticSpan) -> Option<Spot<'_>> {
        let (draft, rewritten) = self.find(file)?;
        let start = rewritten.origin(bytes.start);
        let range = start.offset()..rewritten.origin(bytes.end).offset();
        let ByteOrigin::Added { edit, within, closing, .. } = start else {
            return Some(Spot { file: draft.index, range, in_edit: 0..0, closing: false, site: None });
        };
        let earlier = &draft.sites[..draft.sites.partition_point(|(first, _)| *first <= edit)];
        let site = earlier.last().map(|(_, site)| &**site);
        Some(Spot { file: draft.index, range, in_edit: within..within + bytes.len(), closing, site })
    }

    fn functions_at(&self, DiagnosticSpan { file, bytes }: &DiagnosticSpan) -> Option<Vec<FunctionKey>> {
        let (draft, rewritten) = self.find(file)?;
        if *bytes == (0..rewritten.text.len()) {
            return Some(draft.probed.clone());
        }
        let offset = rewritten.origin(bytes.start).offset();
        let holds =
            |function: &&Function| function.range.contains(&offset) && draft.probed.contains(&function.key);
        let around = draft.file.functions.iter().filter(holds);
        around.min_by_key(|function| function.range.len()).map(|function| vec![function.key])
    }
}
