//! Reading what libtest prints about doctests.

/// One line of results.
#[derive(Debug, PartialEq, Eq)]
pub struct ResultLine<'a> {
    pub name: &'a str,
    /// Whether it is `no_run` or `compile_fail`.
    pub compile_only: bool,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Ok,
    Failed,
    Ignored,
}

impl ResultLine<'_> {
    /// Whether rustdoc ran it, or would have if it had compiled.
    pub fn is_runnable(&self) -> bool {
        !self.compile_only && self.verdict != Verdict::Ignored
    }
}

/// The results in `transcript`, in the order in which they were printed.
pub fn results(transcript: &str) -> impl Iterator<Item = ResultLine<'_>> {
    transcript.lines().take_while(|line| *line != "failures:").filter_map(|line| {
        let (title, verdict) = line.strip_prefix("test ")?.split_once(" ... ")?;
        let verdict = match verdict {
            "ok" => Verdict::Ok,
            "FAILED" => Verdict::Failed,
            _ if verdict.starts_with("ignored") => Verdict::Ignored,
            _ => return None,
        };
        let compiled = title.strip_suffix(" - compile").or(title.strip_suffix(" - compile fail"));
        let name = compiled.or(title.strip_suffix(" - should panic")).unwrap_or(title);
        Some(ResultLine { name, compile_only: compiled.is_some(), verdict })
    })
}

/// What each failed doctest printed, with its name.
pub fn failures(transcript: &str) -> impl Iterator<Item = (&str, &str)> {
    transcript.split("\n---- ").skip(1).filter_map(|section| {
        let (name, output) = section.split_once(" stdout ----\n")?;
        Some((name, output.split("\nfailures:\n").next().unwrap_or(output).trim_end()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRANSCRIPT: &str = "\nrunning 3 tests\ntest a.rs - f (line 1) - compile ... ok\n\
        test a.rs - g (line 5) ... ignored\ntest a.rs - h (line 9) ... FAILED\n\nfailures:\n\n\
        ---- a.rs - h (line 9) stdout ----\ntest x ... ok\n\nfailures:\n    a.rs - h (line 9)\n";

    #[test]
    fn results_end_where_the_failures_begin() {
        let results: Vec<_> = results(TRANSCRIPT).map(|it| (it.name, it.is_runnable())).collect();
        assert_eq!(
            results,
            [("a.rs - f (line 1)", false), ("a.rs - g (line 5)", false), ("a.rs - h (line 9)", true)]
        );
        assert!(failures(TRANSCRIPT).eq([("a.rs - h (line 9)", "test x ... ok")]));
    }
}
