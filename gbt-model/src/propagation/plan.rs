//! Where the sites of a function lie in its source.

use super::Site;
use crate::Span;
use crate::prelude::*;
use serde::{Deserialize, Serialize};

/// The sites of one function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields with no comment speak for themselves")]
pub struct FunctionPlan {
    pub site: Site,
    /// Its path, starting with the crate's name.
    pub name: String,
    /// The file, relative to the workspace root.
    pub file: String,
    /// Its name in its signature.
    pub span: Span,
    /// Its statements, and the ends of its blocks, in source order.
    pub steps: Vec<StepSite>,
    /// The places where control goes one of several ways, outer ones first.
    pub gates: Vec<Gate>,
    pub points: Vec<MutatedPoint>,
    /// The last name in the path of each function that it calls or mentions, and where.
    pub callees: Vec<(String, Span)>,
}

impl FunctionPlan {
    /// The last name in its path.
    pub fn last_name(&self) -> &str {
        self.name.rsplit("::").next().unwrap_or_default()
    }
}

/// The start of a statement, or the end of a block.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepSite {
    /// Its site.
    pub site: Site,
    /// The statement or the closing brace.
    pub span: Span,
}

/// A place where control goes one of several ways.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gate {
    /// The part that chooses.
    pub span: Span,
    /// The step of the statement that holds it.
    pub step: Site,
    /// The ways that have a probe.
    pub ways: Vec<Way>,
}

/// One way through a [`Gate`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Way {
    /// Its site.
    pub site: Site,
    /// What must happen for it to be taken, as a clause: "`x < 0` is true".
    pub outcome: String,
    /// The code that runs only on this way. It is `None` where the way just goes on.
    pub body: Option<Span>,
}

/// An expression or a statement that has mutants.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MutatedPoint {
    /// Its site.
    pub site: Site,
    /// What the mutants replace.
    pub span: Span,
    /// Its parts, if it is a binary expression.
    pub binary: Option<Binary>,
    /// The comparison that it is an operand of.
    pub compared: Option<Binary>,
    /// Whether it is a call that names no variable, so that no state can show what it does.
    pub acts_elsewhere: bool,
}

/// A binary expression.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields with no comment speak for themselves")]
pub struct Binary {
    pub left: Operand,
    /// The operator, as it is written.
    pub operator: String,
    pub right: Operand,
}

/// An operand of a [`Binary`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Operand {
    /// Its text, on one line.
    pub text: String,
    /// Whether it is made of literals and constants alone, so that no test can change it.
    pub constant: bool,
}
