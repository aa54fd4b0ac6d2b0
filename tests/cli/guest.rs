//! The runtime does a program no harm, whatever that does to its process.

use crate::support::{Printed, Project, called, gbt_dependency};

/// A program whose `main` starts with `prelude`, then works on `threads` threads, and writes 45 to the file `out`.
/// Its test starts it with `launch`, a line for the shell.
fn daemon(prelude: &str, threads: usize, launch: &str) -> Project {
    let project =
        Project::library("pub fn sum_below(n: u32) -> u32 { (0..n).sum() }\npub fn last() -> u32 { 0 }");
    let main = format!(
        "#![allow(unused)] use std::io::Write;
         unsafe extern \"C\" {{ safe fn close(fd: i32) -> i32; safe fn setrlimit(which: i32, to: &[u64; 2]) -> i32; safe fn setuid(id: u32) -> i32; }}
         fn main() {{
             let open = || std::fs::File::options().create(true).append(true).open(\"target/out\").unwrap();
             // gbt: off
             {prelude}
             // gbt: on
             let sums = (0..{threads}).map(|_| std::thread::spawn(|| demo::sum_below(10)).join().unwrap());
             print!(\"{{}}\", sums.max().unwrap() + demo::last());
         }}"
    );
    let test = format!(
        "#[test] fn runs() {{
             let output = std::process::Command::new(\"sh\").args([\"-c\", {launch:?}, env!(\"CARGO_BIN_EXE_demo\")]).output().unwrap();
             assert_eq!((output.status.code(), &output.stdout[..], &output.stderr[..]), (Some(0), &b\"45\"[..], &b\"\"[..]));
             assert_eq!(std::fs::read(\"target/out\").unwrap_or_default(), b\"\");
         }}"
    );
    project.write("src/main.rs", main).write("tests/run.rs", test);
    project
}

#[track_caller]
fn counts_everything(project: &Project) {
    let run = project.gbt("test --tests --json").success();
    assert!(!run.err().contains("warning"), "{}", run.err());
    assert_eq!(called(&run.json()), [("demo::last", true), ("demo::main", true), ("demo::sum_below", true)]);
}

#[test]
fn files_that_take_its_descriptors_are_not_written() {
    let prelude = "demo::sum_below(1); (3..200).for_each(|fd| _ = close(fd)); let files: Vec<_> = (0..100).map(|_| open()).collect();";
    let project = daemon(prelude, 300, "exec \"$0\"");
    counts_everything(&project);
    project.gbt("mutate --tests --re last --operator literal").success().says("1 killed");
}

#[test]
fn a_program_keeps_its_last_descriptor() {
    counts_everything(&daemon("drop(open());", 300, "ulimit -n 4; exec \"$0\""));
}

#[test]
fn a_trace_grows_within_a_limit_on_address_space_and_as_another_user() {
    // So many threads' records pass the first megabyte of the trace. Only root becomes another user.
    let prelude =
        "setuid(65534); setrlimit(9, &[500 << 20; 2]); let room = Vec::<u8>::with_capacity(200 << 20);";
    counts_everything(&daemon(prelude, 10_000, "exec \"$0\""));
}

#[test]
fn what_a_limit_on_file_size_loses_is_said_and_is_no_false_survivor() {
    let project = daemon("", 1, "ulimit -f 0; exec \"$0\"");
    let run = project.gbt("test --tests").success();
    assert!(!run.warns("runs: a process has a limit on the size of its files").err().contains("disk"));
    project
        .gbt("mutate --tests --re last --operator literal")
        .success()
        .says("1 killed")
        .warns("run for every mutant");

    let midway = daemon("setrlimit(1, &[10_000; 2]);", 300, "exec \"$0\"");
    midway.gbt("test --tests").success().warns("a limit on the size of its files");
}

#[test]
fn a_library_can_be_unloaded_and_loaded_again() {
    let project =
        Project::library("#[gbt::instrument] #[unsafe(no_mangle)] pub extern \"C\" fn five() -> u32 { 5 }");
    project.append("Cargo.toml", &format!("[lib]\ncrate-type = ['cdylib', 'rlib']\n{}", gbt_dependency())).write(
        "tests/load.rs",
        "use std::ffi::{CString, c_char};
         unsafe extern \"C\" {
             fn dlopen(path: *const c_char, flags: i32) -> usize;
             fn dlsym(library: usize, name: *const c_char) -> extern \"C\" fn() -> u32;
             fn dlclose(library: usize) -> i32;
         }
         #[test] fn loads() {
             let path = CString::new(std::env::current_exe().unwrap().with_file_name(\"libdemo.so\").to_str().unwrap()).unwrap();
             let call = || unsafe {
                 let library = dlopen(path.as_ptr(), 2);
                 (dlsym(library, c\"five\".as_ptr())(), dlclose(library))
             };
             (0..2).for_each(|_| assert_eq!(std::thread::scope(|scope| scope.spawn(call).join().unwrap()), (5, 0)));
         }",
    );
    project.cargo("test --tests").success();
    assert_eq!(called(&project.report()), [("demo::five", true)]);
    project.gbt("test --tests --fail-under function=100").success();
    project.gbt("mutate --tests --operator literal").success().says("2 killed");
}

#[test]
fn a_constructors_thread_and_its_calls_are_in_each_mutants_run() {
    let project = Project::library("pub fn double(n: u32) -> u32 { n * 2 }");
    project.write(
        "tests/early.rs",
        "use std::sync::{Mutex, mpsc};
         static ANSWER: Mutex<Option<mpsc::Receiver<u32>>> = Mutex::new(None);
         #[used] #[unsafe(link_section = \".init_array\")] static EARLY: extern \"C\" fn() = early;
         extern \"C\" fn early() {
             let (sender, receiver) = mpsc::sync_channel(0);
             std::thread::spawn(move || sender.send(demo::double(3)));
             *ANSWER.lock().unwrap() = Some(receiver);
         }
         #[test] fn hears() { assert_eq!(ANSWER.lock().unwrap().take().unwrap().recv(), Ok(6)); }",
    );
    let run = project.gbt("mutate --test early --operator literal").success();
    assert!(!run.says("2 killed").err().contains("warning"), "{}", run.err());
}
