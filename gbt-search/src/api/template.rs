//! Rust text with holes. The harness and the written tests fill the same templates, so they make the same calls.
//!
//! `$0` is the first argument, and `@0` is that argument as the receiver of a method. A path between backticks
//! is one that a test may import and then use by its last name. One that starts with `+` is a trait that it needs in
//! scope, and one that starts with `self::` is a helper that is copied into its file. In `⟦a¦b⟧`, the harness has `a`
//! and a test has `b`.

/// What stands for the object that lends a handle, in the template of the call that makes the loan.
pub const OWNER: &str = "§";

/// Text that is one thing in the `harness` and another in a `test`.
pub fn either(harness: &str, test: &str) -> String {
    format!("⟦{harness}¦{test}⟧")
}

/// `template` as the harness has it.
pub fn for_harness(template: &str) -> String {
    side(template, false)
}

/// `template` as a test has it.
pub fn for_test(template: &str) -> String {
    side(template, true)
}

fn side(template: &str, second: bool) -> String {
    // For each open bracket, whether the text is past its bar.
    let (mut text, mut open) = (String::new(), Vec::new());
    for letter in template.chars() {
        match letter {
            '⟦' => open.push(false),
            '¦' => open.last_mut().into_iter().for_each(|past| *past = true),
            '⟧' => _ = open.pop(),
            _ if open.iter().all(|past| *past == second) => text.push(letter),
            _ => {}
        }
    }
    text
}

/// How an argument stands in a template.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hole {
    Argument,
    Receiver,
}

/// `template` with each hole replaced, from left to right.
pub fn fill(template: &str, mut argument: impl FnMut(usize, Hole) -> String) -> String {
    let mut text = String::new();
    let mut rest = template;
    while let Some(at) = rest.find(['$', '@']) {
        let hole = if rest[at..].starts_with('$') { Hole::Argument } else { Hole::Receiver };
        let after = &rest[at + 1..];
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        text += &rest[..at];
        text += &argument(after[..digits].parse().expect("a hole has a number"), hole);
        rest = &after[digits..];
    }
    text + rest
}

/// The holes from `first` up to `end`, as a list of arguments.
pub fn holes(first: usize, end: usize) -> String {
    (first..end).map(|index| format!("${index}")).collect::<Vec<_>>().join(", ")
}

/// `path`, marked as one that can be imported.
pub fn mark(path: &str) -> String {
    format!("`{path}`")
}

/// `text` with each marked path replaced.
pub fn map_paths(text: &str, mut replace: impl FnMut(&str) -> String) -> String {
    let piece =
        |(index, piece): (usize, &str)| if index % 2 == 1 { replace(piece) } else { piece.to_owned() };
    text.split('`').enumerate().map(piece).collect()
}

/// `text` as a person would write it, with only the last name of each path.
pub fn shorten(text: &str) -> String {
    map_paths(&for_test(text), |path| if path.starts_with('+') { "" } else { last_name(path) }.to_owned())
        .replace("&'_ ", "&")
}

pub fn last_name(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}

/// What borrows the expression after it.
pub fn borrow(mutable: bool) -> &'static str {
    if mutable { "&mut " } else { "&" }
}

/// A tuple of types or of values.
pub fn tuple(parts: Vec<String>) -> String {
    format!("({}{})", parts.join(", "), if parts.len() == 1 { "," } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holes_take_their_arguments() {
        let filled = fill("@0.get($10, $1)", |index, hole| format!("{hole:?}{index}"));
        assert_eq!(filled, "Receiver0.get(Argument10, Argument1)");
    }

    #[test]
    fn each_side_has_its_own_text_at_every_depth() {
        let template = format!("f({})", either(&either("a", "b"), &format!("<{}>", either("c", "d"))));
        assert_eq!([for_harness(&template), for_test(&template)], ["f(a)", "f(<d>)"]);
    }

    #[test]
    fn only_marked_paths_are_shortened() {
        assert_eq!(shorten("&'_ `a::B`<std::C>"), "&B<std::C>");
    }
}
