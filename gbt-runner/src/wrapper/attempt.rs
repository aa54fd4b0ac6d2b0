//! Compiling a crate with other text in some of its files.

use super::arguments::without;
use super::shadow::Shadow;
use super::{Unit, dep_info};
use crate::{IoContext, Result};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_store::files;
use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, Output, Stdio};

/// A file's name relative to the workspace root, and its new text.
type NewText<'a> = (&'a str, &'a str);

/// Compiles one unit, as often as it takes, in a tree in which files can have other text.
pub struct ShadowCompiler<'a> {
    unit: &'a Unit,
    shadow: Shadow,
    /// The originals of the files that have other text now.
    written: Vec<Utf8PathBuf>,
}

/// One compilation.
#[derive(Debug)]
pub struct RustcAttempt {
    output: Output,
    /// The indices of the files whose original the compiler read instead. Their code would look as if it never ran.
    pub bypassed: Vec<usize>,
}

impl<'a> ShadowCompiler<'a> {
    /// Makes the tree, which lasts as long as this value.
    pub fn new(unit: &'a Unit) -> Result<Self> {
        let mut shadow = Shadow::new(unit.shadow_root())?;
        shadow.open(&unit.folder)?;
        shadow.open(unit.target.root_file.parent().unwrap_or(&unit.folder))?;
        Ok(Self { unit, shadow, written: Vec::new() })
    }

    /// Compiles with `texts` in place of the originals, and with further `arguments`. The texts can name the runtime.
    pub fn attempt(&mut self, texts: &[NewText<'_>], arguments: &[String]) -> Result<RustcAttempt> {
        let unit = self.unit;
        self.written.iter().try_for_each(|path| self.shadow.restore(path))?;
        self.written = texts.iter().map(|(file, _)| files::normalize(&unit.plan.root.join(file))).collect();
        self.written.iter().zip(texts).try_for_each(|(path, (_, text))| self.shadow.write(path, text))?;
        loop {
            let output = self.run_compiler(arguments)?;
            if !output.status.success() {
                keep_for_debugging(unit, texts, &String::from_utf8_lossy(&output.stderr));
                return Ok(RustcAttempt { output, bypassed: Vec::new() });
            }
            let inputs = dep_info::inputs(&unit.dep_info())?;
            let bypassed = self.bypassed(&inputs);
            // A `..` after a linked folder leads out of the tree. Making that folder real mends it.
            if bypassed.is_empty() || !self.open_folders_of(&inputs)? {
                return Ok(RustcAttempt { output, bypassed });
            }
        }
    }

    /// The original of a `path` that the compiler printed.
    pub fn original(&self, path: &str) -> Utf8PathBuf {
        self.unit.folder.join(path.strip_prefix(self.shadow.root().as_str()).unwrap_or(path))
    }

    fn run_compiler(&self, extra: &[String]) -> Result<Output> {
        let Self { unit, shadow, .. } = self;
        let mut arguments = unit.arguments.clone();
        let root_file = Utf8Path::new(&unit.arguments[unit.root_argument]);
        if root_file.is_absolute() {
            arguments[unit.root_argument] = shadow.path(root_file).into();
        }
        let mut arguments = without(&arguments, &["--cap-lints"]);
        arguments.push(format!("--remap-path-prefix={}=/", shadow.root()));
        arguments.extend(unit.plan.runtime.arguments());
        arguments.extend_from_slice(extra);
        // In the shadow of Cargo's folder, relative paths keep their spelling, in `file!()` as in panics.
        unit.compile(&arguments, |mut command| {
            Ok(until_endless(command.current_dir(shadow.path(&unit.folder)))
                .context("run", &unit.compiler[0])?)
        })
    }

    fn bypassed(&self, inputs: &[Utf8PathBuf]) -> Vec<usize> {
        let folder = self.shadow.path(&self.unit.folder);
        let read: BTreeSet<_> =
            inputs.iter().filter_map(|path| folder.join(path).canonicalize().ok()).collect();
        let was_read = |path: &Utf8Path| path.canonicalize().is_ok_and(|path| read.contains(&path));
        let is_bypassed = |original: &Utf8Path| !was_read(&self.shadow.path(original)) && was_read(original);
        (0..self.written.len()).filter(|index| is_bypassed(&self.written[*index])).collect()
    }

    /// Says whether any of them was still a link.
    fn open_folders_of(&mut self, inputs: &[Utf8PathBuf]) -> Result<bool> {
        let mut opened = false;
        for folder in inputs.iter().filter(|path| path.is_relative()).filter_map(|path| path.parent()) {
            opened |= self.shadow.open(&self.unit.folder.join(folder))?;
        }
        Ok(opened)
    }
}

impl RustcAttempt {
    /// Whether the compiler found no error.
    pub fn succeeded(&self) -> bool {
        self.output.status.success()
    }

    /// The compiler's messages, in JSON and one on each line.
    pub fn messages(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.output.stderr)
    }

    /// Passes on what the compiler printed, but for its warnings. Cargo learns from these lines that the crate is
    /// ready, so they have to wait until an attempt is known to be the last.
    pub fn publish(&self) {
        _ = std::io::stdout().write_all(&self.output.stdout);
        for line in
            self.messages().lines().filter(|line| !line.starts_with(r#"{"$message_type":"diagnostic""#))
        {
            _ = writeln!(std::io::stderr(), "{line}");
        }
    }
}

/// Runs `rustc` to its end, or to the first constant that it finds endless. It would spend seconds on each of the others.
fn until_endless(rustc: &mut Command) -> io::Result<Output> {
    let mut child = rustc.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (printed, messages) = (child.stdout.take(), child.stderr.take());
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let status = std::thread::scope(|scope| {
        scope.spawn(|| printed.map(|mut printed| printed.read_to_end(&mut stdout)));
        for line in messages.into_iter().flat_map(|messages| BufReader::new(messages).split(b'\n')) {
            let line = line?;
            stderr.extend(line.iter().chain(b"\n"));
            let message = serde_json::from_slice::<serde_json::Value>(&line).unwrap_or_default();
            if message["level"] == "error" && message["code"]["code"] == "long_running_const_eval" {
                child.kill()?;
                break;
            }
        }
        child.wait()
    })?;
    Ok(Output { status, stdout, stderr })
}

/// With `GBT_KEEP_FAILED` set, keeps each failed attempt's text and errors in the folder that it names.
fn keep_for_debugging(unit: &Unit, texts: &[NewText<'_>], errors: &str) {
    let Ok(base) = std::env::var("GBT_KEEP_FAILED") else { return };
    let mut folders = (1..).map(|round| Utf8PathBuf::from(format!("{base}/{}-{round}", unit.stem)));
    let Some(folder) = folders.find(|folder| !folder.exists()) else { return };
    _ = std::fs::create_dir_all(&folder);
    let rendered = errors.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    let rendered: String =
        rendered.filter_map(|message| Some(message["rendered"].as_str()?.to_owned())).collect();
    _ = std::fs::write(folder.join("errors.txt"), rendered);
    for (file, text) in texts {
        _ = std::fs::write(folder.join(file.replace('/', "-")), text);
    }
}
