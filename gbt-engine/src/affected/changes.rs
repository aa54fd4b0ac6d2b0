//! Comparing an earlier state with today's sources, and saying what each difference can touch.

use super::reach::{self, TargetLabels};
use super::{EarlierSources, Selector};
use gbt_program::{CrateOutline, FunctionOutline, FunctionPurpose};
use gbt_runner::{Target, TargetKind};
use gbt_syntax::Role;
use std::collections::BTreeSet;

impl Selector<'_> {
    /// Selects the tests that the differences from `earlier` can affect.
    pub(super) fn compare(&mut self, earlier: &EarlierSources) {
        let mut explained = BTreeSet::new();
        for (target, now) in self.today {
            let inputs = self
                .snapshot
                .and_then(|snapshot| snapshot.targets.get(&target.label()))
                .map(|compiled| &compiled.inputs);
            let is_input = |file: &String| inputs.is_some_and(|inputs| inputs.contains(file));
            let touches =
                |file: &&String| now.files.contains(*file) || now.unparsed.contains(*file) || is_input(file);
            let touched: Vec<_> = earlier.files.keys().filter(touches).collect();
            if touched.is_empty() {
                continue;
            }
            let then = earlier.outline(self.workspace, target);
            for file in touched {
                explained.insert(file);
                if then.unparsed.contains(file)
                    || !then.files.contains(file) && !now.files.contains(file)
                    || now.unparsed.contains(file)
                {
                    let reach = reach::of_target(self.workspace, target, false);
                    self.select_all(&reach, format!("{file} changed, and cannot be read as Rust items"));
                }
            }
            self.compare_items(target, &then, now);
            self.compare_functions(target, &then, now);
        }
        for file in earlier.files.keys() {
            if file.ends_with(".rs") {
                self.compare_doctests(earlier, file);
            } else if !explained.contains(file) {
                self.other_file_changed(file);
            }
        }
    }

    fn compare_items(&mut self, target: &Target, then: &CrateOutline, now: &CrateOutline) {
        let gone = then.items.iter().filter(|(hash, _)| !now.items.contains_key(hash));
        let new = now.items.iter().filter(|(hash, _)| !then.items.contains_key(hash));
        for (_, item) in new.chain(gone) {
            let in_tests = item.role == Role::Test || target.kind == TargetKind::Test;
            if item.is_macro && in_tests && self.has_tests(target) {
                self.affected.unlisted.insert(target.label());
            }
            let reach = reach::of_target(self.workspace, target, item.role == Role::Test);
            self.select_all(&reach, format!("{} changed in {}", item.description, item.file));
        }
    }

    fn compare_functions(&mut self, target: &Target, then: &CrateOutline, now: &CrateOutline) {
        for (name, old) in then.functions.iter().filter(|(name, _)| !now.functions.contains_key(*name)) {
            if old.purpose != FunctionPurpose::Test {
                self.behaviour_changed(target, name, old, "was removed");
                self.select_unrun_doctests(target);
            }
        }
        for (name, new) in &now.functions {
            let old = then.functions.get(name);
            if old.is_some_and(|old| old.tokens == new.tokens) {
                continue;
            }
            if new.purpose == FunctionPurpose::Test {
                self.test_changed(target, now, name, new);
                continue;
            }
            if old.is_some() {
                self.behaviour_changed(target, name, new, "changed");
            } else if new.implements_trait {
                let reach = reach::of_target(self.workspace, target, new.purpose == FunctionPurpose::Helper);
                self.select_all(
                    &reach,
                    format!("`{name}` is new, and can take the place of its trait's default"),
                );
            }
            if old.is_none_or(|old| old.types != new.types) {
                self.meaning_changed(target, name, new);
            }
            if old.is_some_and(|old| old.types != new.types) {
                self.select_unrun_doctests(target);
            }
        }
    }

    fn test_changed(&mut self, target: &Target, outline: &CrateOutline, name: &str, test: &FunctionOutline) {
        self.select_test(target, name);
        // A test can call another. Tests are often named after what they test, which is not such a call.
        let short = last_segment(name);
        let mut all = self.today.iter().flat_map(|(_, outline)| &outline.functions);
        if !all.any(|(other, function)| {
            function.purpose != FunctionPurpose::Test && last_segment(other) == short
        }) {
            for (caller, function) in outline
                .functions
                .iter()
                .filter(|(_, function)| function.file == test.file && function.calls.contains(short))
            {
                self.behaviour_changed(target, caller, function, &format!("calls `{name}`, which changed"));
            }
        }
    }

    /// The name `name` is new or has new types, so a call that was not edited can mean something else now.
    fn meaning_changed(&mut self, target: &Target, name: &str, function: &FunctionOutline) {
        let (short, users) = (
            last_segment(name),
            reach::of_target(self.workspace, target, function.purpose == FunctionPurpose::Helper),
        );
        let why = format!("can call `{name}`, which is new or has new types");
        for (user, outline) in self.today.iter().filter(|(user, _)| users.contains(&user.label())) {
            for (caller, function) in
                outline.functions.iter().filter(|(_, function)| function.calls.contains(short))
            {
                if !self.is_new(user, caller) {
                    self.behaviour_changed(user, caller, function, &why);
                }
            }
            for item in outline.items.values().filter(|item| item.calls.contains(short) && item.is_macro) {
                let reach = reach::of_target(self.workspace, user, item.role == Role::Test);
                self.select_all(&reach, format!("{} in {} {why}", item.description, item.file));
            }
        }
    }

    /// Calling `function` can do something else now; `why` completes a sentence about it.
    fn behaviour_changed(&mut self, target: &Target, name: &str, function: &FunctionOutline, why: &str) {
        let everything = |private| -> TargetLabels { reach::of_target(self.workspace, target, private) };
        match (function.purpose, target.kind) {
            (FunctionPurpose::Test, _) => self.select_test(target, name),
            (FunctionPurpose::Helper, _) | (_, TargetKind::Test | TargetKind::Bench) => {
                self.select_all(&everything(true), format!("`{name}` {why}, and test code is not measured"));
            }
            (_, TargetKind::ProcMacro | TargetKind::BuildScript) => {
                self.select_all(&everything(false), format!("`{name}` {why}, and runs during the build"));
            }
            _ => {
                let reach = everything(false);
                if let Err(obstacle) = self.select_visitors(name, &function.file) {
                    self.select_all(&reach, format!("`{name}` {why}, and {obstacle}"));
                }
                if target.kind == TargetKind::Lib {
                    let reach = reach::through_the_build(self.workspace, &target.package);
                    self.select_all(&reach, format!("`{name}` {why}, and can run during the build"));
                }
            }
        }
    }

    /// A manifest, or a file that the compiler does not read but a test or a build script can.
    fn other_file_changed(&mut self, file: &str) {
        let path = self.workspace.root.join(file);
        let holder = self.workspace.holder_of(&path);
        let for_all = ["Cargo.toml", "Cargo.lock"].contains(&file)
            || file.starts_with(".cargo/")
            || file.starts_with("rust-toolchain");
        let why = match path.file_name() {
            Some("Cargo.toml") => format!("the manifest {file} changed"),
            _ if for_all => format!("{file} changed"),
            _ if is_for_people(file) => return,
            _ => format!("{file} changed, and a test can read it"),
        };
        let packages = self
            .workspace
            .packages
            .iter()
            .filter(|package| for_all || holder.is_none_or(|holder| holder.name == package.name));
        self.select_all(
            &packages.flat_map(|package| reach::of_package(self.workspace, &package.name)).collect(),
            why,
        );
    }
}

/// Whether `file` is documentation, or sets up some other tool. In a folder of tests, anything can be data.
fn is_for_people(file: &str) -> bool {
    let name = file.rsplit('/').next().unwrap_or(file);
    let is_prose = name.ends_with(".md")
        || ["LICENSE", "LICENCE", "COPYING", "README", "CHANGELOG"]
            .iter()
            .any(|start| name.starts_with(start));
    let is_in = |folders: &[&str]| file.split('/').any(|folder| folders.contains(&folder));
    !is_in(&["tests", "testdata", "fixtures"])
        && (is_prose || file.starts_with('.') || name.starts_with('.') || is_in(&["docs"]))
}

fn last_segment(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}
