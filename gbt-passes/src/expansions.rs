//! What the compiler's output says of rewritten code inside macros.
//!
//! Each such piece has a statement that leaves a description in the output. If the macro compiles the piece, the
//! description is there. If it quotes it, the statement's own text is.

use gbt_model::FunctionKey;
use gbt_program::Program;
use gbt_rewrite::Descriptions;
use std::collections::BTreeSet;

pub(crate) struct Expansions {
    compiled: BTreeSet<FunctionKey>,
    in_product: BTreeSet<FunctionKey>,
    quoted: BTreeSet<FunctionKey>,
}

impl Expansions {
    /// Those that are `described` in the output of `program`.
    pub fn of(described: &Descriptions, program: &Program) -> Self {
        let is_product = |module: &str| {
            module.split("::").next() == Some(&program.compilation.name) && !program.is_test_module(module)
        };
        Self {
            compiled: described.expansions.iter().map(|(key, _)| *key).collect(),
            in_product: described
                .expansions
                .iter()
                .filter(|(_, module)| is_product(module))
                .map(|(key, _)| *key)
                .collect(),
            quoted: described.quoted.iter().copied().collect(),
        }
    }

    pub fn is_compiled(&self, code: FunctionKey) -> bool {
        self.compiled.contains(&code)
    }

    /// Whether it is compiled other than as test code.
    pub fn is_in_product(&self, code: FunctionKey) -> bool {
        self.in_product.contains(&code)
    }

    pub fn is_quoted(&self, code: FunctionKey) -> bool {
        self.quoted.contains(&code)
    }

    /// All the code, of any crate, that is compiled other than as test code.
    pub fn into_product(self) -> Vec<FunctionKey> {
        Vec::from_iter(self.in_product)
    }
}

/// The path by which code that is no function names the crate `runtime`. It leads to [`root_import`].
pub(crate) fn path_through_root(runtime: &str, is_in_template: bool) -> String {
    format!("{}crate::{runtime}_root", if is_in_template { "$" } else { "" })
}

/// The site of a [`root_import`].
pub(crate) struct RuntimeImport;

/// The item for the root of `program`. It is public only for exported macros, since a procedural macro can export no such item.
pub(crate) fn root_import(runtime: &str, program: &Program) -> String {
    let is_public =
        program.files.iter().flat_map(|file| &file.functions).any(|function| function.is_exported);
    format!(
        "\n#[doc(hidden)] {} extern crate {runtime} as {runtime}_root;",
        if is_public { "pub" } else { "" }
    )
}
