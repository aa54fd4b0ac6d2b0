//! A sorted linked list, after the subject in appendix C of Fawaz, Zaraket, Masri and Harkous, "PBCOV".
//!
//! Each feature seeds a bug. To see the solver find one that the remaining tests miss:
//!
//! ```text
//! cargo gbt properties --features inserts-too-early -- --skip neighbour
//! ```

/// The rest of a list.
pub type Link = Option<Box<Node>>;

/// One element.
pub struct Node {
    /// What it holds.
    pub key: i32,
    /// The elements after it.
    pub next: Link,
}

/// Keys in ascending order, with duplicates.
#[derive(Default)]
pub struct List {
    /// The first element.
    pub head: Link,
}

impl List {
    /// Adds `key` in its place.
    pub fn insert(&mut self, key: i32) {
        gbt::assume!(self.is_sorted());
        let (len, copies) = (self.len(), self.count(key));

        #[cfg(not(feature = "inserts-too-early"))]
        let link = self.first_from(key);
        #[cfg(feature = "inserts-too-early")]
        let link = self.first_from(key.saturating_sub(1));
        *link = Some(Box::new(Node { key, next: link.take() }));

        gbt::property!("insert", self.is_sorted() && self.len() == len + 1 && self.count(key) == copies + 1);
    }

    /// Takes out one element that holds `key`, and says whether there was any.
    pub fn remove(&mut self, key: i32) -> bool {
        gbt::assume!(self.is_sorted());
        let (len, copies) = (self.len(), self.count(key));

        let link = self.first_from(key);
        #[cfg(not(feature = "removes-a-neighbour"))]
        let found = link.take_if(|node| node.key == key);
        #[cfg(feature = "removes-a-neighbour")]
        let found = link.take_if(|node| node.key <= key.saturating_add(1));
        let removed = found.is_some();
        if let Some(node) = found {
            *link = node.next;
        }

        let gone = usize::from(removed);
        gbt::property!(
            "remove",
            self.is_sorted()
                && self.len() + gone == len
                && self.count(key) + gone == copies
                && (removed || copies == 0)
        );
        removed
    }

    /// The link to the first element that is not less than `key`.
    fn first_from(&mut self, key: i32) -> &mut Link {
        let mut link = &mut self.head;
        while link.as_ref().is_some_and(|node| node.key < key) {
            link = &mut link.as_mut().unwrap().next;
        }
        link
    }
}

// These only state the properties, so their own coverage does not count.
#[gbt::skip]
impl List {
    /// The keys, from the first element to the last.
    pub fn keys(&self) -> Vec<i32> {
        let (mut keys, mut link) = (Vec::new(), &self.head);
        while let Some(node) = link {
            keys.push(node.key);
            link = &node.next;
        }
        keys
    }

    fn len(&self) -> usize {
        self.keys().len()
    }

    fn count(&self, key: i32) -> usize {
        self.keys().iter().filter(|&&own| own == key).count()
    }

    fn is_sorted(&self) -> bool {
        self.keys().is_sorted()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(keys: &[i32]) -> List {
        List { head: keys.iter().rev().fold(None, |next, &key| Some(Box::new(Node { key, next }))) }
    }

    fn inserted(keys: &[i32], key: i32) -> Vec<i32> {
        let mut list = list(keys);
        list.insert(key);
        list.keys()
    }

    fn removed(keys: &[i32], key: i32) -> (bool, Vec<i32>) {
        let mut list = list(keys);
        (list.remove(key), list.keys())
    }

    #[test]
    fn inserts_at_the_front_in_the_middle_and_at_the_end() {
        assert_eq!(inserted(&[], 10), [10]);
        assert_eq!(inserted(&[20, 30], 10), [10, 20, 30]);
        assert_eq!(inserted(&[10, 30], 20), [10, 20, 30]);
        assert_eq!(inserted(&[10, 20], 30), [10, 20, 30]);
    }

    #[test]
    fn inserts_after_a_neighbour() {
        assert_eq!(inserted(&[10], 11), [10, 11]);
    }

    #[test]
    fn removes_one_copy() {
        assert_eq!(removed(&[10, 20, 30], 20), (true, vec![10, 30]));
        assert_eq!(removed(&[10, 10], 10), (true, vec![10]));
    }

    #[test]
    fn removes_nothing_if_the_key_is_absent() {
        assert_eq!(removed(&[], 10), (false, vec![]));
        assert_eq!(removed(&[10, 30], 20), (false, vec![10, 30]));
    }

    #[test]
    fn leaves_a_neighbour_alone() {
        assert_eq!(removed(&[11], 10), (false, vec![11]));
    }
}
