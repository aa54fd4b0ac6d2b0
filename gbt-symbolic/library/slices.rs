// Arrays, slices and `Vec`.
impl<T> [T] {
    pub fn new() -> _ { [] }
    pub fn with_capacity(capacity: usize) -> _ { intrinsic::capacity(capacity); [] }
    pub fn len(&self) -> usize { intrinsic::len(self) }
    pub fn is_empty(&self) -> bool { self.len() == 0 }
    pub fn to_vec(&self) -> _ { intrinsic::clone(self); self }
    pub fn into_vec(self) -> _ { self }
    pub fn into_boxed_slice(self) -> _ { self }
    pub fn as_slice(&self) -> _ { self }
    pub fn as_ref(&self) -> _ { self }
    pub fn as_mut_slice(&mut self) -> _ { &mut self[..] }
    pub fn reserve(&mut self, more: usize) { intrinsic::capacity(more) }
    pub fn shrink_to_fit(&mut self) { intrinsic::capacity(usize::MAX) }

    pub fn iter(&self) -> _ { Items { items: self, front: 0usize, back: self.len() } }
    pub fn iter_mut(&mut self) -> _ { Items { items: self, front: 0usize, back: self.len() } }
    pub fn get(&self, index: _) -> _ { if holds_index(self.len(), index) { Some(&self[index]) } else { None } }
    pub fn get_mut(&mut self, index: _) -> _ { if holds_index(self.len(), index) { Some(&mut self[index]) } else { None } }
    pub fn get_unchecked(&self, index: _) -> _ { &self[index] }
    pub fn get_unchecked_mut(&mut self, index: _) -> _ { &mut self[index] }
    pub fn first(&self) -> _ { self.get(0) }
    pub fn first_mut(&mut self) -> _ { self.get_mut(0) }
    pub fn last(&self) -> _ { self.get(self.len().wrapping_sub(1)) }
    pub fn last_mut(&mut self) -> _ { self.get_mut(self.len().wrapping_sub(1)) }
    pub fn split_first(&self) -> _ { Some((self.first()?, &self[1..])) }
    pub fn split_last(&self) -> _ { Some((self.last()?, &self[..self.len() - 1])) }
    pub fn split_at(&self, middle: usize) -> _ { (&self[..middle], &self[middle..]) }
    pub fn split_at_checked(&self, middle: usize) -> _ { Some((self.get(..middle)?, &self[middle..])) }
    pub fn split_at_mut(&mut self, middle: usize) -> _ { (&mut self[..middle], &mut self[middle..]) }
    pub fn contains(&self, item: _) -> bool { self.iter().any(|own| own == item) }
    pub fn starts_with(&self, prefix: _) -> bool { self.get(..prefix.len()) == Some(prefix) }
    pub fn ends_with(&self, suffix: _) -> bool { self.get(self.len().wrapping_sub(suffix.len())..) == Some(suffix) }
    pub fn is_sorted(&self) -> bool { self.windows(2).all(|pair| pair[0] <= pair[1]) }
    pub fn map(self, f: _) -> _ { self.iter().map(f).collect::<Vec<_>>() }

    pub fn windows(&self, size: usize) -> _ {
        assert!(size != 0);
        (0..self.len().saturating_sub(size - 1)).map(move |start| &self[start..][..size])
    }

    pub fn chunks(&self, size: usize) -> _ {
        (0..self.len().div_ceil(size)).map(move |index| &self[index * size..][..cmp::min(size, self.len() - index * size)])
    }

    pub fn chunks_exact(&self, size: usize) -> _ { (0..self.len() / size).map(move |index| &self[index * size..][..size]) }

    pub fn swap(&mut self, a: usize, b: usize) { mem::swap(&mut self[a], &mut self[b]) }
    pub fn fill(&mut self, value: _) { self.iter_mut().for_each(|item| *item = value) }
    pub fn reverse(&mut self) { self.copy_from_slice(self.iter_rev()) }
    pub fn clone_from_slice(&mut self, source: _) { self.copy_from_slice(source) }
    pub fn rotate_left(&mut self, middle: usize) { self.copy_from_slice(joined(&self[middle..], &self[..middle])) }
    pub fn rotate_right(&mut self, count: usize) { self.rotate_left(self.len().checked_sub(count).unwrap()) }

