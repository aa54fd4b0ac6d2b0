//! The folder of results that cargo-mutants' users archive and read.

use camino::Utf8Path;
use gbt_analysis::caveat::Caveat;
use gbt_engine::{IoContext, Result, write_atomically};
use gbt_model::mutation::{Judged, MutationRun, Status};
use gbt_report::mutation::{is_missed, write_schema};
use gbt_report::text::printable;

/// Writes `mutants.out` in `parent`: a list for each fate, and all results in the mutation-testing-report-schema.
pub fn write(parent: &Utf8Path, run: &MutationRun, caveats: &[Caveat]) -> Result<()> {
    let folder = parent.join("mutants.out");
    std::fs::create_dir_all(&folder).context("create", &folder)?;
    for (name, status) in [
        ("caught", Status::Killed),
        ("missed", Status::Survived),
        ("timeout", Status::Timeout),
        ("unviable", Status::Unviable),
    ] {
        let is_listed = |judged: &&Judged| {
            judged.verdict.status == status && (status != Status::Survived || is_missed(judged))
        };
        write_atomically(&folder.join(format!("{name}.txt")), |out| {
            run.mutants
                .iter()
                .filter(is_listed)
                .try_for_each(|judged| writeln!(out, "{}", printable(&judged.mutant.to_string())))
        })?;
    }
    Ok(write_atomically(&folder.join("report.json"), |out| write_schema(run, caveats, out))?)
}
