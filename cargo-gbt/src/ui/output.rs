//! Sending a report to standard output or to a file.

use super::{Ui, check_output};
use anstream::adapter::strip_bytes;
use camino::Utf8Path;
use gbt_engine::{IoContext, Result};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};

impl Ui {
    /// Sends what `render` writes to `file`, or else to standard output. If it `is_styled`, only a terminal gets its colours.
    pub fn deliver(
        &self,
        file: Option<&Utf8Path>,
        is_styled: bool,
        render: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let Some(path) = file else {
            return check_output(match is_styled {
                true => buffered(anstream::stdout().lock(), render),
                false => buffered(io::stdout().lock(), render),
            });
        };
        let plain = |out: &mut dyn Write| {
            if !is_styled {
                return render(out);
            }
            let mut styled = Vec::new();
            render(&mut styled)?;
            strip_bytes(&styled).try_for_each(|plain| out.write_all(plain))
        };
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder).context("create", folder)?;
        File::create(path).and_then(|file| buffered(file, plain)).context("write", path)?;
        self.status("Wrote", path.as_str());
        Ok(())
    }
}

fn buffered(out: impl Write, render: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    render(&mut out)?;
    out.flush()
}
