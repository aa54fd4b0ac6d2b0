//! Formatting the code that gbt writes.

use crate::Target;
use std::io::Write;
use std::process::{Command, Stdio};

impl Target {
    /// `text` as rustfmt lays it out under this target's settings, if rustfmt is installed.
    pub fn format(&self, text: &str) -> Option<String> {
        let mut rustfmt = Command::new(std::env::var_os("RUSTFMT").unwrap_or("rustfmt".into()));
        rustfmt.arg(format!("--edition={}", self.edition)).current_dir(self.root_file.parent()?);
        let mut child =
            rustfmt.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        let written = child.stdin.take()?.write_all(text.as_bytes());
        let output =
            child.wait_with_output().ok().filter(|output| output.status.success() && written.is_ok())?;
        String::from_utf8(output.stdout).ok().filter(|formatted| !formatted.is_empty())
    }
}
