//! One crate, as the compiler wrapper sees it.

use super::arguments::{values, without};
use super::dep_info;
use crate::build::Plan;
use crate::{Error, IoContext, Result, Target};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_model::SkipReason;
use gbt_program::CrateSource;
use gbt_store::files;
use gbt_syntax::{Cfg, FileNames};
use once_cell::unsync::OnceCell;
use std::process::Command;

/// One compilation of a member's target.
#[derive(Debug)]
pub struct Unit {
    /// The target.
    pub target: Target,
    /// Whether it is being compiled as tests.
    pub is_test: bool,
    pub(super) plan: Plan,
    /// rustc, after the user's own wrapper if there is one.
    pub(super) compiler: Vec<String>,
    pub(super) arguments: Vec<String>,
    /// Which argument is the root file.
    pub(super) root_argument: usize,
    /// The folder that Cargo runs rustc in.
    pub(super) folder: Utf8PathBuf,
    pub(super) out_dir: Utf8PathBuf,
    /// The crate's name and Cargo's hash, which the names of its outputs share.
    pub(super) stem: String,
    cfg: OnceCell<Vec<String>>,
}

impl Unit {
    /// The unit that `arguments` compile. Cargo's queries and build scripts' probes are none.
    pub(super) fn recognize(plan: Plan, compiler: Vec<String>, arguments: Vec<String>) -> Option<Self> {
        let name = values(&arguments, "--crate-name").next()?;
        values(&arguments, "--emit").find(|emit| emit.contains("dep-info"))?;
        let (folder, package) = (camino::absolute_utf8(".").ok()?, std::env::var("CARGO_PKG_NAME").ok()?);
        let mut targets = plan.targets.iter().filter(|it| it.package == package && it.crate_name() == name);
        let (target, root_argument) = targets.find_map(|target| {
            let is_root = |it: &String| {
                [&folder, &plan.root].iter().any(|base| files::normalize(&base.join(it)) == target.root_file)
            };
            Some((target.clone(), arguments.iter().position(is_root)?))
        })?;
        let hash = values(&arguments, "-C").find_map(|option| option.strip_prefix("extra-filename="));
        let stem = format!("{name}{}", hash.unwrap_or_default());
        let out_dir = values(&arguments, "--out-dir").next()?.into();
        let is_test =
            arguments.iter().any(|it| it == "--test") || values(&arguments, "--cfg").any(|it| it == "test");
        // Cargo's name for the folder is the one that other paths share, should a link lead to it.
        let folder = if plan.root.canonicalize_utf8().is_ok_and(|it| it == folder) {
            plan.root.clone()
        } else {
            folder
        };
        let cfg = OnceCell::new();
        Some(Self { target, is_test, plan, compiler, arguments, root_argument, folder, out_dir, stem, cfg })
    }

    /// The workspace's root.
    pub fn workspace_root(&self) -> &Utf8Path {
        &self.plan.root
    }

    /// The name that results give the file at `path`, which is absolute or relative to the workspace root.
    pub fn name_of(&self, path: &Utf8Path) -> String {
        let names = FileNames::new(self.plan.root.as_std_path(), self.target.root_file.as_std_path());
        names.of(self.plan.root.join(path).as_std_path())
    }

    /// Whether a setting leaves out `file`, which is relative to the workspace root.
    pub fn is_excluded(&self, file: &str) -> bool {
        self.plan.exclusions.contains(file)
    }

    /// Reads and parses the crate. Functions in files that a setting leaves out are marked as skipped.
    pub fn load(&self) -> Result<CrateSource> {
        let (root_file, root) = (self.target.root_file.as_std_path(), self.plan.root.as_std_path());
        let read = |path: &std::path::Path| std::fs::read_to_string(path);
        let mut source = CrateSource::load(root_file, root, &self.target.crate_name(), &self.cfg()?, read);
        let excluded = source.files.iter_mut().filter(|file| self.is_excluded(&file.context.file));
        excluded.flat_map(|file| &mut file.functions).for_each(|it| it.skip = Some(SkipReason::Setting));
        Ok(source)
    }

    /// The options of this compilation, as rustc itself gives them.
    pub fn cfg(&self) -> Result<Cfg> {
        Ok(Cfg::from_lines(self.cfg_lines()?))
    }

    /// What `rustc --print cfg` prints for this compilation. rustc is asked once.
    pub fn cfg_lines(&self) -> Result<Vec<String>> {
        self.cfg.get_or_try_init(|| self.print_cfg()).cloned()
    }

