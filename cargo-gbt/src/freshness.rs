//! Keeping recorded results apart from code that was edited afterwards.

use crate::context::Context;
use gbt_analysis::{Run, move_function, moved_span};
use gbt_model::{ContentHash, FunctionMap, SiteMap, SkipReason, Skipped, Span};
use gbt_report::Sources;
use gbt_runner::Events;
use gbt_syntax::{Cfg, FileContext, Role, SourceFile};
use std::collections::BTreeMap;

/// Reads the files of `run`, and fits the run to them: in a file that has changed, a function that only moved
/// keeps its results, and every other one is listed as stale.
pub fn refresh(context: &Context, run: &mut Run) -> Sources {
    let sites = &run.sites;
    let files: BTreeMap<&str, Option<ContentHash>> = (sites.skipped.iter().map(|it| (&*it.file, None)))
        .chain(sites.properties.iter().map(|it| (&*it.file, it.file_hash)))
        .chain(sites.functions.iter().map(|it| (&*it.file, it.file_hash)))
        .collect();
    let (mut sources, mut changed) = (Sources::default(), Vec::new());
    for (file, recorded) in files {
        let text = text_now(context, file);
        if recorded.is_some_and(|hash| hash != ContentHash::of(&text)) {
            changed.push(file.to_owned());
        }
        sources.insert(file, text);
    }
    if let Some(first) = changed.first() {
        let others =
            if changed.len() > 1 { format!(" and {} more", changed.len() - 1) } else { String::new() };
        context.ui.warn(&format!(
            "{first}{others} changed since the tests ran; the results of edited functions are stale and left out \
             until you run the tests again"
        ));
        let snapshot = context.store.load_snapshot(&context.ui).unwrap_or_default();
        gbt_syntax::with_stack(|| {
            for file in &changed {
                let then = snapshot.files.get(file).and_then(|it| it.text.as_deref());
                let edit = Edit {
                    file,
                    then: then.map(|it| functions(file, it)),
                    now: functions(file, sources.get(file).text()),
                };
                edit.apply(&mut run.sites);
            }
        });
        run.sites.normalize();
    }
    sources
}

/// What `file` holds now, or nothing if it cannot be read.
pub fn text_now(context: &Context, file: &str) -> String {
    std::fs::read_to_string(context.workspace.root.join(file)).unwrap_or_default()
}

/// A function as the text of a file shows it.
struct Written {
    /// Its path within the file, starting with `::`.
    path: String,
    span: Span,
    tokens: ContentHash,
    /// The hash of its text, with its layout and comments.
    text: ContentHash,
    role: Role,
    annotated: bool,
}

fn functions(file: &str, text: &str) -> Vec<Written> {
    let Ok(parsed) = SourceFile::parse(text, &FileContext::new(file, "", Cfg::unknown())) else {
        return Vec::new();
    };
    let written = |it: &gbt_syntax::Function| Written {
        path: it.name.clone(),
        span: parsed.source.span(it.range.clone()),
        tokens: it.tokens,
        text: ContentHash::of(parsed.source.slice(it.range.clone()).replace('\r', "")),
        role: it.role,
        annotated: it.annotated,
    };
    parsed.functions.iter().map(written).collect()
}

/// One file as it is, and as it was if that was kept.
struct Edit<'a> {
    file: &'a str,
    then: Option<Vec<Written>>,
    now: Vec<Written>,
}

impl Edit<'_> {
    fn apply(&self, sites: &mut SiteMap) {
        let mut stale = Vec::new();
        let mut moves = Vec::new();
        for skipped in sites.skipped.iter_mut().filter(|it| it.file == self.file) {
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
        let recorded = self.then.iter().flatten().find(|it| it.span == map.span);
        self.now.iter().filter(|it| map.name.ends_with(&it.path) && it.tokens == map.tokens).find_map(|it| {
            let lines = it.span.start.line as i32 - map.span.start.line as i32;
            let same_layout =
                moved_span(map.span, lines) == it.span && recorded.is_none_or(|then| then.text == it.text);
            same_layout.then_some(lines)
        })
    }

    fn place_of(&self, name: &str) -> Option<Span> {
        self.now.iter().filter(|it| name.ends_with(&it.path)).max_by_key(|it| it.path.len()).map(|it| it.span)
    }

    /// The functions that the next run will measure, and this one has not seen.
    fn added(&self, sites: &SiteMap) -> Vec<Skipped> {
        let measured = sites.functions.iter().map(|it| (&it.file, it.span));
        let known = measured.chain(sites.skipped.iter().map(|it| (&it.file, it.span)));
        let known: Vec<Span> = known.filter(|(file, _)| *file == self.file).map(|(_, span)| span).collect();
        let is_new = |it: &Written| {
            self.then.as_ref().map_or(it.annotated, |then| then.iter().all(|old| old.path != it.path))
        };
        let added =
            self.now.iter().filter(|it| it.role == Role::Product && !known.contains(&it.span) && is_new(it));
        added.map(|it| self.stale(it.path.trim_start_matches(':'), it.span)).collect()
    }

    fn stale(&self, name: &str, span: Span) -> Skipped {
        Skipped { file: self.file.to_owned(), span, name: name.to_owned(), reason: SkipReason::Stale }
    }
}
