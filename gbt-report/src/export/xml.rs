//! Indented XML.

use std::io::{self, Write};

pub(super) struct Xml<'a> {
    out: &'a mut dyn Write,
    /// How many elements are open.
    depth: usize,
}

impl<'a> Xml<'a> {
    /// Starts a document.
    pub fn start(out: &'a mut dyn Write) -> io::Result<Self> {
        writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        Ok(Self { out, depth: 0 })
    }

    /// Each of `attributes` starts with a space, and any text of the user's in them went through [`crate::text::markup`].
    pub fn element(
        &mut self,
        name: &str,
        attributes: &str,
        content: &dyn Fn(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        self.line(&format!("<{name}{attributes}>"))?;
        self.depth += 1;
        content(self)?;
        self.depth -= 1;
        self.line(&format!("</{name}>"))
    }

    pub fn line(&mut self, text: &str) -> io::Result<()> {
        writeln!(self.out, "{:indent$}{text}", "", indent = 2 * self.depth)
    }
}
