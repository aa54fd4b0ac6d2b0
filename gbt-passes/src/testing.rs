//! Driving passes over one file, with a closure in the compiler's place.

use crate::*;
use gbt_program::Program;
use gbt_syntax::Cfg;
use std::path::Path;

pub const FILE: &str = "lib.rs";

/// Warnings, or else errors.
pub type Judgement = Result<Vec<Diagnostic>, Vec<Diagnostic>>;

/// All that happened to a crate.
pub struct Driven {
    /// The text of each compilation.
    pub texts: Vec<String>,
    /// Its arguments.
    pub arguments: Vec<Vec<String>>,
    pub rewriting: Rewriting,
    pub findings: CrateFindings,
}

impl Driven {
    pub fn last_text(&self) -> &str {
        self.texts.last().unwrap()
    }
}

struct FakeCompiler<'a> {
    source: &'a str,
    judge: &'a mut dyn FnMut(&str) -> Judgement,
    calls: Vec<(String, Vec<String>)>,
}

impl Compiler for FakeCompiler<'_> {
    fn compile(&mut self, files: &[RewrittenFile<'_>], arguments: &[String]) -> Judgement {
        let text = files.first().map_or(self.source, |new| new.text);
        self.calls.push((text.to_owned(), arguments.to_vec()));
        (self.judge)(text)
    }

    fn accepts_original(&mut self) -> bool {
        (self.judge)(self.source).is_ok()
    }

    /// Every macro compiles all that it is given.
    fn descriptions(&mut self) -> gbt_rewrite::Descriptions {
        let text = self.calls.last().map_or("", |(text, _)| text);
        let expanded = gbt_rewrite::read_descriptions(text.as_bytes()).quoted.into_iter();
        gbt_rewrite::Descriptions {
            expansions: expanded.map(|key| (key, "demo".into())).collect(),
            ..Default::default()
        }
    }
}

/// Rewrites a library that is `source`, compiled as tests. `judge` says what the compiler makes of a text.
pub fn drive(source: &str, passes: Vec<PassOptions>, judge: impl FnMut(&str) -> Judgement) -> Driven {
    drive_with(None, source, passes, judge)
}

/// The same, with what is known from an earlier compilation.
pub fn drive_with(
    hindsight: Option<Hindsight<'_>>,
    source: &str,
    passes: Vec<PassOptions>,
    mut judge: impl FnMut(&str) -> Judgement,
) -> Driven {
    let read = |_: &Path| Ok(source.to_owned());
    let program = Program::load(FILE.as_ref(), "/w".as_ref(), "demo", &Cfg::from_lines(["unix"]), read);
    let krate = RewrittenCrate {
        hindsight,
        program: &program,
        has_constants: true,
        role: CrateRole::Product,
        test_root: Some(FILE),
    };
    let recipe = Recipe(passes);
    let mut driver = Driver::new(&recipe, krate);
    let mut compiler = FakeCompiler { source, judge: &mut judge, calls: Vec::new() };
    let rewriting = driver.run(&mut compiler);
    let (texts, arguments) = compiler.calls.into_iter().unzip();
    Driven { texts, arguments, findings: driver.finish(rewriting.clone(), &Default::default), rewriting }
}

/// What `passes` make of `source` before any error.
pub fn first_text(source: &str, passes: Vec<PassOptions>) -> String {
    drive(source, passes, |_| Ok(Vec::new())).texts.remove(0)
}

/// A compiler that gives the `errors` of the first text, and accepts the next.
pub fn failing_once(errors: impl FnOnce(&str) -> Vec<Diagnostic>) -> impl FnMut(&str) -> Judgement {
    let mut errors = Some(errors);
    move |text| errors.take().map_or(Ok(Vec::new()), |errors| Err(errors(text)))
}

/// A diagnostic that names the first place in `text` of each of the `needles`.
pub fn complaint(code: &str, text: &str, needles: &[&str]) -> Diagnostic {
    let span = |needle: &&str| {
        let start = text.find(needle).unwrap_or_else(|| panic!("no {needle} in {text}"));
        DiagnosticSpan { file: FILE.into(), bytes: start..start + needle.len() }
    };
    Diagnostic { message: "no".into(), code: Some(code.into()), spans: needles.iter().map(span).collect() }
}

pub fn counters() -> PassOptions {
    PassOptions::Counters(CounterOptions::default())
}

pub fn switches() -> PassOptions {
    PassOptions::Switches { annotated: false, only: None }
}

pub fn derives(derive: StateDerive) -> PassOptions {
    PassOptions::Derives { derive, annotated: false }
}

/// The passes that follow those mutants of `source` whose description has `wanted` in it.
pub fn tracing(source: &str, wanted: &str) -> Vec<PassOptions> {
    let all = drive(source, vec![switches()], |_| Ok(Vec::new())).findings.mutants.viable;
    let only =
        all.iter().filter(|mutant| mutant.description.contains(wanted)).map(|mutant| mutant.id).collect();
    vec![
        PassOptions::Switches { annotated: false, only: Some(only) },
        PassOptions::Tracing { functions: Default::default() },
        derives(StateDerive::Traced),
    ]
}

/// A call at the end of the file.
pub fn call(index: usize, end: Option<gbt_model::Position>, code: &str) -> PlantedCode {
    PlantedCode::call(index, FILE, FILE, end, code)
}
