pub mod iter {
    pub use crate::{IntoIterator, Iterator};

    pub fn empty() -> _ { crate::Once { item: None } }
    pub fn once(item: _) -> _ { crate::Once { item: Some(item) } }
    pub fn repeat(item: _) -> _ { from_fn(move || Some(item)) }
    pub fn from_fn(f: _) -> _ { crate::FromFn { f } }
    pub fn zip(a: _, b: _) -> _ { a.into_iter().zip(b) }
}

pub trait Iterator {
    fn by_ref(&mut self) -> _ { self }
    fn copied(self) -> _ { self }
    fn cloned(self) -> _ { self.map(|item| item.clone()) }
    fn map(self, f: _) -> _ { Map { inner: self, f } }
    fn filter(self, f: _) -> _ { self.filter_map(move |item| if f(&item) { Some(item) } else { None }) }
    fn filter_map(self, f: _) -> _ { FilterMap { inner: self, f } }
    fn enumerate(self) -> _ { Enumerate { inner: self, count: 0usize } }
    fn zip(self, other: _) -> _ { Zip { a: self, b: other.into_iter() } }
    fn chain(self, other: _) -> _ { Chain { a: Some(self), b: other.into_iter() } }
    fn rev(self) -> _ { Rev { inner: self } }
    fn take(self, count: usize) -> _ { Take { inner: self, count } }
    fn skip(self, count: usize) -> _ { Skip { inner: self, count, between: 0usize } }
    fn take_while(self, f: _) -> _ { TakeWhile { inner: self, f, done: false } }
    fn skip_while(self, f: _) -> _ { SkipWhile { inner: self, f, started: false } }
    fn flat_map(self, f: _) -> _ { self.map(f).flatten() }
    fn flatten(self) -> _ { Flatten { inner: self, current: None } }
    fn peekable(self) -> _ { Peekable { inner: self, peeked: None } }

    fn step_by(self, step: usize) -> _ {
        assert!(step != 0);
        Skip { inner: self, count: 0usize, between: step - 1 }
    }

    fn fold(mut self, mut total: _, f: _) -> _ {
        while let Some(item) = self.next() {
            total = f(total, item);
        }
        total
    }

    fn find_map(&mut self, f: _) -> _ {
        while let Some(item) = self.next() {
            if let Some(found) = f(item) {
                return Some(found);
            }
        }
        None
    }

    fn nth(&mut self, index: usize) -> _ { self.enumerate().find(|(at, _)| at == index).map(|(_, item)| item) }
    fn find(&mut self, f: _) -> _ { self.find_map(|item| if f(&item) { Some(item) } else { None }) }
    fn position(&mut self, f: _) -> _ { self.enumerate().find_map(|(index, item)| f(item).then_some(index)) }
    fn rposition(&mut self, f: _) -> _ { self.enumerate().rev().find_map(|(index, item)| f(item).then_some(index)) }
    fn any(&mut self, f: _) -> bool { self.find_map(|item| f(item).then_some(())).is_some() }
    fn all(&mut self, f: _) -> bool { !self.any(|item| !f(item)) }
    fn for_each(self, f: _) { self.fold((), |(), item| f(item)) }
    fn count(self) -> usize { self.fold(0usize, |count, _| count + 1) }
    fn last(self) -> _ { self.fold(None, |_, item| Some(item)) }
    fn sum<Target>(self) -> Target { self.fold(intrinsic::number(0), |sum, item| sum + item) }
    fn product<Target>(self) -> Target { self.fold(intrinsic::number(1), |product, item| product * item) }
    fn max(self) -> _ { self.reduce(cmp::max) }
    fn min(self) -> _ { self.reduce(cmp::min) }
    fn max_by(self, f: _) -> _ { self.reduce(|a, b| if f(&a, &b).is_gt() { a } else { b }) }
    fn min_by(self, f: _) -> _ { self.reduce(|a, b| if f(&a, &b).is_gt() { b } else { a }) }
    fn max_by_key(self, f: _) -> _ { self.map(|item| (f(&item), item)).max_by(|a, b| a.0.cmp(b.0)).map(|it| it.1) }
    fn min_by_key(self, f: _) -> _ { self.map(|item| (f(&item), item)).min_by(|a, b| a.0.cmp(b.0)).map(|it| it.1) }
    fn eq(self, other: _) -> bool { self.collect::<Vec<_>>() == other.into_iter().collect::<Vec<_>>() }
    fn is_sorted(self) -> bool { self.collect::<Vec<_>>().is_sorted() }

