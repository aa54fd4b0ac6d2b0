//! Comparing an earlier state with today's sources, and saying what each difference can touch.

use super::reach::{self, TargetLabels};
use super::{EarlierFile, EarlierSources, Selector};
use gbt_model::ContentHash;
use gbt_program::{CrateOutline, FunctionOutline, FunctionPurpose, ItemOutline};
use gbt_runner::{Target, TargetKind};
use gbt_syntax::Role;
use std::collections::{BTreeMap, BTreeSet};

impl Selector<'_> {
    /// Selects the tests that the differences from `earlier` can affect.
    pub(super) fn compare(&mut self, earlier: &EarlierSources) {
        let mut users = BTreeMap::<&String, TargetLabels>::new();
        for (target, now) in self.today {
            let compiled = self.snapshot.and_then(|snapshot| snapshot.targets.get(&target.label()));
            let is_input = |file: &String| compiled.is_some_and(|compiled| compiled.inputs.contains(file));
            let is_module = |outline: &CrateOutline, file| {
                outline.files.contains(file) || outline.unparsed.contains(file)
            };
            if !earlier.files.keys().any(|file| is_module(now, file) || is_input(file)) {
                continue;
            }
            let (then, reach) =
                (earlier.outline(self.workspace, target), reach::of_target(self.workspace, target, false));
            let is_same_for_others = product_of(&then) == product_of(now);
            self.affected.touch(&reach::of_target(self.workspace, target, is_same_for_others));
            let own = earlier
                .files
                .iter()
                .filter(|(file, _)| is_module(now, file) || is_module(&then, file) || is_input(file));
            for (file, was) in own {
                users.entry(file).or_default().extend(reach.clone());
                let is_read = |outline: &CrateOutline| outline.files.contains(file);
                let is_comparable = match was {
                    EarlierFile::Absent => is_read(now),
                    EarlierFile::Unknown => false,
                    EarlierFile::Text(_) => {
                        is_read(&then) && (is_read(now) || !self.workspace.root.join(file).exists())
                    }
                };
                if !is_comparable {
                    self.select_all(&reach, format!("{file} changed, and cannot be read as Rust items"));
                    let doctests =
                        reach.iter().filter(|label| reach::is_doctests(label) && !file.ends_with(".rs"));
                    self.affected.unlisted.extend(doctests.cloned());
                }
            }
            self.compare_items(earlier, target, &then, now);
            self.compare_functions(target, &then, now);
        }
        for file in earlier.files.keys() {
            match users.get(file) {
                Some(users) => self.select_readers(file, users),
                None => self.other_file_changed(earlier, file),
            }
            if file.ends_with(".rs") {
                self.compare_doctests(earlier, file);
            }
        }
    }

    fn compare_items(
        &mut self,
        earlier: &EarlierSources,
        target: &Target,
        then: &CrateOutline,
        now: &CrateOutline,
    ) {
        let gone = then.items.iter().filter(|(hash, _)| !now.items.contains_key(hash));
        let new = now.items.iter().filter(|(hash, _)| !then.items.contains_key(hash));
        let may_have_moved = |item: &ItemOutline| {
            earlier.files.contains_key(&item.file)
                && (item.reads.positions || item.is_macro && self.sees_positions)
        };
        let moved = Vec::from_iter(now.items.iter().filter(|(_, item)| may_have_moved(item)));
        for (_, item) in new.chain(gone).chain(moved) {
            let in_tests = item.role == Role::Test || target.kind == TargetKind::Test;
            if (item.is_macro && in_tests || item.makes_only_tests) && self.has_tests(target) {
                self.affected.unlisted.insert(target.label());
            }
            self.select_for_item(target, item, format!("{} changed in {}", item.description, item.file));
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
            if old.is_some_and(|old| {
                old.tokens == new.tokens
                    && (!(self.sees_positions || new.reads.positions) || old.layout == new.layout)
            }) {
                continue;
            }
            if new.purpose == FunctionPurpose::Test {
                self.test_changed(target, name);
                if new.has_macro && self.has_tests(target) {
                    self.affected.unlisted.insert(target.label());
                }
                continue;
            }
            if old.is_some() || target.kind == TargetKind::BuildScript {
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

    /// The test `name` can do something else now, and so can whatever calls it.
    fn test_changed(&mut self, target: &Target, name: &str) {
        if !self.changed_tests.insert((target.label(), name.to_owned())) {
            return;
        }
        self.select_test(target, name);
        let call = format!("{}()", last_segment(name));
        let functions = self
            .today
            .iter()
            .filter(|(own, _)| own.label() == target.label())
            .flat_map(|(_, now)| &now.functions);
        let callers = functions.filter(|(_, caller)| caller.purpose != FunctionPurpose::Product);
        for (caller, function) in callers.filter(|(_, caller)| caller.calls.contains(&call)) {
            self.behaviour_changed(target, caller, function, &format!("calls `{name}`, which changed"));
        }
    }

    /// The name `name` is new or has new types, so a call that was not edited can mean something else now.
    fn meaning_changed(&mut self, target: &Target, name: &str, function: &FunctionOutline) {
        let users = reach::of_target(self.workspace, target, function.purpose == FunctionPurpose::Helper);
        let names = CrateOutline::aliases(self.today.iter().map(|(_, outline)| outline), last_segment(name));
        let is_among = |calls: &BTreeSet<String>| names.iter().any(|name| calls.contains(*name));
        self.select_doctests_naming(&names, &users);
        let why = format!("can call `{name}`, which is new or has new types");
        for (user, outline) in self.today.iter().filter(|(user, _)| users.contains(&user.label())) {
            for (caller, function) in
                outline.functions.iter().filter(|(_, function)| is_among(&function.calls))
            {
                if !self.is_new(user, caller) {
                    self.behaviour_changed(user, caller, function, &why);
                }
            }
            for item in outline.items.values().filter(|item| is_among(&item.calls)) {
                self.select_for_item(user, item, format!("{} in {} {why}", item.description, item.file));
            }
        }
    }

    /// Calling `function` can do something else now; `why` completes a sentence about it.
    pub(super) fn behaviour_changed(
        &mut self,
        target: &Target,
        name: &str,
        function: &FunctionOutline,
        why: &str,
    ) {
        let everything = |private| -> TargetLabels { reach::of_target(self.workspace, target, private) };
        match (function.purpose, target.kind) {
            (FunctionPurpose::Test, _) => self.test_changed(target, name),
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
}

/// The hashes of all in `outline` that is not test code.
fn product_of(outline: &CrateOutline) -> Vec<&ContentHash> {
    let functions =
        outline.functions.values().filter(|function| function.purpose == FunctionPurpose::Product);
    let items = outline.items.iter().filter(|(_, item)| item.role == Role::Product && !item.makes_only_tests);
    functions.flat_map(|function| &function.tokens).chain(items.map(|(hash, _)| hash)).collect()
}

fn last_segment(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}
