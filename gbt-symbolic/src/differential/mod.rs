//! The interpreter against rustc: the same functions on the same inputs give the same results and panics.
//!
//! Each function is executed once on free inputs, and its terms are then evaluated on each concrete input, so
//! merging is tested along with the operators. `GBT_SEED` picks other functions and inputs.

mod generate;

use std::cell::RefCell;
use std::process::Command;

use self::generate::Generator;
use gbt_program::Items;

use crate::query::execution::SymbolicRun;
use crate::term::{Cone, Model, Term};
use crate::value::SymValue;
use crate::{Codebase, SolverOptions};

const INPUTS: usize = 40;

/// The arguments `(a: i32, b: u8, v: &mut Vec<i32>, s: &str)`, which every function takes.
#[derive(Debug)]
struct Experiment {
    a: i32,
    b: u8,
    v: Vec<i32>,
    s: String,
}

impl Experiment {
    fn model(&self, execution: &SymbolicRun) -> Model {
        let value = |name: &str| match name.split_at(1) {
            ("a", _) => self.a as u32,
            ("b", _) => self.b.into(),
            ("v", ".len()") => self.v.len() as u32,
            ("s", ".len()") => self.s.len() as u32,
            (sequence, index) => {
                let index: usize = index.trim_matches(['[', ']']).parse().unwrap();
                let item = if sequence == "v" {
                    self.v.get(index).map(|&byte| byte as u32)
                } else {
                    self.s.as_bytes().get(index).map(|&byte| byte.into())
                };
                item.unwrap_or(77)
            }
        };
        execution.inputs.scalars.iter().map(|scalar| (scalar.var, value(&scalar.name).into())).collect()
    }
}

fn generator() -> Generator {
    Generator::new(std::env::var("GBT_SEED").map_or(1, |seed| seed.parse().unwrap()))
}

