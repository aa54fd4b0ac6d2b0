//! Keeping recorded results apart from code that was edited afterwards.

use crate::Engine;
use gbt_analysis::basis::{Basis, FileBasis};
use gbt_analysis::{Run, move_function, moved_span};
use gbt_model::words::some_of;
use gbt_model::{ContentHash, FunctionMap, SiteMap, SkipReason, Skipped, Span};
use gbt_syntax::{Cfg, FileContext, Role, SourceFile};
use std::collections::BTreeMap;

/// The text of some files, by their paths from the workspace root.
pub type FileTexts = BTreeMap<String, String>;

/// Reads the files of `run`, and fits the run to them: in a file that has changed, a function that only moved
/// keeps its results, and every other one is listed as stale. A warning names such files, but for those that are `known`.
pub fn refresh(engine: &Engine, run: &mut Run, known: &[String]) -> FileTexts {
    let sites = &run.sites;
    let files: BTreeMap<&str, Option<ContentHash>> =
        (sites.skipped.iter().map(|skipped| (&*skipped.file, None)))
            .chain(sites.properties.iter().map(|property| (&*property.file, property.file_hash)))
            .chain(sites.functions.iter().map(|function| (&*function.file, function.file_hash)))
            .collect();
    let texts: FileTexts = files.keys().map(|file| ((*file).to_owned(), engine.text_of(file))).collect();
    let basis =
        Basis::of_files(files.into_iter().filter_map(|(file, hash)| Some((file, FileBasis::Bytes(hash?)))));
    let Err(lapse) = engine.holds(&basis) else { return texts };
    let untold = Vec::from_iter(lapse.files.iter().filter(|file| !known.contains(file)).map(String::as_str));
    if !untold.is_empty() {
        engine.events.warn(&format!(
            "{} changed since the tests ran; the results of edited functions are stale and left out \
             until you run the tests again",
            some_of(untold, 1)
        ));
    }
    let snapshot = engine.runs().load_snapshot().unwrap_or_default();
    gbt_syntax::with_stack(|| {
        for file in &lapse.files {
            let then = snapshot.text_of(file);
            let (then, now) = (then.map(|text| functions(file, text)), functions(file, &texts[file]));
            EditedFile { file, then, now }.apply(&mut run.sites);
        }
    });
    run.sites.normalize();
    texts
}

/// A function as the text of a file shows it.
struct FunctionText {
    /// Its path within the file, starting with `::`.
    path: String,
    span: Span,
    tokens: ContentHash,
    /// The hash of its text, with its layout and comments.
    text: ContentHash,
    role: Role,
    annotated: bool,
}

fn functions(file: &str, text: &str) -> Vec<FunctionText> {
    let Ok(parsed) = SourceFile::parse(text, &FileContext::new(file, "", Cfg::unknown())) else {
        return Vec::new();
    };
    let written = |function: &gbt_syntax::Function| FunctionText {
        path: function.name.clone(),
        span: parsed.source.span(function.range.clone()),
        tokens: function.tokens,
        text: ContentHash::of(parsed.source.slice(function.range.clone()).replace('\r', "")),
        role: function.role,
        annotated: function.annotated,
    };
    parsed.functions.iter().map(written).collect()
}

/// One file as it is, and as it was if that was kept.
struct EditedFile<'a> {
    file: &'a str,
    then: Option<Vec<FunctionText>>,
    now: Vec<FunctionText>,
}

impl EditedFile<'_> {
    fn apply(&self, sites: &mut SiteMap) {
        let mut stale = Vec::new();
        let mut moves = Vec::new();
        let is_part = |skipped: &Skipped| matches!(skipped.reason, SkipReason::Part(_));
        for skipped in
            sites.skipped.iter_mut().filter(|skipped| skipped.file == self.file && !is_part(skipped))
        {
            skipped.span = self.place_of(&skipped.name).unwrap_or(skipped.span);
        }
        sites.functions.retain_mut(|map| {
            if map.file != self.file {
                return true;
            }
            let lines = self.distance_moved(map);
            match lines {
                Some(lines) => {
                    moves.push((map.span, lines));
                    move_function(map, lines);
                }
                None => stale.push(self.stale(&map.name, self.place_of(&map.name).unwrap_or(map.span))),
            }
            lines.is_some()
        });
        sites.skipped.retain_mut(|skipped| {
            let moved = moves.iter().find(|(span, _)| span.contains(skipped.span.start));
            skipped.file != self.file
                || !is_part(skipped)
                || moved.inspect(|(_, lines)| skipped.span = moved_span(skipped.span, *lines)).is_some()
        });
        sites.properties.retain_mut(|property| {
            if property.file != self.file {
                return true;
            }
            let moved = moves.iter().find(|(span, _)| span.contains(property.span.start));
            match moved {
                Some((_, lines)) => property.span = moved_span(property.span, *lines),
                None => stale.push(self.stale(&property.name, property.span)),
            }
            moved.is_some()
        });
        sites.skipped.extend(stale);
        let added = self.added(sites);
        sites.skipped.extend(added);
    }

    /// How far down `map` has moved, if it is otherwise as it was.
    fn distance_moved(&self, map: &FunctionMap) -> Option<i32> {
        let recorded = self.then.iter().flatten().find(|then| then.span == map.span);
        self.now.iter().filter(|now| map.name.ends_with(&now.path) && now.tokens == map.tokens).find_map(
            |now| {
                let lines = now.span.start.line as i32 - map.span.start.line as i32;
                let same_layout = moved_span(map.span, lines) == now.span
                    && recorded.is_none_or(|then| then.text == now.text);
                same_layout.then_some(lines)
            },
        )
    }

    fn place_of(&self, name: &str) -> Option<Span> {
        self.now
            .iter()
            .filter(|now| name.ends_with(&now.path))
            .max_by_key(|now| now.path.len())
            .map(|now| now.span)
    }

    /// The functions that the next run will measure, and this one has not seen.
    fn added(&self, sites: &SiteMap) -> Vec<Skipped> {
        let measured = sites.functions.iter().map(|map| (&map.file, map.span));
        let known = measured.chain(sites.skipped.iter().map(|skipped| (&skipped.file, skipped.span)));
        let known: Vec<Span> = known.filter(|(file, _)| *file == self.file).map(|(_, span)| span).collect();
        let is_new = |now: &FunctionText| {
            self.then.as_ref().map_or(now.annotated, |then| then.iter().all(|old| old.path != now.path))
        };
        let added = self
            .now
            .iter()
            .filter(|now| now.role == Role::Product && !known.contains(&now.span) && is_new(now));
        added.map(|now| self.stale(now.path.trim_start_matches(':'), now.span)).collect()
    }

    fn stale(&self, name: &str, span: Span) -> Skipped {
        Skipped { file: self.file.to_owned(), span, name: name.to_owned(), reason: SkipReason::Stale }
    }
}
