//! One function's plan, and what has become of its code inside macros.

use crate::draft::Spot;
use crate::expansions::Expansions;
use gbt_model::Skipped;
use gbt_program::{Program, Treatment};
use gbt_syntax::{CoveragePlan, Function, SourceFile, range_of};

/// A function that is measured.
pub(super) struct PlannedFunction {
    pub plan: CoveragePlan,
    /// What there is to list of its closed parts.
    pub unopened: Vec<Skipped>,
    /// For each part, whether its macro may pass it over only because it has probes.
    is_doubtful: Vec<bool>,
}

impl PlannedFunction {
    /// Closes the parts that are known beforehand to take no probes.
    pub fn new(
        plan: CoveragePlan,
        program: &Program,
        (file, function): (&SourceFile, &Function),
        has_constants: bool,
    ) -> Self {
        let mut planned = Self { is_doubtful: vec![false; plan.parts.len()], plan, unopened: Vec::new() };
        for index in 0..planned.plan.parts.len() {
            let part = &planned.plan.parts[index];
            match part.call.as_ref().map(|call| program.treatment(file, function, call, &part.range)) {
                Some(Treatment::Closed(why)) => planned.close(index, why),
                _ if !has_constants && planned.plan.is_constant(index) => {
                    planned.close(index, "may run in the compiler, where this toolchain allows no probe")
                }
                treatment => planned.is_doubtful[index] = treatment == Some(Treatment::Unknown),
            }
        }
        planned
    }

    fn close(&mut self, part: usize, why: &str) {
        self.unopened.extend(self.plan.close(part, why));
    }

    fn open_parts(&self) -> Vec<usize> {
        (0..self.plan.parts.len())
            .filter(|part| self.plan.is_open(Some(*part)) && self.plan.parts[*part].has_probes)
            .collect()
    }

    pub fn has_open_parts(&self) -> bool {
        !self.open_parts().is_empty()
    }

    /// The parts that an error at `spot` may be due to: the innermost around it, or else those of the call that it names.
    pub fn suspects(&self, spot: &Spot<'_>) -> Vec<usize> {
        let (open, at) = (self.open_parts(), spot.range.start);
        let around = open.iter().rfind(|part| {
            (self.plan.parts[**part].range.start..=self.plan.parts[**part].range.end).contains(&at)
        });
        let is_named = |part: &usize| {
            self.plan.parts[*part].call.as_ref().is_some_and(|call| range_of(call).contains(&at))
        };
        let named = Vec::from_iter(
            open.iter().copied().filter(is_named).filter(|part| around.is_none_or(|around| part > around)),
        );
        let is_in_one = around.is_some_and(|around| self.plan.parts[*around].call.is_some())
            && named
                .iter()
                .all(|part| self.plan.parts[*part].outer == self.plan.parts[*around.unwrap_or(part)].outer);
        if named.is_empty() || is_in_one { Vec::from_iter(around.copied()) } else { named }
    }

    /// Closes `parts`, or all if none is given, after an error with this `message`. Says whether any was open.
    pub fn close_after(&mut self, parts: Option<Vec<usize>>, message: &str) -> bool {
        let parts = parts.unwrap_or_else(|| self.open_parts());
        parts.iter().for_each(|part| self.close(*part, &format!("does not compile with probes: {message}")));
        !parts.is_empty()
    }

    /// Takes what the compiler made of the parts. Says whether one must be compiled again without its probes.
    pub fn review(&mut self, function: &Function, expansions: &Expansions) -> bool {
        let mut has_changed = false;
        // Other crates expand an exported macro, and it is given to none.
        for part in self.open_parts().into_iter().filter(|_| !function.is_exported) {
            let key = self.plan.key_of(part);
            if !expansions.is_in_product(key) {
                self.plan.remove(part);
            }
            if expansions.is_quoted(key)
                || self.is_doubtful[part]
                    && !expansions.is_compiled(key)
                    && self.is_called(part, function, expansions)
            {
                self.close(part, "shows the text of its arguments");
                has_changed = true;
            }
        }
        has_changed
    }

    /// Whether the compiler has come to the call around `part`, as far as can be told.
    fn is_called(&self, part: usize, function: &Function, expansions: &Expansions) -> bool {
        let mut around =
            std::iter::successors(self.plan.parts[part].outer, |outer| self.plan.parts[*outer].outer);
        let span = self.plan.span_of(part);
        self.plan
            .map
            .cfg_regions
            .iter()
            .all(|region| region.live || region.span == span || !region.span.contains(span.start))
            && around.all(|outer| {
                !self.plan.parts[outer].has_probes || expansions.is_compiled(self.plan.key_of(outer))
            })
            && (!function.in_macro || !function.is_function() || expansions.is_compiled(function.key))
    }
}