/// What the compiled functions give, one line for each function and case.
fn compiled(source: &str, count: usize, cases: &[Experiment], overflow_checks: bool) -> Vec<String> {
    let inputs: String =
        cases.iter().map(|Experiment { a, b, v, s }| format!("({a}, {b}, &{v:?}, {s:?}),")).collect();
    let functions: String =
        (0..count).map(|index| format!("|a, b, v, s| format!(\"{{:?}}\", f{index}(a, b, v, s)),")).collect();
    let main = format!(
        "fn main() {{
            std::panic::set_hook(Box::new(|_| ()));
            let functions: &[fn(i32, u8, &mut Vec<i32>, &str) -> String] = &[{functions}];
            let inputs: &[(i32, u8, &[i32], &str)] = &[{inputs}];
            for (function, &(a, b, v, s)) in functions.iter().flat_map(|f| inputs.iter().map(move |i| (f, i))) {{
                let mut v = v.to_vec();
                let run = std::panic::catch_unwind(move || format!(\"({{}}, {{v:?}})\", function(a, b, &mut v, s)));
                println!(\"{{}}\", run.unwrap_or(\"panic\".into()));
            }}
        }}"
    );
    let folder = tempfile::tempdir().unwrap();
    let (file, binary) = (folder.path().join("main.rs"), folder.path().join("main"));
    std::fs::write(&file, format!("{source}\n{main}")).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args([
        "--edition=2024",
        "--cap-lints=allow",
        &format!("-Cdebug-assertions={overflow_checks}"),
        "-o",
    ]);
    let built = rustc.arg(&binary).arg(&file).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let output = Command::new(binary).output().unwrap().stdout;
    String::from_utf8(output).unwrap().lines().map(str::to_owned).collect()
}

fn terms_of(value: &SymValue, into: &mut Vec<Term>) {
    match value {
        SymValue::Int(int) => into.push(int.term),
        SymValue::Bool(term) | SymValue::Char(term) => into.push(*term),
        SymValue::Adt(adt) => into.push(adt.tag),
        SymValue::Seq(seq) => into.push(seq.len),
        _ => {}
    }
    value.parts().into_iter().for_each(|part| terms_of(part, into));
}

/// A value as `{:?}` prints it.
fn debug(value: &SymValue, program: &Items, values: &Cone) -> String {
    let list = |items: &[SymValue]| {
        items.iter().map(|item| debug(item, program, values)).collect::<Vec<_>>().join(", ")
    };
    match value {
        SymValue::Int(int) => int.ty.show(values.value(int.term)),
        SymValue::Bool(term) => values.holds(*term).to_string(),
        SymValue::Char(term) => format!("{:?}", char::from_u32(values.value(*term) as u32).unwrap()),
        SymValue::Tuple(fields) => format!("({})", list(fields)),
        SymValue::Seq(seq) => {
            let items = &seq.items[..values.value(seq.len) as usize];
            let character =
                |item: &SymValue| debug(item, program, values).parse::<u8>().map_or('?', char::from);
            if seq.is_text {
                format!("{:?}", items.iter().map(character).collect::<String>())
            } else {
                format!("[{}]", list(items))
            }
        }
        SymValue::Adt(adt) => {
            let index = values.value(adt.tag) as usize;
            let (name, fields) =
                (&program[adt.id].variants[index].name, adt.variants[index].as_ref().unwrap());
            if fields.is_empty() { name.clone() } else { format!("{name}({})", list(fields)) }
        }
        _ => "unknown".into(),
    }
}

/// Compares the function bodies. Returns the share of cases that no bound cut off.
fn compare(items: &str, bodies: &[String], overflow_checks: bool) -> f64 {
    let signature = "(a: i32, b: u8, v: &mut Vec<i32>, s: &str) -> impl std::fmt::Debug + use<>";
    let functions =
        bodies.iter().enumerate().map(|(index, body)| format!("pub fn f{index}{signature} {{ {body} }}\n"));
    let source = functions.collect::<String>() + items;
    let mut generator = generator();
    let cases: Vec<Experiment> = (0..INPUTS).map(|_| generator.case()).collect();
    let expected = compiled(&source, bodies.len(), &cases, overflow_checks);
    assert_eq!(expected.len(), bodies.len() * INPUTS);

    let codebase = Codebase::from_source(&source);
    let (program, options) =
        (codebase.items(), SolverOptions { overflow_checks, ..SolverOptions::default() });
    let (mut compared, mut wrong) = (0, Vec::new());
    for (index, body) in bodies.iter().enumerate() {
        let function = program.function_ids().find(|&id| program[id].name == format!("f{index}")).unwrap();
        let output = RefCell::new(SymValue::Absent);
        let execution = SymbolicRun::of(program, &options, function, |machine, inputs| {
            let Ok(result) = machine.call(function, inputs.arguments.clone(), Vec::new(), None) else {
                return Term::FALSE;
            };
            output.replace(machine.snapshot(&SymValue::Tuple([result, inputs.arguments[2].clone()].into())));
            machine.guard()
        });
        let (execution, output) = (execution.unwrap(), output.into_inner());
        let dropped = execution.terms.any(execution.record.dropped.iter().copied());
        let mut roots = vec![execution.outcome, dropped];
        terms_of(&output, &mut roots);
        let mut cone = Cone::new(&execution.terms, &roots);
        for (case, expected) in cases.iter().zip(&expected[index * INPUTS..]) {
            let values = cone.assign(&case.model(&execution));
            if values.holds(dropped) {
                continue;
            }
            let actual = if values.holds(execution.outcome) {
                debug(&output, program, values)
            } else {
                "panic".into()
            };
            if actual != *expected || !execution.record.causes.is_empty() {
                wrong.push(format!(
                    "{body}\n  {case:?}\n  rustc: {expected}\n  model: {actual}\n  {:?}",
                    execution.record.causes
                ));
                break;
            }
            compared += 1;
        }
    }
    assert!(wrong.is_empty(), "{} functions disagree:\n{}", wrong.len(), wrong.join("\n"));
    f64::from(compared) / expected.len() as f64
}

fn generated(count: usize, overflow_checks: bool) {
    let mut generator = generator();
    let bodies: Vec<String> = (0..count).map(|_| generator.body()).collect();
    assert!(gbt_syntax::with_stack(|| compare(generate::ITEMS, &bodies, overflow_checks)) > 0.95);
}

#[test]
fn generated_functions_agree_with_rustc() {
    generated(150, true);
}

#[test]
fn generated_functions_agree_with_rustc_without_overflow_checks() {
    generated(40, false);
}

#[test]
fn every_construct_and_library_function_agrees_with_rustc() {
    let (bodies, items) = include_str!("constructs.txt").split_once("\n---\n").unwrap();
    let bodies: Vec<String> = bodies
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with("//"))
        .map(str::to_owned)
        .collect();
    assert!(gbt_syntax::with_stack(|| compare(items, &bodies, true)) > 0.95);
}
