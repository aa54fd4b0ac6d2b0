//! Forks, and the merging of states and values where paths meet again.

use std::rc::Rc;

use super::{Arrivals, Dead, Flow, Machine, State};
use crate::term::Term;
use crate::value::{AdtValue, Binding, Callable, Closure, Int, Place, Pointer, Seq, Step, Value};

impl Machine<'_> {
    /// The current paths on which `condition` holds, if there may be any.
    pub(super) fn where_holds(&mut self, condition: Term) -> Option<State> {
        if self.decided(condition) == Some(false) {
            return None;
        }
        self.aside(|machine| machine.require(condition).ok().map(|()| std::mem::take(&mut machine.state)))
    }

    /// Runs `body` on some paths, and returns those that come to its end.
    pub(super) fn run(
        &mut self,
        paths: Option<State>,
        body: impl FnOnce(&mut Self) -> Flow,
    ) -> Option<(State, Value)> {
        self.state = paths?;
        let value = body(self).ok()?;
        Some((std::mem::take(&mut self.state), value))
    }

    pub(super) fn branch(
        &mut self,
        condition: Term,
        then: impl FnOnce(&mut Self) -> Flow,
        otherwise: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        match self.decided(condition) {
            Some(true) => then(self),
            Some(false) => otherwise(self),
            None => {
                let (yes, no) = (self.where_holds(condition), self.where_holds(self.terms.not(condition)));
                let arrivals = [self.run(yes, then), self.run(no, otherwise)];
                self.join(arrivals.into_iter().flatten().collect())
            }
        }
    }

    /// Goes on with all of `arrivals`. Later ones share more of their history, so they merge first.
    pub(super) fn join(&mut self, mut arrivals: Arrivals) -> Flow {
        let (state, mut value) = arrivals.pop().ok_or(Dead)?;
        self.state = state;
        while let Some((state, earlier)) = arrivals.pop() {
            let selector = self.absorb(state);
            value = self.merge(selector, &earlier, &value);
        }
        Ok(value)
    }

    /// The paths of several states together.
    pub(super) fn joined(&mut self, states: impl IntoIterator<Item = Option<State>>) -> Option<State> {
        let arrivals = states.into_iter().flatten().map(|state| (state, Value::Absent)).collect();
        self.join(arrivals).ok().map(|_| std::mem::take(&mut self.state))
    }

    /// Adds the paths of `other` to the current ones, and returns a condition that tells the added ones.
    fn absorb(&mut self, other: State) -> Term {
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
    pub(super) fn merge_cells(&mut self, selector: Term, other: State) {
        for (cell, theirs) in other.cells {
            let merged = match self.state.cells.get(&cell).cloned() {
                Some(mine) => self.merge(selector, &theirs, &mine),
                None => theirs,
            };
            self.state.cells.insert(cell, merged);
        }
    }

    /// The value that is `a` if `condition` holds, and else `b`.
    pub(super) fn merge(&mut self, condition: Term, a: &Value, b: &Value) -> Value {
        let terms = self.terms;
        match (a, b) {
            (_, Value::Absent) => a.clone(),
            (Value::Absent, _) => b.clone(),
            _ if condition == Term::FALSE => b.clone(),
            _ if condition == Term::TRUE || identical(a, b) => a.clone(),
            (Value::Bool(x), Value::Bool(y)) => Value::Bool(terms.ite(condition, *x, *y)),
            (Value::Char(x), Value::Char(y)) => Value::Char(terms.ite(condition, *x, *y)),
            (Value::Int(x), Value::Int(y)) => match self.unify(*x, *y) {
                Some((x, y)) => Value::Int(Int { term: terms.ite(condition, x.term, y.term), ..x }),
                None => self.merge_unlike(a, b),
            },
            (Value::Tuple(x), Value::Tuple(y)) if x.len() == y.len() => {
                Value::Tuple(self.merge_fields(condition, x, y))
            }
            (Value::Adt(x), Value::Adt(y)) if x.id == y.id => {
                let variants = x.variants.iter().zip(&y.variants).map(|pair| match pair {
                    (Some(x), Some(y)) => Some(self.merge_fields(condition, x, y)),
                    (x, y) => x.clone().or_else(|| y.clone()),
                });
                let variants = variants.collect();
                Value::Adt(Rc::new(AdtValue { id: x.id, tag: terms.ite(condition, x.tag, y.tag), variants }))
            }
            (Value::Seq(x), Value::Seq(y)) if x.is_text == y.is_text => {
                let item = |seq: &Seq, index: usize| seq.items.get(index).cloned().unwrap_or(Value::Absent);
                let count = x.items.len().max(y.items.len());
                let items =
                    (0..count).map(|index| self.merge(condition, &item(x, index), &item(y, index))).collect();
                let element = x.element.clone().or_else(|| y.element.clone());
                Value::Seq(Rc::new(Seq {
                    len: terms.ite(condition, x.len, y.len),
                    items,
                    is_text: x.is_text,
                    element,
                }))
            }
            (Value::Mut(x), Value::Mut(y)) => Value::Mut(self.merge_pointers(condition, x, y)),
            // One side was coerced to a shared reference, so nothing is written through the other.
            (
                Value::Mut(x),
                Value::Int(_)
                | Value::Bool(_)
                | Value::Char(_)
                | Value::Tuple(_)
                | Value::Adt(_)
                | Value::Seq(_),
            ) => {
                let pointee = self.read(x);
                self.merge(condition, &pointee, b)
            }
            (Value::Callable(x), Value::Callable(y)) => match (&**x, &**y) {
                (Callable::Closure(x), Callable::Closure(y)) => self.merge_closures(condition, x, y),
                _ => None,
            }
            .unwrap_or_else(|| self.merge_unlike(a, b)),
            (Value::Unknown(unknown), known) => match self.shaped_like(*unknown, known) {
                Some(shaped) => self.merge(condition, &shaped, known),
                None => self.merge_unlike(a, b),
            },
            (_, Value::Unknown(_) | Value::Mut(_)) => self.merge(terms.not(condition), b, a),
            _ => self.merge_unlike(a, b),
        }
    }

    fn merge_fields(&mut self, condition: Term, a: &Rc<[Value]>, b: &Rc<[Value]>) -> Rc<[Value]> {
        if Rc::ptr_eq(a, b) {
            return a.clone();
        }
        a.iter().zip(b.iter()).map(|(a, b)| self.merge(condition, a, b)).collect()
    }

    fn merge_unlike(&mut self, a: &Value, b: &Value) -> Value {
        let cause = self.cause_among([a, b], || "a choice between functions or trait objects".into());
        self.lose_track(a, cause);
        self.lose_track(b, cause);
        self.unknown(cause)
    }

    fn merge_closures(&mut self, condition: Term, a: &Closure, b: &Closure) -> Option<Value> {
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
        Some(Value::Callable(Rc::new(Callable::Closure(Closure { captured, ..a.clone() }))))
    }

    fn merge_pointers(&self, condition: Term, a: &Pointer, b: &Pointer) -> Pointer {
        let terms = self.terms;
        let mut merged: Vec<(Term, Place)> = Vec::new();
        let sides = a
            .iter()
            .map(|place| (condition, place))
            .chain(b.iter().map(|place| (terms.not(condition), place)));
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
    fn merge_places(&self, condition: Term, a: &Place, b: &Place) -> Option<Place> {
        if a.cell != b.cell || a.steps.len() != b.steps.len() {
            return None;
        }
        let choose = |x, y| self.terms.ite(condition, x, y);
        let steps = a.steps.iter().zip(&b.steps).map(|pair| match pair {
            (&Step::Index(x), &Step::Index(y)) => Some(Step::Index(choose(x, y))),
            (&Step::Window { start, len }, &Step::Window { start: other_start, len: other_len }) => {
                Some(Step::Window { start: choose(start, other_start), len: choose(len, other_len) })
            }
            (x, y) => (x == y).then_some(*x),
        });
        Some(Place { cell: a.cell, steps: steps.collect::<Option<_>>()? })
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

fn identical(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Int(x), Value::Int(y)) => x == y,
        (Value::Tuple(x), Value::Tuple(y)) => Rc::ptr_eq(x, y),
        (Value::Adt(x), Value::Adt(y)) => Rc::ptr_eq(x, y),
        (Value::Seq(x), Value::Seq(y)) => Rc::ptr_eq(x, y),
        (Value::Mut(x), Value::Mut(y)) => x == y,
        (Value::Callable(x), Value::Callable(y)) => Rc::ptr_eq(x, y),
        (Value::Unknown(x), Value::Unknown(y)) => x == y,
        _ => false,
    }
}