    fn reduce(mut self, f: _) -> _ {
        let first = self.next()?;
        Some(self.fold(first, f))
    }

    fn collect<Target>(self) -> Target {
        let mut all = if intrinsic::target_is("") { "" } else if intrinsic::target_is([]) { [] } else { return intrinsic::unknown(self) };
        all.extend(self);
        all
    }
}

#[derive(PartialEq)]
pub struct Range<T> { pub start: T, pub end: T }
#[derive(PartialEq)]
pub struct RangeInclusive<T> { start: T, end: T, exhausted: bool }
pub struct RangeFrom<T> { pub start: T }
pub struct RangeTo<T> { pub end: T }
pub struct RangeToInclusive<T> { pub end: T }
pub struct RangeFull;

// `bounds` gives the start and the end in a slice of `len` items.
impl<T> Range<T> {
    pub fn contains(&self, item: _) -> bool { (self.start <= item) & (item < self.end) }
    pub fn is_empty(&self) -> bool { !(self.start < self.end) }
    pub fn len(&self) -> usize { if self.is_empty() { 0 } else { (self.end as usize).wrapping_sub(self.start as usize) } }
    fn bounds(self, len: usize) -> (usize, usize) { (self.start, self.end) }
}

impl<T> RangeInclusive<T> {
    pub fn new(start: _, end: _) -> _ { start..=end }
    pub fn start(&self) -> _ { self.start }
    pub fn end(&self) -> _ { self.end }
    pub fn contains(&self, item: _) -> bool { (self.start <= item) & (item <= self.end) & !self.exhausted }
    pub fn is_empty(&self) -> bool { self.exhausted | !(self.start <= self.end) }
    fn bounds(self, len: usize) -> (usize, usize) { (self.start, (self.end as usize).saturating_add(1)) }
}

impl<T> RangeFrom<T> {
    pub fn contains(&self, item: _) -> bool { self.start <= item }
    fn bounds(self, len: usize) -> (usize, usize) { (self.start, len) }
}

impl<T> RangeTo<T> {
    pub fn contains(&self, item: _) -> bool { item < self.end }
    fn bounds(self, len: usize) -> (usize, usize) { (0, self.end) }
}

impl<T> RangeToInclusive<T> {
    pub fn contains(&self, item: _) -> bool { item <= self.end }
    fn bounds(self, len: usize) -> (usize, usize) { (0, (self.end as usize).saturating_add(1)) }
}

impl RangeFull {
    fn bounds(self, len: usize) -> (usize, usize) { (0, len) }
}

impl<T> Iterator for Range<T> {
    fn next(&mut self) -> _ {
        if self.start < self.end { Some(mem::replace(&mut self.start, intrinsic::successor(self.start))) } else { None }
    }

    fn next_back(&mut self) -> _ {
        if self.start < self.end {
            self.end = intrinsic::predecessor(self.end);
            Some(self.end)
        } else {
            None
        }
    }
}

// Past its last item the range is exhausted, so its bounds may wrap. Moving them always keeps them concrete.
impl<T> Iterator for RangeInclusive<T> {
    fn next(&mut self) -> _ {
        if self.is_empty() {
            return None;
        }
        self.exhausted = self.start == self.end;
        Some(mem::replace(&mut self.start, intrinsic::successor(self.start)))
    }

    fn next_back(&mut self) -> _ {
        if self.is_empty() {
            return None;
        }
        self.exhausted = self.start == self.end;
        Some(mem::replace(&mut self.end, intrinsic::predecessor(self.end)))
    }
}

impl<T> Iterator for RangeFrom<T> {
    fn next(&mut self) -> _ { Some(mem::replace(&mut self.start, self.start + 1)) }
}

