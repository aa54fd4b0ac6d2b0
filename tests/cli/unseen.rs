//! What is unseen never proves that two states are the same, nor that they differ.

use crate::support::{Printed, Project};

#[test]
fn a_write_that_cannot_be_seen_is_never_called_the_same_state() {
    let project = Project::library(
        "use std::sync::{Arc, Mutex, mpsc::Sender};
         pub trait Sink { fn put(&self, entry: u8); }
         pub struct Journal(pub Arc<dyn Sink>);
         impl Journal { pub fn record(&self, entry: u8) { self.0.put(entry); } }
         pub fn borrowed(sender: &Sender<u8>, entry: u8) { sender.send(entry + 1).unwrap(); }
         pub fn taken(sender: Sender<u8>, entry: u8) { sender.send(entry + 1).unwrap(); }
         pub fn shared(list: Arc<Mutex<Vec<u8>>>, entry: u8) { list.lock().unwrap().push(entry + 1); }
         #[cfg(test)] impl Sink for Mutex<u8> { fn put(&self, entry: u8) { *self.lock().unwrap() = entry; } }
         #[test] fn careless() {
             let (sender, _receiver) = std::sync::mpsc::channel();
             Journal(Arc::new(Mutex::new(0))).record(5);
             borrowed(&sender, 5);
             taken(sender, 5);
             shared(Arc::default(), 5);
         }",
    );
    project.gbt("mutate --explain --lib --operator statement_deletion --operator arithmetic").code(2);
    let report = project.report();
    let survivors =
        report["mutants"].as_array().unwrap().iter().filter(|mutant| mutant["status"] == "survived");
    let reasons: Vec<_> = survivors.map(|mutant| (&mutant["function"], &mutant["reason"])).collect();
    assert!(reasons.len() >= 7 && reasons.iter().all(|(_, reason)| *reason == "unknown"), "{reasons:?}");
}

#[test]
fn a_kill_is_confirmed_by_the_fields_and_never_by_debug() {
    let project = Project::library(
        r#"pub struct Flag(pub bool);
         impl std::fmt::Debug for Flag {
             fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { write!(f, "pid {}", std::process::id()) }
         }
         pub fn large(n: u8) -> Flag { Flag(n > 200) }
         #[test] fn small() { assert!(!large(0).0); }"#,
    );
    project.gbt("mutate --lib --re large").code(2);
    let report = project.report();
    let mutants = report["mutants"].as_array().unwrap();
    let boundary = mutants.iter().find(|mutant| mutant["replacement"] == "n >= 200").unwrap();
    let out = project.gbt(&format!("explain {} --lib", boundary["id"].as_str().unwrap())).success().out();
    assert!(out.contains("`large(200)` gives `Flag(false)`, and the mutant gives `Flag(true)`"), "{out}");
}