    fn print_cfg(&self) -> Result<Vec<String>> {
        let arguments = without(&self.arguments, &["--emit", "--json", "--error-format"]);
        let output =
            self.command(&arguments).arg("--print=cfg").output().context("run", &self.compiler[0])?;
        if !output.status.success() {
            return Err(Error::Cargo(format!(
                "`rustc --print cfg` failed: {}",
                String::from_utf8_lossy(&output.stderr)
            )));
        }
        Ok(String::from_utf8_lossy(&output.stdout).lines().map(str::to_owned).collect())
    }

    /// The library or executable that the compiler made. For [`Rewriter::finish`](crate::Rewriter::finish).
    pub fn artifact(&self) -> Option<Utf8PathBuf> {
        use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
        let forms = [("lib", ".rlib"), ("", EXE_SUFFIX), (DLL_PREFIX, DLL_SUFFIX), ("lib", ".a")];
        let mut paths =
            forms.iter().map(|(prefix, suffix)| self.out_dir.join(format!("{prefix}{}{suffix}", self.stem)));
        paths.find(|path| path.is_file())
    }

    /// The files that the compiler read, relative to the workspace root, without generated ones. For
    /// [`Rewriter::finish`](crate::Rewriter::finish).
    pub fn inputs(&self) -> Result<Vec<String>> {
        let paths = dep_info::inputs(&self.dep_info())?.into_iter().map(|path| self.folder.join(path));
        let written = paths.filter(|path| !path.starts_with(self.plan.builds_dir()));
        Ok(written.map(|path| self.name_of(&path)).collect())
    }

    /// As [`Unit::inputs`], but the files that build scripts wrote.
    pub fn generated_inputs(&self) -> Result<Vec<String>> {
        let paths = dep_info::inputs(&self.dep_info())?.into_iter();
        Ok(paths.filter(|path| path.starts_with(&self.plan.target_dir)).map(Into::into).collect())
    }

    /// Whether the crate compiles with `files` in place of their originals. It is a whole compilation, for
    /// finding the cause of an error that names no rewritten code.
    pub fn compiles(&self, files: &[crate::RewrittenFile]) -> bool {
        super::attempt::compiles(self, files).unwrap_or(false)
    }

    pub(super) fn dep_info(&self) -> Utf8PathBuf {
        self.out_dir.join(format!("{}.d", self.stem))
    }

    pub(super) fn shadow_root(&self) -> Utf8PathBuf {
        self.plan.scratch_dir().join(&self.stem)
    }

    /// Whether this is code for the tests' platform, and not a build tool of a cross compilation.
    pub(super) fn can_link_runtime(&self) -> bool {
        self.plan.toolchain.platform.is_none() || values(&self.arguments, "--target").next().is_some()
    }

    /// Whether this is the copy of its crate that goes into a program without std.
    pub(super) fn lacks_std(&self) -> bool {
        self.plan.without_std.contains(&self.target.package)
            && values(&self.arguments, "-C").any(|option| option == "panic=abort")
    }

    /// Where a crate that depends on this one finds it and all that it needs.
    pub(super) fn search_paths(&self) -> Vec<String> {
        values(&self.arguments, "-L")
            .map(str::to_owned)
            .chain([format!("dependency={}", self.out_dir)])
            .collect()
    }

    /// Asks for no more debug information than backtraces need. Nobody steps through probes, and describing
    /// variables and types costs about as much as the probes do.
    pub(super) fn keep_only_line_tables(&mut self) {
        let full = self.arguments.iter_mut().filter(|argument| *argument == "debuginfo=2");
        full.for_each(|argument| *argument = "debuginfo=line-tables-only".into());
    }

    /// Asks for no debug information, not even std's, which is much of the time to link.
    pub(super) fn drop_debug_information(&mut self) {
        self.arguments.extend(["-Cdebuginfo=0".into(), "-Cstrip=debuginfo".into()]);
    }

    /// Compiles incrementally only from the second time on. The first time, and so every time in CI, there
    /// is nothing to reuse, and preparing for reuse is a large part of the cost.
    pub(super) fn skip_first_incremental(&mut self) {
        if !self.dep_info().exists() {
            let option = self.arguments.iter_mut().find(|argument| argument.starts_with("incremental="));
            // Another option takes its place, so that every argument stays where it is.
            option.into_iter().for_each(|option| *option = "save-temps=no".into());
        }
    }

    /// The compiler, with `arguments`.
    pub(super) fn command(&self, arguments: &[String]) -> Command {
        let mut command = Command::new(&self.compiler[0]);
        command.args(&self.compiler[1..]).args(arguments);
        command
    }
}