struct Once { item: _ }
struct FromFn { f: _ }
struct Map { inner: _, f: _ }
struct FilterMap { inner: _, f: _ }
struct Enumerate { inner: _, count: usize }
struct Zip { a: _, b: _ }
struct Chain { a: _, b: _ }
struct Rev { inner: _ }
struct Take { inner: _, count: usize }
struct Skip { inner: _, count: usize, between: usize }
struct TakeWhile { inner: _, f: _, done: bool }
struct SkipWhile { inner: _, f: _, started: bool }
struct Flatten { inner: _, current: _ }
struct Peekable { inner: _, peeked: _ }

impl Iterator for Once {
    fn next(&mut self) -> _ { self.item.take() }
}

impl Iterator for FromFn {
    fn next(&mut self) -> _ { (self.f)() }
}

impl Iterator for Map {
    fn next(&mut self) -> _ { Some((self.f)(self.inner.next()?)) }
    fn next_back(&mut self) -> _ { Some((self.f)(self.inner.next_back()?)) }
    fn len(&self) -> usize { self.inner.len() }
}

impl Iterator for FilterMap {
    fn next(&mut self) -> _ { self.inner.find_map(self.f) }
    fn next_back(&mut self) -> _ { self.inner.by_ref().rev().find_map(self.f) }

    // One pass over the inner iterator, in place of a search for each item.
    fn fold(self, total: _, g: _) -> _ {
        let f = self.f;
        self.inner.fold(total, |total, item| match f(item) { Some(item) => g(total, item), None => total })
    }
}

impl Iterator for Enumerate {
    fn next(&mut self) -> _ {
        let item = self.inner.next()?;
        Some((mem::replace(&mut self.count, intrinsic::successor(self.count)), item))
    }

    fn next_back(&mut self) -> _ {
        let item = self.inner.next_back()?;
        Some((self.count + self.inner.len(), item))
    }

    fn len(&self) -> usize { self.inner.len() }
}

impl Iterator for Zip {
    fn next(&mut self) -> _ { Some((self.a.next()?, self.b.next()?)) }
    fn len(&self) -> usize { cmp::min(self.a.len(), self.b.len()) }
}

impl Iterator for Chain {
    fn next(&mut self) -> _ {
        self.a.as_mut().and_then(|a| a.next()).or_else(|| {
            self.a = None;
            self.b.next()
        })
    }
}

impl Iterator for Rev {
    fn next(&mut self) -> _ { self.inner.next_back() }
    fn next_back(&mut self) -> _ { self.inner.next() }
    fn len(&self) -> usize { self.inner.len() }
}

impl Iterator for Take {
    fn next(&mut self) -> _ {
        if self.count == 0 {
            return None;
        }
        self.count = intrinsic::predecessor(self.count);
        self.inner.next()
    }
}

impl Iterator for Skip {
    fn next(&mut self) -> _ {
        let count = mem::replace(&mut self.count, self.between);
        if count == 0 { self.inner.next() } else { self.inner.nth(count) }
    }
}

impl Iterator for TakeWhile {
    fn next(&mut self) -> _ {
        if self.done {
            return None;
        }
        let item = self.inner.next()?;
        self.done = !(self.f)(&item);
        if self.done { None } else { Some(item) }
    }
}

impl Iterator for SkipWhile {
    fn next(&mut self) -> _ {
        let f = self.f;
        if mem::replace(&mut self.started, true) { self.inner.next() } else { self.inner.find(|item| !f(item)) }
    }
}

impl Iterator for Flatten {
    fn next(&mut self) -> _ {
        loop {
            if let Some(item) = self.current.as_mut().and_then(|current| current.next()) {
                return Some(item);
            }
            self.current = Some(self.inner.next()?.into_iter());
        }
    }
}

impl Peekable {
    pub fn peek(&mut self) -> _ { &*self.peeked.get_or_insert_with(|| self.inner.next()) }
    pub fn next_if(&mut self, f: _) -> _ { if self.peek().is_some_and(f) { self.next() } else { None } }
}

impl Iterator for Peekable {
    fn next(&mut self) -> _ { self.peeked.take().unwrap_or_else(|| self.inner.next()) }
}

