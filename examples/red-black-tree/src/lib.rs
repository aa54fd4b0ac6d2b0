//! Insertion into a left-leaning red-black tree, with the properties of table C.1 in Fawaz, Zaraket, Masri and
//! Harkous, "PBCOV". Ownership already rules out the cycles that the paper checks for.
//!
//! Each feature seeds a bug. To see the solver find one that the remaining tests miss:
//!
//! ```text
//! cargo gbt properties --features loses-a-subtree -- --skip taller
//! ```

/// A subtree.
pub type Link = Option<Box<Node>>;

/// One key, and those around it.
pub struct Node {
    /// What it holds.
    pub key: u8,
    /// Its colour.
    pub red: bool,
    /// The smaller keys.
    pub left: Link,
    /// The larger keys.
    pub right: Link,
}

/// A set of keys.
#[derive(Default)]
pub struct Tree {
    /// All of it.
    pub root: Link,
}

impl Tree {
    /// Adds `key`, unless it is there.
    pub fn insert(&mut self, key: u8) {
        gbt::assume!(self.is_valid());
        let (size, was_there) = (size_of(&self.root), contains(&self.root, key));

        let mut root = insert_below(self.root.take(), key);
        root.red = false;
        self.root = Some(root);

        check_nodes(&self.root, true);
        gbt::property!(
            "insert",
            contains(&self.root, key) && size_of(&self.root) == size + u8::from(!was_there)
        );
    }
}

fn insert_below(link: Link, key: u8) -> Box<Node> {
    let Some(mut node) = link else { return Box::new(Node { key, red: true, left: None, right: None }) };
    if key < node.key {
        node.left = Some(insert_below(node.left.take(), key));
    } else if key > node.key {
        node.right = Some(insert_below(node.right.take(), key));
    }
    #[cfg(feature = "flips-too-early")]
    flip_colours(&mut node);
    if is_red(&node.right) && !is_red(&node.left) {
        node = rotate_left(node);
    }
    if node.left.as_ref().is_some_and(|left| left.red && is_red(&left.left)) {
        node = rotate_right(node);
    }
    #[cfg(not(feature = "flips-too-early"))]
    flip_colours(&mut node);
    node
}

fn rotate_left(mut node: Box<Node>) -> Box<Node> {
    let mut top = node.right.take().unwrap();
    #[cfg(not(feature = "loses-a-subtree"))]
    std::mem::swap(&mut node.right, &mut top.left);
    (top.red, node.red) = (node.red, true);
    top.left = Some(node);
    top
}

fn rotate_right(mut node: Box<Node>) -> Box<Node> {
    let mut top = node.left.take().unwrap();
    std::mem::swap(&mut node.left, &mut top.right);
    (top.red, node.red) = (node.red, true);
    top.right = Some(node);
    top
}

/// Passes the colour of two red children up.
fn flip_colours(node: &mut Node) {
    if let (Some(left), Some(right)) = (&mut node.left, &mut node.right)
        && left.red
        && right.red
    {
        (node.red, left.red, right.red) = (true, false, false);
    }
}

fn is_red(link: &Link) -> bool {
    link.as_ref().is_some_and(|node| node.red)
}

// What follows only states the properties, so its own coverage does not count.

/// States the property of each node, children first, and returns the black depth on the left.
#[gbt::skip]
fn check_nodes(link: &Link, is_root: bool) -> u8 {
    let Some(node) = link else { return 0 };
    let (left_depth, right_depth) = (check_nodes(&node.left, false), check_nodes(&node.right, false));
    gbt::property!(
        "node",
        !(is_root && node.red)
            && node.left.as_ref().is_none_or(|left| left.key < node.key)
            && node.right.as_ref().is_none_or(|right| right.key > node.key)
            && !(node.red && is_red(&node.left))
            && !is_red(&node.right)
            && left_depth == right_depth
    );
    left_depth + u8::from(!node.red)
}

#[gbt::skip]
impl Tree {
    /// Whether it is a search tree that keeps all the rules of colour.
    pub fn is_valid(&self) -> bool {
        !is_red(&self.root) && black_depth(&self.root, -1, 256).is_some()
    }
}

/// The black depth of a subtree that is valid, and whose keys lie between `low` and `high`.
#[gbt::skip]
fn black_depth(link: &Link, low: i16, high: i16) -> Option<u8> {
    let Some(node) = link else { return Some(0) };
    let key = i16::from(node.key);
    let (left, right) = (black_depth(&node.left, low, key)?, black_depth(&node.right, key, high)?);
    let colours_fit = !(is_red(&node.right) || node.red && is_red(&node.left));
    (low < key && key < high && colours_fit && left == right).then_some(left + u8::from(!node.red))
}

#[gbt::skip]
fn size_of(link: &Link) -> u8 {
    link.as_ref().map_or(0, |node| size_of(&node.left) + 1 + size_of(&node.right))
}

#[gbt::skip]
fn contains(link: &Link, key: u8) -> bool {
    link.as_ref()
        .is_some_and(|node| node.key == key || contains(&node.left, key) || contains(&node.right, key))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Inserts the keys one by one, and checks the tree after each.
    fn grow(keys: &[u8]) {
        let mut tree = Tree::default();
        for (index, &key) in keys.iter().enumerate() {
            tree.insert(key);
            assert!(tree.is_valid());
            assert!(keys[..=index].iter().all(|&key| contains(&tree.root, key)));
        }
    }

    #[test]
    fn ascending() {
        grow(&[1, 2, 3, 4]);
    }

    #[test]
    fn descending() {
        grow(&[3, 2, 1]);
    }

    #[test]
    fn from_the_middle() {
        grow(&[2, 1, 3]);
    }

    #[test]
    fn a_key_twice() {
        grow(&[2, 1, 2]);
    }

    #[test]
    fn a_taller_tree() {
        grow(&[2, 1, 4, 3, 5]);
    }
}
