//! What the compiler runs of rewritten code, while it computes constants and expands procedural macros.
//!
//! rustc can log each function that it evaluates. The runtime has functions whose names start with `gbt_mark`, and
//! whose two constant arguments say where they stand.

use crate::{IoContext, Result};
use camino::Utf8Path;
use gbt_model::trace::Trace;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::Command;

const MARK: &str = "gbt_mark";

/// The line after which the compilers have nothing more to say.
const END: &str = "gbt: end of the log";

/// How often the compiler has passed each mark, by its two arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConstMarks(pub BTreeMap<(u64, u64), u64>);

impl ConstMarks {
    /// Adds those of another compilation.
    pub(crate) fn absorb(&mut self, other: &Self) {
        other.0.iter().for_each(|(mark, count)| *self.0.entry(*mark).or_default() += count);
    }

    /// The counts in the traces that procedural macros have left in `folder`, each by its function and its slot.
    pub(crate) fn of_traces(folder: &Utf8Path) -> Self {
        let (mut marks, files) = (Self::default(), gbt_store::files::entries(folder));
        for trace in files.iter().filter_map(|path| Trace::decode(&std::fs::read(path).ok()?).ok()) {
            for (key, function) in trace.into_recording().functions {
                let counts = (0..).zip(function.counters).filter(|(_, count)| *count > 0);
                marks.absorb(&Self(counts.map(|(slot, count)| ((key.0, slot), count)).collect()));
            }
        }
        marks
    }

    fn read(log: impl BufRead) -> Self {
        let mut marks = Self::default();
        for line in log.split(b'\n').map_while(std::io::Result::ok).take_while(|line| line != END.as_bytes())
        {
            if let Some(mark) = str::from_utf8(&line).ok().and_then(mark_in) {
                *marks.0.entry(mark).or_default() += 1;
            }
        }
        marks
    }
}

fn mark_in(line: &str) -> Option<(u64, u64)> {
    let (arguments, _) = line.split_once(MARK)?.1.split_once("::<")?.1.split_once('>')?;
    let (first, second) = arguments.split_once(", ")?;
    Some((first.parse().ok()?, second.parse().ok()?))
}

/// Has `run` run `command`, and gives the marks that it and the compilers that it starts have passed. The log is a named
/// pipe at `path`: it can be long, and each compiler would empty a file.
pub(crate) fn watching<T>(
    path: &Utf8Path,
    mut command: Command,
    run: impl FnOnce(Command) -> T,
) -> Result<(T, ConstMarks)> {
    gbt_store::files::remove(path)?;
    crate::sys::make_pipe(path).context("create", path)?;
    // With a writer of our own, the pipe does not end between one compiler and the next.
    let pipe = File::options().read(true).write(true).open(path).context("open", path)?;
    command.env("RUSTC_LOG", "rustc_const_eval::interpret::stack=info").env("RUSTC_LOG_OUTPUT_TARGET", path);
    command.env("RUSTC_LOG_COLOR", "never").env_remove("RUSTC_LOG_ENTRY_EXIT");
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| ConstMarks::read(BufReader::new(&pipe)));
        let result = run(command);
        (&pipe).write_all(format!("\n{END}\n").as_bytes()).context("write to", path)?;
        gbt_store::files::remove(path)?;
        Ok((result, reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_frames_of_marks_count() {
        let log = " frame=TABLE\n  frame=a::gbt_mark_hit::<7, 2>\n  frame=hit::<7, 3>\n  frame=gbt_mark_hit::<7, 2>\n\
                   frame=gbt_mark_site::<9, 0>\ngbt: end of the log\nframe=gbt_mark_hit::<1, 1>\n";
        assert_eq!(ConstMarks::read(log.as_bytes()).0, [((7, 2), 2), ((9, 0), 1)].into());
    }
}
