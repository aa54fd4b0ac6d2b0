//! Fingerprints and text of values, in one walk over them.

mod dispatch;
mod formatter;
mod standard;

pub use dispatch::{look, own};
pub use formatter::formatting;

use super::sys::Erased;
use gbt_model::Hasher;
use gbt_model::propagation::{Gap, GapKind, Primitive, Print, Scalar, Shown};
use std::fmt::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The most parts of one value that are hashed.
const MAX_PARTS: usize = 1 << 20;
/// The deepest that a value is followed. Cycles end here too.
const MAX_DEPTH: usize = 100;
/// The most bytes of one value's text.
const MAX_TEXT: usize = 400;

/// A type whose values can be told apart, in the same way in every run.
pub trait View {
    /// Shows the value to `viewer`.
    fn view(&self, viewer: &mut Viewer);
}

/// A value with its name, ready to be viewed.
#[derive(Clone, Copy)]
pub struct Seen<'a> {
    name: &'static str,
    value: Result<&'a dyn View, GapKind>,
    only_cells: bool,
}

/// A variable that a probe cannot read.
pub fn unreadable(name: &'static str) -> Seen<'static> {
    Seen::missing(GapKind::Unreadable, name)
}

impl<'a> Seen<'a> {
    fn new(name: &'static str, value: &'a dyn View) -> Self {
        Self { name, value: Ok(value), only_cells: false }
    }

    pub(super) fn missing(kind: GapKind, name: &'static str) -> Self {
        Self { name, value: Err(kind), only_cells: false }
    }

    /// The same value, behind a shared reference: it is an output only if it holds a cell.
    pub fn shared(self) -> Self {
        Self { only_cells: true, ..self }
    }

    fn view(&self, viewer: &mut Viewer) {
        match self.value {
            Ok(value) => value.view(viewer),
            Err(kind) => viewer.gap(kind, self.name),
        }
    }
}

/// What came of viewing some values.
#[derive(Default)]
pub(super) struct Viewed {
    /// All of them together.
    pub print: Print,
    /// Each of them, if they were described.
    pub shown: Vec<Shown>,
    /// Whether the return value is, or holds, NaN or an infinity.
    pub non_finite: bool,
    /// How much work it was.
    pub cost: usize,
}

impl Viewed {
    pub fn of(values: &[Seen<'_>], describe: bool) -> Self {
        let use_debug = super::log::request().is_some_and(|it| it.use_debug);
        let mut all = Self::default();
        for value in values {
            let mut viewer = Viewer { use_debug, text: describe.then(String::new), ..Viewer::default() };
            value.view(&mut viewer);
            all.cost += viewer.parts + 16;
            if value.only_cells && !viewer.saw_cell {
                continue;
            }
            all.non_finite |= viewer.non_finite && value.name.is_empty();
            let print = Print { hash: viewer.hasher.finish(), gap: viewer.gap };
            all.print.append(&print);
            all.shown.extend(viewer.text.map(|text| Shown {
                name: value.name.into(),
                print,
                text: text.into(),
            }));
        }
        all
    }

    /// The values as the arguments of a call.
    pub fn arguments(&self) -> String {
        self.shown.iter().map(|it| &*it.text).collect::<Vec<_>>().join(", ")
    }
}

/// Takes in one value.
#[derive(Default)]
pub struct Viewer {
    hasher: Hasher,
    text: Option<String>,
    gap: Option<Gap>,
    parts: usize,
    depth: usize,
    saw_cell: bool,
    non_finite: bool,
    use_debug: bool,
}

impl Viewer {
    /// A struct or a variant. The fields of a tuple are named by digits, or not at all.
    #[inline(never)]
    pub fn record(&mut self, name: &str, fields: &[Seen<'_>]) {
        let named = fields.first().is_some_and(|it| it.name.starts_with(|it: char| !it.is_ascii_digit()));
        self.hasher.text(name);
        self.say(name);
        if fields.is_empty() && !name.is_empty() {
            return;
        }
        self.nested(if named { [" { ", " }"] } else { ["(", ")"] }, &mut |viewer| {
            for (index, field) in fields.iter().enumerate() {
                viewer.say(if index == 0 { "" } else { ", " });
                if named {
                    viewer.say(field.name);
                    viewer.say(": ");
                }
                field.view(viewer);
            }
        });
    }

    /// A value of one of the crate's own types. Where `fields` leave a gap, `whole` may fill it.
    #[inline(never)]
    pub fn own(&mut self, whole: Option<&dyn View>, name: &str, fields: &[Seen<'_>]) {
        let (hasher, gap, text) = (self.hasher, self.gap.take(), self.text.clone());
        self.record(name, fields);
        if let Some(whole) = whole
            && let Some(found) = self.gap.take_if(|it| it.kind != GapKind::TooLarge)
        {
            let by_fields =
                (std::mem::replace(&mut self.hasher, hasher), std::mem::replace(&mut self.text, text));
            whole.view(self);
            if self.gap.is_some() {
                ((self.hasher, self.text), self.gap) = (by_fields, Some(found));
            }
        }
        self.gap = gap.or(self.gap.take());
    }

    /// A sequence, of which `next` shows one element at a time until it says that there is none.
    #[inline(never)]
    fn sequence(&mut self, length: usize, next: &mut dyn FnMut(&mut Self)) {
        self.hasher.word(length as u64);
        self.nested(["[", "]"], &mut |viewer| {
            for index in 0..length {
                if !viewer.spend(1) {
                    break;
                }
                viewer.say(if index == 0 { "" } else { ", " });
                next(viewer);
            }
        });
    }

    /// Like [`Self::sequence`], where the order means nothing.
    #[inline(never)]
    fn unordered(&mut self, length: usize, next: &mut dyn FnMut(&mut Self)) {
        let (mut outer, outer_text) = (self.hasher, self.text.take());
        let (mut sum, mut texts) = (0u64, Vec::new());
        if self.spend(length) {
            self.nested(["", ""], &mut |viewer| {
                for index in 0..length {
                    viewer.hasher = Hasher::new();
                    viewer.text = (outer_text.is_some() && index < MAX_TEXT).then(String::new);
                    next(viewer);
                    sum = sum.wrapping_add(viewer.hasher.finish());
                    texts.extend(viewer.text.take());
                }
            });
        }
        // Which elements came before a bound is a matter of their order.
        let complete = self.gap.as_ref().is_none_or(|it| it.kind != GapKind::TooLarge);
        (self.hasher, self.text) =
            (*outer.word(length as u64).word(if complete { sum } else { 0 }), outer_text);
        texts.sort_unstable();
        self.say(&format!("{{{}}}", texts.join(", ")));
    }

    fn nested(&mut self, [open, close]: [&str; 2], inside: &mut dyn FnMut(&mut Self)) {
        if self.depth >= MAX_DEPTH {
            return self.gap(GapKind::TooLarge, "");
        }
        if self.spend(1) {
            self.depth += 1;
            self.say(open);
            inside(self);
            self.say(close);
            self.depth -= 1;
        }
    }

    #[inline(never)]
    fn scalar(&mut self, scalar: Scalar) {
        self.hasher.word(scalar.low).word(scalar.high);
        self.non_finite |= matches!(scalar.primitive, Primitive::Float(_)) && !scalar.float().is_finite();
        if self.has_room() {
            self.say(&scalar.to_string());
        }
    }

    #[inline(never)]
    fn string(&mut self, string: &str) {
        self.bytes(string.as_bytes());
        if self.has_room() {
            self.say(&format!("{:?}", &string[..string.floor_char_boundary(MAX_TEXT)]));
        }
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.hasher.word(bytes.len() as u64).bytes(&bytes[..bytes.len().min(8 * MAX_PARTS)]);
        self.spend(bytes.len() / 8);
    }

    /// A value as its `Debug` shows it, with no mutant on. Text that hides a field or holds an address is a gap.
    #[inline(never)]
    fn debug(&mut self, value: &dyn fmt::Debug, type_name: &'static str) {
        let mut text = Bounded(String::new());
        let complete = self.use_debug && {
            let mutant = crate::mutation::switch_to(crate::mutation::OFF);
            let written = catch_unwind(AssertUnwindSafe(|| write!(text, "{value:?}").is_ok()));
            crate::mutation::switch_to(mutant);
            written.unwrap_or(false)
        };
        let text = text.0;
        self.spend(text.len());
        if !complete || [".. }", "(..)", "<locked>", "<borrowed>"].iter().any(|it| text.contains(it)) {
            self.gap(GapKind::Opaque, type_name);
        } else if text.contains("0x") {
            self.gap(GapKind::Address, type_name);
        } else {
            self.hasher.text(&text);
            self.say(&text);
        }
    }

    #[inline(never)]
    fn gap(&mut self, kind: GapKind, subject: &'static str) {
        self.gap.get_or_insert(Gap { kind, subject: subject.into() });
        self.say("_");
    }

    /// Counts `parts` of the value, and says whether it is still within the bound.
    fn spend(&mut self, parts: usize) -> bool {
        self.parts = self.parts.saturating_add(parts).min(MAX_PARTS + 1);
        if self.parts > MAX_PARTS {
            self.gap = Some(Gap { kind: GapKind::TooLarge, subject: "".into() });
        }
        self.parts <= MAX_PARTS
    }

    fn has_room(&self) -> bool {
        self.text.as_ref().is_some_and(|text| text.len() <= MAX_TEXT)
    }

    fn say(&mut self, more: &str) {
        if let Some(text) = self.text.as_mut().filter(|text| text.len() <= MAX_TEXT) {
            let fits = more.floor_char_boundary(MAX_TEXT + 4 - text.len());
            text.push_str(&more[..fits]);
            if text.len() > MAX_TEXT {
                text.push('…');
            }
        }
    }
}

/// Text that refuses to grow past a bound.
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        if self.0.len() + more.len() > 64 * 1024 {
            return Err(fmt::Error);
        }
        self.0.write_str(more)
    }
}

/// `value`, if it is a primitive or a shared reference to one.
pub(super) fn scalar(value: &Erased<'_>) -> Option<Scalar> {
    use crate::mutation::value::Primitive as Read;
    Some(match value.read()? {
        Read::Single(float) => Scalar::of_float(Primitive::Float(32), float.into()),
        Read::Double(float) => Scalar::of_float(Primitive::Float(64), float),
        Read::Integer { value: integer, bits, signed } => {
            let primitive = match value.type_name().trim_start_matches('&') {
                "bool" => Primitive::Bool,
                "char" => Primitive::Char,
                _ if signed => Primitive::Signed(bits.into()),
                _ => Primitive::Unsigned(bits.into()),
            };
            Scalar::of_integer(primitive, integer)
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::RefCell;
    use std::collections::{HashMap, HashSet};
    use std::rc::Rc;

    macro_rules! shown {
        ($value:expr) => {
            Viewed::of(&[look(&$value).seen("")], true).shown.remove(0)
        };
    }

    #[test]
    fn standard_types_read_as_debug_shows_them() {
        let value = (Some(-1), vec!["a\n".to_owned()], Ok::<_, ()>([0.5]), &mut 'x', 1..3);
        assert_eq!(shown!(value).text, format!("{value:?}"));
        assert_eq!(shown!(value).print.gap, None);
    }

    #[test]
    fn hash_order_does_not_show() {
        let set = |range: std::ops::Range<u8>| shown!(range.clone().collect::<HashSet<_>>());
        assert_eq!(set(0..50), set(0..50));
        assert_ne!(set(0..50).print, set(1..51).print);
        assert_ne!(
            shown!(HashMap::from([(1, 2), (3, 4)])).print,
            shown!(HashMap::from([(1, 4), (3, 2)])).print
        );
    }

    #[test]
    fn an_address_or_an_unknown_type_is_a_gap_and_the_rest_still_counts() {
        let pair = |number: u8| shown!((number, &raw const number)).print;
        assert_eq!(pair(1).gap.map(|it| it.kind), Some(GapKind::Address));
        assert!(pair(1).differs_from(&pair(2)) && !pair(1).differs_from(&pair(1)));
        struct Secret;
        assert!(shown!(Secret).print.gap.is_some_and(|it| it.subject.ends_with("Secret")));
    }

    #[test]
    fn generic_code_sees_primitives_and_their_containers() {
        fn text<T>(one: T, many: &mut [T]) -> String {
            format!("{} {}", shown!(one).text, shown!(many).text)
        }
        assert_eq!(text('a', &mut ['b', 'c']), "'a' ['b', 'c']");
    }

    #[test]
    fn huge_and_cyclic_values_stop_at_the_bounds() {
        let huge = shown!(vec![7u8; MAX_PARTS + 1]);
        assert_eq!(huge.print.gap.map(|it| it.kind), Some(GapKind::TooLarge));
        assert!(huge.text.len() < MAX_TEXT + 10 && huge.text.ends_with('…'));

        struct Node(RefCell<Vec<Rc<Node>>>);
        impl View for Node {
            fn view(&self, viewer: &mut Viewer) {
                viewer.record("Node", &[look(&self.0).seen("0")]);
            }
        }
        let node = Rc::new(Node(RefCell::default()));
        node.0.borrow_mut().extend([node.clone(), node.clone()]);
        assert_eq!(shown!(node).print.gap.map(|it| it.kind), Some(GapKind::TooLarge));
    }

    #[test]
    fn a_shared_argument_is_an_output_only_if_it_holds_a_cell() {
        let outputs = [look(&&5).seen("plain").shared(), look(&&RefCell::new(5)).seen("cell").shared()]
            .map(|it| Viewed::of(&[it], true).shown.len());
        assert_eq!(outputs, [0, 1]);
    }
}
