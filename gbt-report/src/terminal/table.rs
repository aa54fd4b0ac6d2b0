//! Tables with aligned columns.

use super::{DIM, HEADING};
use crate::text::printable;
use anstyle::Style;
use std::io::{self, Write};
use unicode_width::UnicodeWidthStr;

/// The text of a table's cell, made printable, and its style.
#[derive(Clone, Debug, Default)]
pub struct Cell(String, Style);

impl Cell {
    /// A cell in a style.
    pub fn styled(text: impl AsRef<str>, style: Style) -> Self {
        Self(printable(text.as_ref()).into_owned(), style)
    }
}

impl<T: AsRef<str>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::styled(text, Style::new())
    }
}

/// How a column's cells line up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    /// Text.
    Left,
    /// Numbers.
    Right,
}

/// A table with a row of headings.
#[derive(Debug)]
pub struct Table {
    columns: Vec<Align>,
    /// A rule is a row with no cells.
    rows: Vec<Vec<Cell>>,
}

impl Table {
    /// A table with these columns.
    pub fn new<'a>(columns: impl IntoIterator<Item = (&'a str, Align)>) -> Self {
        let (headings, columns) =
            columns.into_iter().map(|(heading, align)| (Cell::styled(heading, HEADING), align)).unzip();
        Self { columns, rows: vec![headings] }
    }

    /// Adds a row.
    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.rows.push(cells.into_iter().collect());
    }

    /// Adds a horizontal rule.
    pub fn rule(&mut self) {
        self.rows.push(Vec::new());
    }

    /// Writes the table.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let width = |column: usize| self.rows.iter().filter_map(|row| Some(row.get(column)?.0.width())).max();
        let widths: Vec<usize> = (0..self.columns.len()).map(|column| width(column).unwrap_or(0)).collect();
        for row in &self.rows {
            let mut owed = 0;
            for ((Cell(text, style), width), align) in row.iter().zip(&widths).zip(&self.columns) {
                let padding = width - text.width();
                let before = if *align == Align::Right { padding } else { 0 };
                if text.is_empty() {
                    owed += width + 2;
                } else {
                    write!(out, "{}{style}{text}{style:#}", " ".repeat(owed + before))?;
                    owed = padding - before + 2;
                }
            }
            if row.is_empty() {
                let length = widths.iter().map(|width| width + 2).sum::<usize>() - 2;
                write!(out, "{DIM}{}{DIM:#}", "-".repeat(length))?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
