//! `cargo gbt who`.

use crate::conclusion::Conclusion;
use crate::context::Context;
use gbt_engine::Result;
use gbt_engine::results::{Visitors, who};
use std::num::NonZeroU32;
use std::str::FromStr;

/// List the tests that ran a line
#[derive(Debug, clap::Args)]
pub struct WhoArgs {
    /// The line, such as src/lib.rs:12
    #[arg(value_name = "FILE:LINE")]
    place: FileLine,
}

#[derive(Clone, Debug)]
struct FileLine {
    file: String,
    line: u32,
}

impl FromStr for FileLine {
    type Err = &'static str;

    /// A column after the line is passed over, so that a compiler's message can be pasted.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        fn split(text: &str) -> Option<(&str, NonZeroU32)> {
            text.rsplit_once(':').and_then(|(before, number)| Some((before, number.parse().ok()?)))
        }
        let last = split(text.trim_end_matches(':'))
            .ok_or("write FILE:LINE, such as src/lib.rs:12; lines start at 1")?;
        let (file, line) = split(last.0).unwrap_or(last);
        Ok(Self { file: file.to_owned(), line: line.get() })
    }
}

pub fn run(Context { engine, ui }: &Context, WhoArgs { place }: &WhoArgs) -> Result<Conclusion> {
    let Visitors { file, tests, shared, is_compile_time } = who(engine, &place.file, place.line)?;
    if shared {
        ui.warn("threads that tests share ran this line too; `cargo gbt test` tells whose they were");
    } else if tests.is_empty() && is_compile_time {
        ui.status("Constant", &format!("only the compiler runs {file}:{}", place.line));
    } else if tests.is_empty() {
        ui.status("Uncovered", &format!("no test ran {file}:{}", place.line));
    }
    ui.print_names(&tests)?;
    Ok(Conclusion::Fine)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_may_have_a_column_or_a_drive() {
        let parse = |text: &str| text.parse::<FileLine>().ok().map(|place| (place.file, place.line));
        assert_eq!(parse("src/lib.rs:12:5:"), Some(("src/lib.rs".into(), 12)));
        assert_eq!(parse(r"C:\a\lib.rs:3"), Some((r"C:\a\lib.rs".into(), 3)));
        assert_eq!(["src/lib.rs", "src/lib.rs:0", "src/lib.rs:x"].map(parse), [None, None, None]);
    }
}
