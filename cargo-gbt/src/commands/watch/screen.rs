//! What `watch` prints: for a person the differences, and for an editor all that there is.

use crate::conclusion::Conclusion;
use crate::ui::{Ui, is_cargo_status};
use gbt_engine::{Engine, Error, Event, Events, IoContext, Notice, Result};
use gbt_model::Criterion;
use gbt_model::mutation::MutationRun;
use gbt_model::words::{counted, some_of};
use gbt_report::Report;
use gbt_report::mutation::headline;
use gbt_report::terminal::HEADING;
use gbt_report::text::{printable, score};
use gbt_report::watch::{Concern, ConcernChange, CrateOfFile, write_diagnostic, write_end};
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The most functions that a line names.
const NAMED: usize = 3;

/// The output, and what it last showed.
pub struct Screen {
    ui: Arc<Ui>,
    is_json: bool,
    gaps: Option<Vec<Concern>>,
    survivors: Option<Vec<Concern>>,
    round: Arc<Mutex<RoundOutput>>,
    is_unread: bool,
}

/// What has been said of one state of the files. Each step builds and tests, and nothing is to be said twice.
#[derive(Default)]
struct RoundOutput {
    said: BTreeSet<String>,
    /// The warnings of the last round that ended, which are not given again, and those of this one.
    warnings: [BTreeSet<String>; 2],
    /// The name, the target and the output of each test that has failed, and has yet to become a diagnostic.
    failures: Vec<[String; 3]>,
    /// The survivors that have become diagnostics.
    survivors: Vec<Concern>,
}

impl RoundOutput {
    fn is_new_warning(&mut self, text: &str) -> bool {
        self.warnings[1].insert(text.to_owned()) && !self.warnings[0].contains(text)
    }
}

impl Screen {
    /// With `lists_all`, the first results count as new.
    pub fn new(ui: Arc<Ui>, is_json: bool, lists_all: bool) -> Self {
        let before = lists_all.then(Vec::new);
        Self { ui, is_json, gaps: before.clone(), survivors: before, round: Arc::default(), is_unread: false }
    }

    pub fn events(&self) -> Events {
        let (ui, round) = (self.ui.clone(), self.round.clone());
        Events::new(move |event| {
            let is_new = |text: &str| lock(&round).said.insert(text.to_owned());
            match event {
                Event::Notice(Notice::CompilerMessage(line)) if is_new(line) => {
                    _ = ui.print(format_args!("{line}\n"))
                }
                Event::Notice(Notice::Cargo(line))
                    if is_cargo_status(line) && (line.contains("Finished") || !is_new(line)) => {}
                Event::Notice(Notice::Warning(text)) if !lock(&round).is_new_warning(text) => {}
                Event::Notice(Notice::CompilingDoctests(package)) if !is_new(package) => {}
                Event::Reusing { .. } => {}
                Event::TestFailed { name, target, .. } if !is_new(&format!("{target} {name}")) => {}
                Event::TestFailed { name, target, output } => {
                    lock(&round).failures.push([name, target, output].map(str::to_owned));
                    ui.show(event);
                }
                _ => ui.show(event),
            }
        })
    }

    /// Whether nobody reads the output any more.
    pub fn is_unread(&self) -> bool {
        self.is_unread
    }

    /// Shows the verdicts on the functions that have been edited.
    pub fn show_edited(&mut self, engine: &Engine, run: &MutationRun) -> Result<()> {
        let functions = BTreeSet::from_iter(run.mutants.iter().map(|judged| judged.mutant.function.as_str()));
        if functions.is_empty() {
            return Ok(());
        }
        let (now, mut all) = (Concern::survivors(run), self.survivors.take());
        let is_edited = |old: &mut Concern| functions.contains(&*old.function);
        let then = all.as_mut().map_or(Vec::new(), |all| all.extract_if(.., is_edited).collect());
        let line = format!("{}: {}", some_of(functions, NAMED), headline(run));
        self.show(engine, ("Edited", &line), Some(&then), &now, &Vec::from_iter(&now))?;
        self.survivors = all.map(|all| [all, now.clone()].concat());
        lock(&self.round).survivors = now;
        Ok(())
    }

    pub fn show_gaps(&mut self, engine: &Engine, report: &Report) -> Result<()> {
        let (then, now) = (self.gaps.take(), Concern::gaps(report));
        let share = |criterion: Criterion| {
            format!("{criterion} {}", score(report.coverage.totals[criterion].fraction()))
        };
        let shares = [Criterion::Line, Criterion::Branch, Criterion::Mcdc].map(share).join(", ");
        let line = format!("{shares}; {}", counted(now.len(), "gap"));
        self.show(engine, ("Coverage", &line), then.as_deref(), &now, &Vec::from_iter(&now))?;
        self.gaps = Some(now);
        Ok(())
    }

