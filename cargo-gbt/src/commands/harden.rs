//! `cargo gbt harden`.

use super::generate::{bugs_json, write_bugs};
use super::mutate::{ChoiceArgs, LimitArgs, request};
use crate::arguments::{CargoArgs, seconds};
use crate::conclusion::Conclusion;
use crate::context::Context;
use gbt_engine::Result;
use gbt_engine::hardening::{FileChange, apply};
use gbt_engine::inquiry::{Hardened, harden};
use gbt_model::mutation::{Mutant, MutantId};
use gbt_model::words::counted;
use gbt_report::terminal::HEADING;
use gbt_report::text::printable;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};
use std::time::Duration;

/// The version of the JSON.
const FORMAT: u32 = 1;

/// Write tests that kill the surviving mutants, as a patch
#[derive(Debug, clap::Args)]
pub struct HardenArgs {
    /// The mutants, as `mutate` prints them [default: all that survive]
    #[arg(value_name = "ID")]
    ids: Vec<MutantId>,
    /// Write the tests into their files, and print no patch
    #[arg(long)]
    apply: bool,
    /// The time for the whole command
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "120")]
    budget: Duration,
    /// The seed of the search
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print the patch and the fate of each survivor as JSON
    #[arg(long)]
    json: bool,
    /// As for `mutate`: build only the mutants under `#[gbt::instrument]`
    #[arg(long)]
    annotated: bool,
    #[command(flatten, next_help_heading = "Choosing mutants")]
    choice: ChoiceArgs,
    #[command(flatten, next_help_heading = "Limits")]
    limits: LimitArgs,
    #[command(flatten)]
    cargo: CargoArgs,
}

pub fn run(Context { engine, ui }: &Context, args: &HardenArgs) -> Result<Conclusion> {
    let mut choice = args.choice.choice(engine)?;
    choice.ids.extend(&args.ids);
    let hardened = harden(
        engine,
        &request(engine, choice, args.annotated, &args.limits, &args.cargo),
        args.budget,
        args.seed,
    )?;
    let applied = args.apply.then(|| apply(&engine.workspace.root, &hardened.found.changes));
    let (patch, is_applied) =
        (String::from_iter(hardened.found.changes.iter().map(diff)), matches!(applied, Some(Ok(()))));
    // A patch that was refused is still worth having.
    if args.json {
        ui.print(format_args!("{:#}\n", json(&hardened, &patch)))?;
    } else if !is_applied {
        ui.print_raw(&patch)?;
    }
    ui.note(Summary { hardened: &hardened, is_applied });
    applied.transpose().map(|_| Conclusion::Fine)
}

fn diff(FileChange { file, old, new }: &FileChange) -> String {
    let lines =
        [old.as_deref().unwrap_or_default(), new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let diff = similar::TextDiff::configure().newline_terminated(true).diff_slices(&lines[0], &lines[1]);
    diff.unified_diff()
        .header(&old.as_ref().map_or("/dev/null".into(), |_| format!("a/{file}")), &format!("b/{file}"))
        .to_string()
}

fn accepting(mutant: &Mutant) -> String {
    format!("// gbt: accept {}: proved equivalent", mutant.id)
}

fn json(Hardened { survivors, found, equivalent, open }: &Hardened, patch: &str) -> Value {
    let entry = |mutant: &Mutant| {
        let tried = open.iter().find(|(other, _)| other.id == mutant.id).map(|(_, tried)| tried);
        json!({
            "id": mutant.id.to_string(), "file": mutant.file, "line": mutant.span.start.line,
            "test": found.tests.get(&mutant.id), "equivalent": equivalent.contains(mutant), "tried": tried,
        })
    };
    json!({
        "format": FORMAT,
        "patch": patch,
        "survivors": Vec::from_iter(survivors.iter().map(entry)),
        "possible_bugs": bugs_json(&found.possible_bugs),
    })
}

struct Summary<'a> {
    hardened: &'a Hardened,
    is_applied: bool,
}

impl Display for Summary<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Hardened { survivors, found, equivalent, open } = self.hardened;
        if survivors.is_empty() {
            return write!(f, "No mutant survives, so there is nothing to add.");
        }
        let named = |mutant: &Mutant| format!("{} [{}]", printable(&mutant.to_string()), mutant.id);
        writeln!(f)?;
        if !open.is_empty() {
            writeln!(f, "{HEADING}Open{HEADING:#}")?;
            let mut groups = BTreeMap::<_, Vec<_>>::new();
            open.iter().for_each(|(mutant, tried)| {
                groups.entry((&mutant.file, &mutant.function, tried)).or_default().push(mutant)
            });
            for ((.., tried), mutants) in groups {
                mutants.iter().try_for_each(|mutant| writeln!(f, "  {}", named(mutant)))?;
                writeln!(f, "      {}", printable(tried))?;
            }
            writeln!(f)?;
        }
        if !equivalent.is_empty() {
            writeln!(
                f,
                "{HEADING}Proved equivalent{HEADING:#}, each with the comment to put above its line"
            )?;
            equivalent
                .iter()
                .try_for_each(|mutant| writeln!(f, "  {}\n      {}", named(mutant), accepting(mutant)))?;
            writeln!(f)?;
        }
        write_bugs(f, &found.possible_bugs)?;
        let tests = BTreeSet::from_iter(
            found.tests.values().map(|test| (&test.file, &test.name, test.is_new, test.is_made_up)),
        );
        let (new, made_up) =
            (tests.iter().filter(|test| test.2).count(), tests.iter().filter(|test| test.3).count());
        let ways = [
            (new, counted(new, "new test")),
            (tests.len() - new, format!("assertions in {}", counted(tests.len() - new, "existing test"))),
        ];
        let ways = Vec::from_iter(ways.into_iter().filter(|(count, _)| *count > 0).map(|(_, way)| way));
        let by = if ways.is_empty() { String::new() } else { format!(" by {}", ways.join(" and ")) };
        let (all, killed) = (counted(survivors.len(), "survivor"), found.tests.len());
        writeln!(
            f,
            "{HEADING}Of {all}{HEADING:#}: {killed} killed{by}, {} proved equivalent, {} open.",
            equivalent.len(),
            open.len()
        )?;
        if !tests.is_empty() {
            writeln!(
                f,
                "The tests record what the code does today, which may be wrong. Read each before you keep it."
            )?;
        }
        if made_up > 0 {
            writeln!(
                f,
                "In {}, private code gets an input that its callers may never pass. Each says so.",
                counted(made_up, "test")
            )?;
        }
        let next = match () {
            () if !tests.is_empty() && self.is_applied => {
                "`git diff` shows the tests, and `cargo gbt mutate` what still survives"
            }
            () if !tests.is_empty() => {
                "`--apply` writes the tests into their files, as `git apply` does with the patch"
            }
            () if open.is_empty() => "accept the equivalent mutants, or simplify the code",
            () if found.hurried => "the clock ended the search, so try a larger `--budget`",
            () => "`cargo gbt explain ID` says why an open one survives",
        };
        write!(f, "\nNext: {next}.")
    }
}