    fn iter_rev(&self) -> _ { self.iter().rev().collect::<Vec<_>>() }

    pub fn copy_from_slice(&mut self, source: _) {
        assert!(self.len() == source.len());
        self[..] = &source;
    }

    pub fn sort(&mut self) { self.sort_by(|a, b| a.cmp(b)) }
    pub fn sort_unstable(&mut self) { self.sort() }
    pub fn sort_by_key(&mut self, f: _) { self.sort_by(|a, b| f(a).cmp(f(b))) }

    pub fn sort_by(&mut self, f: _) {
        for end in 1..self.len() {
            for index in (0..end).rev() {
                if f(&self[index], &self[index + 1]).is_gt() {
                    self.swap(index, index + 1);
                }
            }
        }
    }

    pub fn push(&mut self, item: _) { intrinsic::push(self, item) }
    pub fn clear(&mut self) { self.truncate(0) }
    pub fn truncate(&mut self, len: usize) { intrinsic::set_len(self, cmp::min(len, self.len())) }
    pub fn extend(&mut self, items: _) { items.into_iter().for_each(|item| self.push(item)) }
    pub fn extend_from_slice(&mut self, items: _) { self.extend(&items) }
    pub fn append(&mut self, other: _) { self.extend(other.split_off(0)) }
    pub fn retain(&mut self, f: _) { self.extend(self.split_off(0).iter().filter(f)) }
    pub fn resize(&mut self, len: usize, item: _) { if len < self.len() { self.truncate(len) } else { self.extend(vec![item; len - self.len()]) } }

    pub fn pop(&mut self) -> _ {
        let last = self.len().checked_sub(1)?;
        let item = self[last];
        intrinsic::set_len(self, last);
        Some(item)
    }

    pub fn split_off(&mut self, at: usize) -> _ {
        let tail = &self[at..];
        intrinsic::set_len(self, at);
        tail
    }

    pub fn insert(&mut self, index: usize, item: _) {
        let tail = &self[index..];
        self.push(item);
        self[index] = item;
        self[index + 1..] = tail;
    }

    pub fn remove(&mut self, index: usize) -> _ {
        let (item, last) = (self[index], self.len() - 1);
        self[index..last] = &self[index + 1..];
        intrinsic::set_len(self, last);
        item
    }

    pub fn swap_remove(&mut self, index: usize) -> _ {
        self.swap(index, self.len().wrapping_sub(1));
        self.pop().unwrap()
    }

    pub fn drain(&mut self, range: _) -> _ {
        let ((start, end), drained) = (range.bounds(self.len()), &self[range]);
        *self = joined(&self[..start], &self[end..]);
        drained.iter()
    }

    pub fn dedup(&mut self) {
        for item in self.split_off(0) {
            if self.last() != Some(item) {
                self.push(item);
            }
        }
    }
}

fn joined(mut first: _, second: _) -> _ {
    first.extend(second);
    first
}

fn holds_index(len: usize, index: _) -> bool {
    if intrinsic::is_range(index) {
        let (start, end) = index.bounds(len);
        (start <= end) & (end <= len)
    } else {
        index < len
    }
}

impl<T> IntoIterator for [T] {
    fn into_iter(self) -> _ { self.iter() }
}

impl<T> IntoIterator for &mut [T] {
    fn into_iter(self) -> _ { self.iter_mut() }
}

// `items` is a sequence or a `&mut` to one, and what it yields follows suit.
struct Items { items: _, front: usize, back: usize }

impl Items {
    pub fn len(&self) -> usize { self.back.saturating_sub(self.front) }
    pub fn as_slice(&self) -> _ { &self.items[cmp::min(self.front, self.back)..self.back] }
}

impl Iterator for Items {
    // `front` moves on every path, so that it stays concrete.
    fn next(&mut self) -> _ {
        let index = mem::replace(&mut self.front, intrinsic::successor(self.front));
        if index < self.back { Some(intrinsic::get(self.items, index)) } else { None }
    }

    fn next_back(&mut self) -> _ {
        if self.front < self.back {
            self.back -= 1;
            Some(intrinsic::get(self.items, self.back))
        } else {
            None
        }
    }
}

