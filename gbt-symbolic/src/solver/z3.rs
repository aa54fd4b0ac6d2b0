//! An installed `z3`, driven over SMT-LIB.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use super::{SatAnswer, Solver};
use crate::SolverError;
use crate::term::{Model, Op, Term, TermKind, Terms};

/// How long past its own time limit z3 may stay silent before it is replaced.
const GRACE: Duration = Duration::from_secs(3);

pub(super) struct Z3 {
    child: Child,
    input: ChildStdin,
    lines: Receiver<String>,
    defined: HashSet<Term>,
    vars: Vec<Term>,
    started: std::time::Instant,
}

impl Z3 {
    pub fn start() -> Result<Z3, SolverError> {
        let mut command = Command::new("z3");
        command.args(["-smt2", "-in"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(SolverError::Z3Missing)?;
        let input = child.stdin.take().expect("stdin is piped");
        let output = BufReader::new(child.stdout.take().expect("stdout is piped"));
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let mut z3 = Z3 {
            child,
            input,
            lines,
            defined: HashSet::new(),
            vars: Vec::new(),
            started: std::time::Instant::now(),
        };
        z3.send("(set-logic QF_BV)\n")?;
        Ok(z3)
    }

    fn send(&mut self, text: &str) -> Result<(), SolverError> {
        self.input.write_all(text.as_bytes()).map_err(|error| SolverError::Z3Failed(error.to_string()))
    }

    /// The next line, or `None` if none comes in time.
    fn receive(&mut self, limit: Duration) -> Result<Option<String>, SolverError> {
        match self.lines.recv_timeout(limit.saturating_add(GRACE)) {
            Ok(line) => Ok(Some(line)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => {
                Err(SolverError::Z3Failed("it ended without an answer".into()))
            }
        }
    }

    fn model(&mut self) -> Result<Model, SolverError> {
        let request: String =
            self.vars.iter().map(|&var| format!("(eval {} :completion true)\n", name(var))).collect();
        self.send(&request)?;
        let mut model = Model::new();
        for var in self.vars.clone() {
            let line = self.receive(Duration::ZERO)?.unwrap_or_default();
            let value = match line.trim().split_at_checked(2) {
                Some(("#x", digits)) => u128::from_str_radix(digits, 16).ok(),
                Some(("#b", digits)) => u128::from_str_radix(digits, 2).ok(),
                _ => None,
            };
            model.insert(var, value.ok_or_else(|| unexpected(&line))?);
        }
        Ok(model)
    }
}

impl Solver for Z3 {
    /// Its limits are on the clock.
    fn spent(&self) -> Duration {
        self.started.elapsed()
    }

    fn check(
        &mut self,
        terms: &Terms,
        conjuncts: &[Term],
        limit: Duration,
    ) -> Result<SatAnswer, SolverError> {
        let mut script = String::new();
        for term in terms.below(conjuncts, |term| self.defined.contains(&term)) {
            script += &format!("(declare-const {} (_ BitVec {}))\n", name(term), terms.width(term));
            match definition(terms, term) {
                Some(definition) => script += &format!("(assert (= {} {definition}))\n", name(term)),
                None => self.vars.push(term),
            }
            self.defined.insert(term);
        }
        let assumed: Vec<String> = conjuncts.iter().map(|&term| format!("(= {} #b1)", name(term))).collect();
        let milliseconds = limit.as_millis().clamp(1, i32::MAX as u128);
        script +=
            &format!("(set-option :timeout {milliseconds})\n(check-sat-assuming ({}))\n", assumed.join(" "));
        // The limit would otherwise also cut short the commands that follow.
        script += &format!("(set-option :timeout {})\n", u32::MAX);
        self.send(&script)?;
        match self.receive(limit)?.as_deref().map(str::trim) {
            Some("sat") => Ok(SatAnswer::Sat(self.model()?)),
            Some("unsat") => Ok(SatAnswer::Unsat),
            Some("unknown") => Ok(SatAnswer::Undecided),
            Some(line) if !line.contains("canceled") => Err(unexpected(line)),
            _ => {
                *self = Z3::start()?;
                Ok(SatAnswer::Undecided)
            }
        }
    }
}

impl Drop for Z3 {
    fn drop(&mut self) {
        // Both fail only if it has already ended.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn unexpected(line: &str) -> SolverError {
    SolverError::Z3Failed(format!("it answered `{line}`"))
}

fn name(term: Term) -> String {
    format!("t{}", term.index())
}

/// The SMT-LIB expression of a term, or `None` for a variable.
fn definition(terms: &Terms, term: Term) -> Option<String> {
    let width = terms.width(term);
    Some(match terms.kind(term) {
        TermKind::Var(_) => return None,
        TermKind::Const(value) => format!("(_ bv{value} {width})"),
        TermKind::Not(a) => format!("(bvnot {})", name(a)),
        TermKind::Ite(c, a, b) => format!("(ite (= {} #b1) {} {})", name(c), name(a), name(b)),
        TermKind::Resize(a) if width < terms.width(a) => format!("((_ extract {} 0) {})", width - 1, name(a)),
        TermKind::Resize(a) => format!("((_ zero_extend {}) {})", width - terms.width(a), name(a)),
        TermKind::SignExtend(a) => format!("((_ sign_extend {}) {})", width - terms.width(a), name(a)),
        TermKind::Binary(op, a, b) => binary(op, &name(a), &name(b), terms.width(a)),
    })
}

fn binary(op: Op, a: &str, b: &str, width: u32) -> String {
    let word = |function: &str| format!("({function} {a} {b})");
    let bit = |formula: String| format!("(ite {formula} #b1 #b0)");
    let overflows = |extend: &str| {
        let wide = |word: &str| format!("((_ {extend} {width}) {word})");
        bit(format!("(distinct (bvmul {} {}) {})", wide(a), wide(b), wide(&word("bvmul"))))
    };
    match op {
        Op::And => word("bvand"),
        Op::Or => word("bvor"),
        Op::Xor => word("bvxor"),
        Op::Add => word("bvadd"),
        Op::Sub => word("bvsub"),
        Op::Mul => word("bvmul"),
        Op::UDiv => word("bvudiv"),
        Op::URem => word("bvurem"),
        Op::Shl => word("bvshl"),
        Op::LShr => word("bvlshr"),
        Op::AShr => word("bvashr"),
        Op::Eq => bit(word("=")),
        Op::ULt => bit(word("bvult")),
        Op::SLt => bit(word("bvslt")),
        Op::UMulOverflows => overflows("zero_extend"),
        Op::SMulOverflows => overflows("sign_extend"),
    }
}
