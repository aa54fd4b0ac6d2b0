//! Forks, and the merging of states and values where paths meet again.

use std::rc::Rc;

use super::{Arrivals, Dead, Live, Machine, PathState};
use crate::term::Term;
use crate::value::{
    AdtValue, Binding, Closure, MemoryPlace, Pointer, Projection, Seq, SymCallable, SymInt, SymValue,
};

impl Machine<'_> {
    /// The current paths on which `condition` holds, if there may be any.
    pub(super) fn where_holds(&mut self, condition: Term) -> Option<PathState> {
        if self.decided(condition) == Some(false) {
            return None;
        }
        self.aside(|machine| machine.require(condition).ok().map(|()| std::mem::take(&mut machine.state)))
    }

    /// Runs `body` on some paths, and returns those that come to its end.
    pub(super) fn run(
        &mut self,
        paths: Option<PathState>,
        body: impl FnOnce(&mut Self) -> Live,
    ) -> Option<(PathState, SymValue)> {
        self.state = paths?;
        self.run_here(body)
    }

    /// Runs `body` on the current paths, and returns those that come to its end.
    pub(super) fn run_here(&mut self, body: impl FnOnce(&mut Self) -> Live) -> Option<(PathState, SymValue)> {
        let value = body(self).ok()?;
        Some((std::mem::take(&mut self.state), value))
    }

    pub(super) fn branch(
        &mut self,
        condition: Term,
        then: impl FnOnce(&mut Self) -> Live,
        otherwise: impl FnOnce(&mut Self) -> Live,
    ) -> Live {
        match self.decided(condition) {
            Some(true) => then(self),
            Some(false) => otherwise(self),
            None => {
                let [yes, no] = self.fork(condition);
                let arrivals = [self.run(yes, then), self.run(no, otherwise)];
                self.join(arrivals.into_iter().flatten().collect())
            }
        }
    }

    /// Goes on with all of `arrivals`. Later ones share more of their history, so they merge first.
    pub(super) fn join(&mut self, mut arrivals: Arrivals) -> Live {
        let (state, mut value) = arrivals.pop().ok_or(Dead)?;
        self.state = state;
        while let Some((state, earlier)) = arrivals.pop() {
            let selector = self.absorb(state);
            value = self.merge(selector, &earlier, &value);
        }
        Ok(value)
    }

    /// The paths of several states together.
    pub(super) fn joined(
        &mut self,
        states: impl IntoIterator<Item = Option<PathState>>,
    ) -> Option<PathState> {
        let arrivals = states.into_iter().flatten().map(|state| (state, SymValue::Absent)).collect();
        self.join(arrivals).ok().map(|_| std::mem::take(&mut self.state))
    }

    /// Adds the paths of `other` to the current ones, and returns a condition that tells the added ones.
    fn absorb(&mut self, other: PathState) -> Term {
        let terms = self.terms;
        let shared = self.state.path.iter().zip(&other.path).take_while(|(a, b)| a == b).count();
        let (mine, theirs) = (self.state.path.split_off(shared), &other.path[shared..]);
        let conjunction = |path: &[(Term, Term)]| terms.all(path.iter().map(|&(condition, _)| condition));
        let (only_mine, only_theirs) = (conjunction(&mine), conjunction(theirs));
        let selector = match (mine.first(), theirs.first()) {
            (Some(a), Some(b)) if a.0 == terms.not(b.0) => b.0,
            (Some(a), _) if theirs.len() > 1 && opposes(self, a.0, theirs) => terms.not(a.0),
            _ => only_theirs,
        };
        let either = terms.or(only_mine, only_theirs);
        if either != Term::TRUE {
            self.state.path.push((either, terms.and(self.guard(), either)));
        }
        self.merge_cells(selector, other);
        selector
    }

    /// Makes each cell hold what it holds in `other` if `selector` is true.
    pub(super) fn merge_cells(&mut self, selector: Term, other: PathState) {
        for (cell, theirs) in other.cells {
            let merged = match self.state.cells.get(&cell).cloned() {
                Some(mine) => self.merge(selector, &theirs, &mine),
                None => theirs,
            };
            self.state.cells.insert(cell, merged);
        }
    }

    /// The value that is `a` if `condition` holds, and else `b`.
    pub(super) fn merge(&mut self, condition: Term, a: &SymValue, b: &SymValue) -> SymValue {
        let terms = self.terms;
        match (a, b) {
            (_, SymValue::Absent) => a.clone(),
            (SymValue::Absent, _) => b.clone(),
            _ if condition == Term::FALSE => b.clone(),
            _ if condition == Term::TRUE || identical(a, b) => a.clone(),
            (SymValue::Bool(x), SymValue::Bool(y)) => SymValue::Bool(terms.ite(condition, *x, *y)),
            (SymValue::Char(x), SymValue::Char(y)) => SymValue::Char(terms.ite(condition, *x, *y)),
            (SymValue::Int(x), SymValue::Int(y)) => match self.unify(*x, *y) {
                Some((x, y)) => SymValue::Int(SymInt { term: terms.ite(condition, x.term, y.term), ..x }),
                None => self.merge_unlike(a, b),
            },
            (SymValue::Tuple(x), SymValue::Tuple(y)) if x.len() == y.len() => {
                SymValue::Tuple(self.merge_fields(condition, x, y))
            }
            (SymValue::Adt(x), SymValue::Adt(y)) if x.id == y.id => {
                let variants = x.variants.iter().zip(&y.variants).map(|pair| match pair {
                    (Some(x), Some(y)) => Some(self.merge_fields(condition, x, y)),
                    (x, y) => x.clone().or_else(|| y.clone()),
                });
                let variants = variants.collect();
                AdtValue { id: x.id, tag: terms.ite(condition, x.tag, y.tag), variants }.into()
            }
            (SymValue::Seq(x), SymValue::Seq(y)) if x.is_text == y.is_text => {
                let item =
                    |seq: &Seq, index: usize| seq.items.get(index).cloned().unwrap_or(SymValue::Absent);
                let count = x.items.len().max(y.items.len());
                let items =
                    (0..count).map(|index| self.merge(condition, &item(x, index), &item(y, index))).collect();
                let element = x.element.clone().or_else(|| y.element.clone());
                Seq { len: terms.ite(condition, x.len, y.len), items, is_text: x.is_text, element }.into()
            }
            (SymValue::Mut(x), SymValue::Mut(y)) => SymValue::Mut(self.merge_pointers(condition, x, y)),
            // One side was coerced to a shared reference, so nothing is written through the other.
            (
                SymValue::Mut(x),
                SymValue::Int(_)
                | SymValue::Bool(_)
                | SymValue::Char(_)
                | SymValue::Tuple(_)
                | SymValue::Adt(_)
                | SymValue::Seq(_),
            ) => {
                let pointee = self.read(x);
                self.merge(condition, &pointee, b)
            }
            (SymValue::Callable(x), SymValue::Callable(y)) => match (&**x, &**y) {
                (SymCallable::Closure(x), SymCallable::Closure(y)) => self.merge_closures(condition, x, y),
                _ => None,
            }
            .unwrap_or_else(|| self.merge_unlike(a, b)),
            (SymValue::Unknown(unknown), known) => match self.shaped_like(*unknown, known) {
                Some(shaped) => self.merge(condition, &shaped, known),
                None => self.merge_unlike(a, b),
            },
            (_, SymValue::Unknown(_) | SymValue::Mut(_)) => self.merge(terms.not(condition), b, a),
            _ => self.merge_unlike(a, b),
        }
    }

    fn merge_fields(&mut self, condition: Term, a: &Rc<[SymValue]>, b: &Rc<[SymValue]>) -> Rc<[SymValue]> {
        if Rc::ptr_eq(a, b) {
            return a.clone();
        }
        a.iter().zip(b.iter()).map(|(a, b)| self.merge(condition, a, b)).collect()
    }

    fn merge_unlike(&mut self, a: &SymValue, b: &SymValue) -> SymValue {
        let cause = self.cause_among([a, b], || "a choice between functions or trait objects".into());
        self.lose_track(a, cause);
        self.lose_track(b, cause);
        self.unknown(cause)
    }

    fn merge_closures(&mut self, condition: Term, a: &Closure, b: &Closure) -> Option<SymValue> {
        if !Rc::ptr_eq(&a.syntax, &b.syntax) {
            return None;
        }
        let captured = a.captured.iter().zip(&b.captured).map(|((name, x), (_, y))| match (x, y) {
            (Binding::Value(x), Binding::Value(y)) => {
                Some((name.clone(), Binding::Value(self.merge(condition, x, y))))
            }
            (Binding::Cell(cell), Binding::Cell(other)) if cell == other => Some((name.clone(), x.clone())),
            _ => None,
        });
        let captured = captured.collect::<Option<_>>()?;
        Some(SymCallable::Closure(Closure { captured, ..a.clone() }).into())
    }

    fn merge_pointers(&self, condition: Term, a: &Pointer, b: &Pointer) -> Pointer {
        let terms = self.terms;
        let mut merged: Vec<(Term, MemoryPlace)> = Vec::new();
        let sides = a.iter().map(|place| (condition, place));
        let sides = sides.chain(b.iter().map(|place| (terms.not(condition), place)));
        for (side, (guard, place)) in sides {
            let guard = terms.and(side, *guard);
            let alike = merged
                .iter_mut()
                .find_map(|known| Some((self.merge_places(known.0, &known.1, place)?, known)));
            match alike {
                Some((place, entry)) => *entry = (terms.or(entry.0, guard), place),
                None if guard == Term::FALSE => {}
                None => merged.push((guard, place.clone())),
            }
        }
        merged.into()
    }

    /// One place for two that differ only in their indices.
    fn merge_places(&self, condition: Term, a: &MemoryPlace, b: &MemoryPlace) -> Option<MemoryPlace> {
        if a.cell != b.cell || a.steps.len() != b.steps.len() {
            return None;
        }
        let choose = |x, y| self.terms.ite(condition, x, y);
        let steps = a.steps.iter().zip(&b.steps).map(|pair| match pair {
            (&Projection::Index(x), &Projection::Index(y)) => Some(Projection::Index(choose(x, y))),
            (
                &Projection::Window { start, len },
                &Projection::Window { start: other_start, len: other_len },
            ) => Some(Projection::Window { start: choose(start, other_start), len: choose(len, other_len) }),
            (x, y) => (x == y).then_some(*x),
        });
        Some(MemoryPlace { cell: a.cell, steps: steps.collect::<Option<_>>()? })
    }
}

/// Whether `conjunct` denies that the first few conjuncts of `path` all hold, as after `if a && b`.
fn opposes(machine: &Machine, conjunct: Term, path: &[(Term, Term)]) -> bool {
    let denied = machine.terms.not(conjunct);
    let mut conjunctions = path.iter().take(4).scan(Term::TRUE, |all, next| {
        *all = machine.terms.and(*all, next.0);
        Some(*all)
    });
    conjunctions.any(|all| all == denied)
}

fn identical(a: &SymValue, b: &SymValue) -> bool {
    match (a, b) {
        (SymValue::Int(x), SymValue::Int(y)) => x == y,
        (SymValue::Tuple(x), SymValue::Tuple(y)) => Rc::ptr_eq(x, y),
        (SymValue::Adt(x), SymValue::Adt(y)) => Rc::ptr_eq(x, y),
        (SymValue::Seq(x), SymValue::Seq(y)) => Rc::ptr_eq(x, y),
        (SymValue::Mut(x), SymValue::Mut(y)) => x == y,
        (SymValue::Callable(x), SymValue::Callable(y)) => Rc::ptr_eq(x, y),
        (SymValue::Unknown(x), SymValue::Unknown(y)) => x == y,
        _ => false,
    }
}