    pub fn show_mutants(&mut self, engine: &Engine, run: &MutationRun) -> Result<()> {
        let (then, now, told) =
            (self.survivors.take(), Concern::survivors(run), lock(&self.round).survivors.clone());
        let line = format!("{}; {} reused", headline(run), run.reused);
        self.show(
            engine,
            ("Mutants", &line),
            then.as_deref(),
            &now,
            &ConcernChange::between(&told, &now).gained,
        )?;
        self.survivors = Some(now);
        Ok(())
    }

    /// Says that all has been said of one state of the files.
    pub fn end_round(&mut self, engine: &Engine, ended: &Result<Conclusion>) -> Result<()> {
        if !matches!(ended, Err(Error::Cancelled)) {
            self.write_diagnostics(engine, &[])?;
        }
        let [last, these] = std::mem::take(&mut lock(&self.round).warnings);
        let warnings = [if ended.is_ok() { these } else { &last | &these }, BTreeSet::new()];
        *lock(&self.round) = RoundOutput { warnings, ..RoundOutput::default() };
        let is_json = self.is_json;
        self.write(|out| if is_json { write_end(matches!(ended, Ok(Conclusion::Fine)), out) } else { Ok(()) })
    }

    /// Shows how the concerns have changed from `then` to `now`, or as diagnostics the `untold`, and then one `line` about them.
    fn show(
        &mut self,
        engine: &Engine,
        (verb, line): (&str, &str),
        then: Option<&[Concern]>,
        now: &[Concern],
        untold: &[&Concern],
    ) -> Result<()> {
        let change = then.map(|then| ConcernChange::between(then, now));
        let line = change.as_ref().map_or(line.to_owned(), |change| format!("{line} ({change})"));
        if self.is_json {
            return self.write_diagnostics(engine, untold).map(|()| self.ui.status(verb, &line));
        }
        self.write(|out| {
            change.iter().try_for_each(|change| change.write(out))?;
            writeln!(out, "{HEADING}{verb:>12}{HEADING:#} {}", printable(&line))
        })
    }

    /// Writes those of the failures so far, and of `concerns`, if diagnostics are wanted.
    fn write_diagnostics(&mut self, engine: &Engine, concerns: &[&Concern]) -> Result<()> {
        if !self.is_json {
            return Ok(());
        }
        let workspace = &engine.workspace;
        let failures = Vec::from_iter(lock(&self.round).failures.drain(..).map(|[name, target, output]| {
            let own = workspace.targets().find(|own| own.label() == target);
            let of_package =
                || workspace.targets().find(|own| target.split("::").next() == Some(&own.package));
            let home =
                own.or_else(of_package).map_or("Cargo.toml".into(), |own| workspace.relative(&own.root_file));
            Concern::failure(&name, &output, &home, |file| {
                camino::Utf8Path::new(file).is_relative() && workspace.root.join(file).is_file()
            })
        }));
        let all = Vec::from_iter(failures.iter().chain(concerns.iter().copied()));
        let files = BTreeSet::from_iter(all.iter().map(|concern| &concern.file));
        let sources = gbt_report::Sources::from_iter(
            files.into_iter().map(|file| (file.clone(), engine.text_of(file))),
        );
        self.write(|out| {
            all.iter().try_for_each(|concern| {
                write_diagnostic(concern, sources.get(&concern.file), &crate_of(engine, &concern.file), out)
            })
        })
    }

    fn write(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut text = Vec::new();
        let written =
            write(&mut text).and_then(|()| self.ui.above_bar(|| anstream::stdout().lock().write_all(&text)));
        self.is_unread |= written.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
        Ok(written
            .or_else(|error| if self.is_unread { Ok(()) } else { Err(error) })
            .context("write", "the output")?)
    }
}

/// The target whose root is `file`, or else the first of its package.
fn crate_of<'a>(engine: &'a Engine, file: &str) -> CrateOfFile<'a> {
    let (workspace, path) = (&engine.workspace, engine.workspace.root.join(file));
    let found = workspace.holder_of(&path).or(workspace.packages.first()).and_then(|package| {
        let target =
            package.targets.iter().find(|target| target.root_file == path).or(package.targets.first())?;
        Some(CrateOfFile {
            package_id: &package.id,
            manifest_path: package.manifest.as_str(),
            name: &target.name,
            kind: target.kind.cargo_name(),
            src_path: target.root_file.as_str(),
            edition: &target.edition,
        })
    });
    found.unwrap_or_default()
}

fn lock(round: &Mutex<RoundOutput>) -> MutexGuard<'_, RoundOutput> {
    round.lock().unwrap_or_else(PoisonError::into_inner)
}
