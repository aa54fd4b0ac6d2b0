//! `cargo gbt watch`.

mod screen;

use super::mutate::{self, ChoiceArgs, LimitArgs};
use crate::arguments::{CargoArgs, GlobalArgs};
use crate::conclusion::Conclusion;
use crate::context::Context;
use crate::ui::{self, Ui};
use camino::Utf8PathBuf;
use gbt_engine::inquiry::{self, MutationRequest};
use gbt_engine::results::{ResultFilter, Results};
use gbt_engine::watch::{Saves, retest};
use gbt_engine::{CargoStyle, Engine, Error, Result, TestRequest, write_atomically};
use gbt_model::Outcome;
use gbt_report::export::{self, LcovOptions};
use gbt_report::{Report, Sources};
use screen::Screen;
use std::sync::Arc;

/// After each save, bring coverage and verdicts up to date, and show what changed
#[derive(Debug, clap::Args)]
pub struct WatchArgs {
    /// With `json`, print gaps, survivors and failures as rustc's diagnostics, in Cargo's messages
    #[arg(long, value_name = "FORMAT", value_enum, default_value = "human")]
    message_format: MessageFormat,
    /// Keep an LCOV file up to date [default: lcov.info, in the workspace's folder]
    #[arg(long, value_name = "PATH")]
    lcov: Option<Option<Utf8PathBuf>>,
    /// With --lcov, the file, as `report` takes it
    #[arg(long, value_name = "PATH", requires = "lcov", hide = true)]
    output_path: Option<Utf8PathBuf>,
    /// Do it once and exit, for an editor that runs a command at each save
    #[arg(long)]
    once: bool,
    /// Keep only coverage up to date
    #[arg(long)]
    no_mutants: bool,
    /// Measure and mutate only the code under `#[gbt::instrument]`
    #[arg(long)]
    annotated: bool,
    #[command(flatten, next_help_heading = "Choosing mutants")]
    choice: ChoiceArgs,
    #[command(flatten, next_help_heading = "Limits")]
    limits: LimitArgs,
    #[command(flatten)]
    cargo: CargoArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum MessageFormat {
    Human,
    Json,
}

pub fn run(global: &GlobalArgs, args: &WatchArgs) -> Result<Conclusion> {
    let (ui, mut options) = (Arc::new(Ui::new(global.quiet)), Context::options(global));
    let is_json = args.message_format == MessageFormat::Json;
    if is_json {
        options.style = CargoStyle::Json;
    }
    let mut screen = Screen::new(ui.clone(), is_json, args.once);
    let (mut engine, mut saves) = (Engine::open(&options, screen.events())?, Saves::default());
    let request =
        mutate::request(&engine, args.choice.choice(&engine)?, args.annotated, &args.limits, &args.cargo);
    engine.store.check_writable()?;
    if args.once {
        let ended = round(&engine, args, &request, &mut screen);
        screen.end_round(&engine, &ended)?;
        return ended;
    }
    loop {
        let watcher = saves.follow(&engine)?;
        // A manifest may have changed. While it is broken, the workspace is watched as it last was.
        let ended = Engine::open(&options, screen.events()).and_then(|opened| {
            engine = Engine { token: watcher.token.clone(), ..opened };
            round(&engine, args, &request, &mut screen)
        });
        // Whatever went wrong may have come of a file that was half written.
        let ended = watcher.token.check().and(ended);
        screen.end_round(&engine, &ended)?;
        match &ended {
            _ if screen.is_unread() => return Ok(Conclusion::Fine),
            Err(Error::Cancelled) => {}
            _ => {
                if let Err(error) = &ended {
                    ui::error(&error.to_string());
                }
                ui.status("Watching", "for the next save; Ctrl-C ends it");
            }
        }
        saves.wait(&engine, watcher, ended.is_err())?;
    }
}

/// All the work for one state of the files, with the answers about the edit first. Its tests run in the build with the
/// mutants, so that those need not wait for a second build.
fn round(
    engine: &Engine,
    args: &WatchArgs,
    request: &MutationRequest,
    screen: &mut Screen,
) -> Result<Conclusion> {
    let mut failure = None;
    if !args.no_mutants {
        match inquiry::mutate_edited(engine, request) {
            Err(failed @ Error::TestsFailed(_)) => failure = Some(failed),
            edited => screen.show_edited(engine, &edited?)?,
        }
    }
    let tests = TestRequest {
        selection: args.cargo.selection(),
        annotated: args.annotated,
        ..TestRequest::default()
    };
    let outcome = retest(engine, &tests)?;
    show_coverage(engine, args, screen)?;
    match failure {
        Some(failure) if outcome != Outcome::Failed => return Err(failure),
        None if !args.no_mutants => {
            screen.show_mutants(engine, &inquiry::mutate(engine, request, false)?.run)?
        }
        Some(_) => {
            engine.events.warn("no mutant is judged while a test fails; `-- --skip NAME` leaves one out")
        }
        None => {}
    }
    Ok(outcome.into())
}

fn show_coverage(engine: &Engine, args: &WatchArgs, screen: &mut Screen) -> Result<()> {
    let filter = ResultFilter::default();
    let scope = filter.scope(engine, None)?;
    let Results { run, selection, texts, solved, .. } = Results::of_coverage(engine, &filter, &scope)?;
    engine.token.check()?;
    let sources = Sources::from_iter(texts);
    let report = Report::new(&run, selection, &scope, &sources, &solved);
    if let Some(named) = args.lcov.clone() {
        let path =
            named.or(args.output_path.clone()).unwrap_or_else(|| engine.workspace.root.join("lcov.info"));
        write_atomically(&path, |out| export::lcov(&report, &LcovOptions::default(), out))?;
    }
    screen.show_gaps(engine, &report)
}
