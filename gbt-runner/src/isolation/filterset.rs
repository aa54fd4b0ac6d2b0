//! nextest's language for sets of tests. Its own crate needs a graph of all packages, and dozens of crates to make it.

use crate::{Package, Target, TargetKind, Workspace};
use regex::Regex;

/// The longest filter that is read, which bounds its depth.
const MAX_BYTES: usize = 1 << 16;
const MAX_DEPTH: usize = 100;

/// A set of tests.
#[derive(Debug)]
pub enum Filterset {
    Constant(bool),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
    Matches(FilterField, Matcher),
    Packages(Vec<String>),
}

#[derive(Clone, Copy, Debug)]
pub enum FilterField {
    Test,
    Kind,
    Binary,
    BinaryId,
}

#[derive(Debug)]
pub enum Matcher {
    Equal(String),
    Contains(String),
    Glob(globset::GlobMatcher),
    Regex(Regex),
}

impl Filterset {
    /// Reads `text`, or says what is wrong with it.
    pub fn parse(text: &str, workspace: &Workspace) -> Result<Self, String> {
        if text.len() > MAX_BYTES {
            return Err(format!("it is longer than {MAX_BYTES} bytes"));
        }
        let mut parser = Parser { rest: text, packages: &workspace.packages, depth: 0 };
        let set = parser.union()?;
        if parser.rest.trim().is_empty() { Ok(set) } else { Err(parser.expected("an operator")) }
    }

    /// Whether it holds the test `name` of `target`.
    pub fn holds(&self, target: &Target, name: &str) -> bool {
        match self {
            Self::Constant(holds) => *holds,
            Self::Not(set) => !set.holds(target, name),
            Self::All(sets) => sets.iter().all(|set| set.holds(target, name)),
            Self::Any(sets) => sets.iter().any(|set| set.holds(target, name)),
            Self::Packages(packages) => packages.contains(&target.package),
            Self::Matches(field, matcher) => match (field, target.kind) {
                (FilterField::Test, _) => matcher.matches(name),
                (FilterField::Kind, TargetKind::ProcMacro) => matcher.matches("proc-macro"),
                (FilterField::Kind, kind) => matcher.matches(kind.table()),
                (FilterField::Binary, _) => matcher.matches(&target.name),
                (FilterField::BinaryId, TargetKind::Test) => {
                    matcher.matches(&format!("{}::{}", target.package, target.name))
                }
                (FilterField::BinaryId, _) => matcher.matches(&target.label()),
            },
        }
    }
}

impl Matcher {
    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Equal(wanted) => text == wanted,
            Self::Contains(wanted) => text.contains(wanted),
            Self::Glob(glob) => glob.is_match(text),
            Self::Regex(regex) => regex.is_match(text),
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    packages: &'a [Package],
    depth: usize,
}

impl Parser<'_> {
    fn union(&mut self) -> Result<Filterset, String> {
        let mut sets = vec![self.intersection()?];
        while self.skip(&["or", "|", "+"]) {
            sets.push(self.intersection()?);
        }
        Ok(Filterset::Any(sets))
    }

    fn intersection(&mut self) -> Result<Filterset, String> {
        let mut sets = vec![self.operand()?];
        loop {
            if self.skip(&["and", "&"]) {
                sets.push(self.operand()?);
            } else if self.skip(&["-"]) {
                sets.push(Filterset::Not(self.operand()?.into()));
            } else {
                return Ok(Filterset::All(sets));
            }
        }
    }

    fn operand(&mut self) -> Result<Filterset, String> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(format!("it is nested more than {MAX_DEPTH} levels deep"));
        }
        let set = if self.skip(&["not", "!"]) {
            Filterset::Not(self.operand()?.into())
        } else {
            let set = if self.skip(&["("]) { self.union()? } else { self.predicate()? };
            self.skip(&[")"]).then_some(set).ok_or_else(|| self.expected("`)`"))?
        };
        self.depth -= 1;
        Ok(set)
    }

    /// A name and its argument, up to the closing bracket.
    fn predicate(&mut self) -> Result<Filterset, String> {
        let (name, rest) =
            self.rest.split_once('(').ok_or_else(|| self.expected("a set, such as `test(name)`"))?;
        self.rest = rest;
        Ok(match name.trim() {
            "all" | "default" => Filterset::Constant(true),
            "none" => Filterset::Constant(false),
            "test" => Filterset::Matches(FilterField::Test, self.matcher('~')?),
            "kind" => Filterset::Matches(FilterField::Kind, self.matcher('=')?),
            "binary" => Filterset::Matches(FilterField::Binary, self.matcher('#')?),
            "binary_id" => Filterset::Matches(FilterField::BinaryId, self.matcher('#')?),
            "platform" => match self.text_until(')').trim() {
                "host" => Filterset::Matches(FilterField::Kind, Matcher::Equal("proc-macro".into())),
                _ => Filterset::Not(
                    Filterset::Matches(FilterField::Kind, Matcher::Equal("proc-macro".into())).into(),
                ),
            },
            "package" => self.packages(|_, _| false)?,
            "deps" => self.packages(|found, other| found.dependencies.contains(&other.name))?,
            "rdeps" => self.packages(|found, other| other.dependencies.contains(&found.name))?,
            other => return Err(format!("gbt does not know `{other}()`")),
        })
    }

    /// The members that the argument names, and all that `leads` to from those.
    fn packages(&mut self, leads: fn(&Package, &Package) -> bool) -> Result<Filterset, String> {
        let matcher = self.matcher('#')?;
        let named = self.packages.iter().filter(|package| matcher.matches(&package.name));
        Ok(Filterset::Packages(Vec::from_iter(Package::closure(self.packages, named, leads))))
    }

    fn matcher(&mut self, usual: char) -> Result<Matcher, String> {
        let sign =
            ['=', '~', '#', '/'].into_iter().find(|sign| self.skip(&[&sign.to_string()])).unwrap_or(usual);
        let text = self.text_until(if sign == '/' { '/' } else { ')' });
        Ok(match sign {
            '=' => Matcher::Equal(text),
            '~' => Matcher::Contains(text),
            '#' => {
                Matcher::Glob(globset::Glob::new(&text).map_err(|error| error.to_string())?.compile_matcher())
            }
            _ => {
                self.skip(&["/"]);
                Matcher::Regex(Regex::new(&text).map_err(|error| error.to_string())?)
            }
        })
    }

    /// The text before `end`, which a backslash takes into it. A regular expression keeps its other backslashes.
    fn text_until(&mut self, end: char) -> String {
        let (mut text, mut letters) = (String::new(), self.rest.chars());
        while !letters.as_str().starts_with(end)
            && let Some(letter) = letters.next()
        {
            match (letter == '\\').then(|| letters.next()).flatten() {
                Some(escaped) if end == '/' && escaped != '/' => text.extend([letter, escaped]),
                escaped => text.push(escaped.unwrap_or(letter)),
            }
        }
        self.rest = letters.as_str();
        text
    }

    fn skip(&mut self, words: &[&str]) -> bool {
        let rest = words.iter().find_map(|word| self.rest.trim_start().strip_prefix(word));
        rest.inspect(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> String {
        format!("expected {what} before `{}`", self.rest.trim().chars().take(30).collect::<String>())
    }
}
