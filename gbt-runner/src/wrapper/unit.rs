//! One crate, as the compiler wrapper sees it.

use super::arguments::{values, without};
use super::dep_info;
use crate::build::{BuildPlan, BuiltUnit, FINGERPRINT_VAR, Outputs, SCRIPT_FINGERPRINT_VAR};
use crate::helper::delegate;
use crate::{ConstMarks, Error, IoContext, Result, Target, TargetKind};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_model::ContentHash;
use gbt_store::files;
use once_cell::unsync::OnceCell;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::cell::RefCell;
use std::process::{Command, ExitCode};
use std::time::SystemTime;

/// One compilation of a member's target. Whoever gets it has it compiled, by a [`ShadowCompiler`](crate::ShadowCompiler)
/// or [as it is](Unit::compile_original), and then [records](Unit::record) it.
#[derive(Debug)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct Unit {
    pub target: Target,
    pub is_test: bool,
    pub(super) plan: BuildPlan,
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
    started: SystemTime,
    /// What the compiler ran in its last compilation.
    evaluated: RefCell<ConstMarks>,
}

impl Unit {
    /// The unit that `arguments` compile. Cargo's queries and build scripts' probes are none.
    pub(super) fn recognize(plan: BuildPlan, compiler: Vec<String>, arguments: Vec<String>) -> Option<Self> {
        let name = values(&arguments, "--crate-name").next()?;
        values(&arguments, "--emit").find(|emit| emit.split([',', '=']).any(|kind| kind == "dep-info"))?;
        let (folder, package) = (camino::absolute_utf8(".").ok()?, std::env::var("CARGO_PKG_NAME").ok()?);
        let mut targets =
            plan.targets.iter().filter(|target| target.package == package && target.crate_name() == name);
        let (target, root_argument) = targets.find_map(|target| {
            let is_root = |argument: &String| {
                [&folder, &plan.root]
                    .iter()
                    .any(|base| files::normalize(&base.join(argument)) == target.root_file)
            };
            Some((target.clone(), arguments.iter().position(is_root)?))
        })?;
        let hash = values(&arguments, "-C").find_map(|option| option.strip_prefix("extra-filename="));
        let stem = format!("{name}{}", hash.unwrap_or_default());
        let out_dir = values(&arguments, "--out-dir").next()?.into();
        let is_test = arguments.iter().any(|flag| flag == "--test")
            || values(&arguments, "--cfg").any(|option| option == "test");
        // Cargo's name for the folder is the one that other paths share, should a link lead to it.
        let folder = if plan.root.canonicalize_utf8().is_ok_and(|real| real == folder) {
            plan.root.clone()
        } else {
            folder
        };
        let (cfg, started) = (OnceCell::new(), SystemTime::now());
        Some(Self {
            target,
            is_test,
            plan,
            compiler,
            arguments,
            root_argument,
            folder,
            out_dir,
            stem,
            cfg,
            started,
            evaluated: RefCell::default(),
        })
    }

    /// Settles the arguments and files that do not depend on how the crate is rewritten.
    pub(super) fn prepare(mut self) -> Result<Self> {
        if self.plan.backtraces {
            self.keep_only_line_tables();
        } else {
            self.drop_debug_information();
        }
        self.arguments.extend(self.plan.cfg_coverage.then(|| "--cfg=coverage".into()));
        // Compile incrementally only from the second time on. The first time, and so every time in CI, there is nothing
        // to reuse, and preparing for reuse is a large part of the cost.
        if !self.dep_info().exists() {
            self.arguments = not_incremental(&self.arguments);
        }
        // Doctests and crates outside the workspace look for the runtime among the other dependencies.
        if self.can_link_runtime() && matches!(self.target.kind, TargetKind::Lib | TargetKind::ProcMacro) {
            self.plan.runtime.link_into(&self.out_dir)?;
        }
        Ok(self)
    }

    /// Has these unit tests compiled as a library, with their `cfg` and their dependencies. In place of the executable, Cargo
    /// finds a file with the arguments that let rustc link all of those.
    pub fn make_library(&mut self) -> Result<()> {
        // A library may be its own dev-dependency, and these tests take that name.
        let own = format!("{}=", self.target.crate_name());
        let is_other = |value: &&str| self.target.kind != TargetKind::Lib || !value.starts_with(&own);
        let linking = ["--extern", "-L"].into_iter().flat_map(|flag| {
            values(&self.arguments, flag).filter(is_other).flat_map(move |value| [flag, value])
        });
        let executable = self.out_dir.join(format!("{}{}", self.stem, std::env::consts::EXE_SUFFIX));
        std::fs::write(&executable, Vec::from_iter(linking).join("\n")).context("write", &executable)?;
        // Every argument stays where it is.
        let kind = self.arguments.iter().position(|flag| flag == "--crate-type");
        kind.into_iter().for_each(|at| self.arguments[at + 1] = "rlib".into());
        self.arguments
            .iter_mut()
            .filter(|flag| *flag == "--test")
            .for_each(|flag| *flag = "--cfg=test".into());
        self.arguments.push("--crate-type=rlib".into());
        Ok(())
    }

    /// Compiles nothing. Without its old outputs, Cargo will ask for it again in the next build.
    pub(super) fn pass_over(&self) -> Result<ExitCode> {
        let metadata = self.out_dir.join(format!("lib{}.rmeta", self.stem));
        self.artifact().iter().chain([&metadata]).try_for_each(|output| files::remove(output))?;
        Ok(ExitCode::SUCCESS)
    }

    /// The build's [orders](crate::Instrumentation::orders).
    pub fn orders<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.plan.orders).map_err(|error| Error::Invalid(error.to_string()))
    }

    /// The workspace's root.
    pub fn workspace_root(&self) -> &Utf8Path {
        &self.plan.root
    }

    /// Whether probes can stand in a `const fn`.
    pub fn has_constants(&self) -> bool {
        self.plan.runtime.has_constants
    }

    /// The members' libraries that it depends on.
    pub fn member_dependencies(&self) -> impl Iterator<Item = &Target> {
        let is_linked = |target: &&Target| {
            let file = |name: &str| name.starts_with(&format!("lib{}-", target.crate_name()));
            matches!(target.kind, TargetKind::Lib | TargetKind::ProcMacro)
                && values(&self.arguments, "--extern")
                    .any(|given| given.rsplit(['/', '\\']).next().is_some_and(file))
        };
        self.plan.targets.iter().filter(is_linked)
    }

    /// Whether a setting leaves out `file`, which is relative to the workspace root.
    pub fn is_excluded(&self, file: &str) -> bool {
        self.plan.exclusions.contains(file)
    }

    /// What `rustc --print cfg` prints for this compilation. rustc is asked once.
    pub fn cfg(&self) -> Result<&[String]> {
        self.cfg.get_or_try_init(|| self.print_cfg()).map(Vec::as_slice)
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

    /// Whether the crate, as it is written and with its own lints, has no errors.
    pub fn original_passes_checks(&self) -> Result<bool> {
        let mut check = self.command(&without(&self.arguments, &["--emit", "--out-dir"]));
        check.args(["--emit=metadata", "--out-dir"]).arg(self.shadow_root().with_extension("check"));
        let output = check.args(self.plan.runtime.search_arguments()).output();
        Ok(output.context("run", &self.compiler[0])?.status.success())
    }

    /// Compiles the crate as it is written, with the compiler's messages going to Cargo.
    pub fn compile_original(&self) -> Result<ExitCode> {
        // A rewritten macro of another member can bring probes into any crate.
        let runtime = if self.can_link_runtime() { self.plan.runtime.search_arguments() } else { Vec::new() };
        self.compile(&self.arguments, |mut command| delegate(command.args(runtime)))
    }

    /// The library or executable that the compiler has made.
    pub fn artifact(&self) -> Option<Utf8PathBuf> {
        use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
        let forms = [("lib", ".rlib"), ("", EXE_SUFFIX), (DLL_PREFIX, DLL_SUFFIX), ("lib", ".a")];
        let mut paths =
            forms.iter().map(|(prefix, suffix)| self.out_dir.join(format!("{prefix}{}{suffix}", self.stem)));
        paths.find(|path| path.is_file())
    }

    /// The files that the compiler has read, without generated ones.
    pub fn inputs(&self) -> Result<Vec<Utf8PathBuf>> {
        let paths = self.dependencies()?.into_iter().map(|path| self.folder.join(path));
        Ok(paths.filter(|path| !path.starts_with(self.plan.builds_dir())).collect())
    }

    /// As [`Unit::inputs`], but the files that build scripts wrote.
    pub fn generated_inputs(&self) -> Result<Vec<Utf8PathBuf>> {
        Ok(self.dependencies()?.into_iter().filter(|path| path.starts_with(&self.plan.target_dir)).collect())
    }

    /// Leaves Cargo what it needs to know of the compiled crate, and the build its [`BuiltUnit`].
    /// `inputs` are the names that results give to [`Unit::inputs`].
    pub fn record(&self, inputs: Vec<String>, output: Option<impl Serialize>) -> Result<()> {
        let variable = if self.target.kind == TargetKind::BuildScript {
            SCRIPT_FINGERPRINT_VAR
        } else {
            FINGERPRINT_VAR
        };
        dep_info::redirect(&self.dep_info(), &self.shadow_root(), variable)?;
        let cfg = if self.target.kind == TargetKind::BuildScript { &[] } else { self.cfg()? };
        // The build fills in `overflow_checks` and the files, from what Cargo says.
        let built = BuiltUnit {
            target: self.target.clone(),
            is_test: self.is_test,
            cfg: cfg.to_vec(),
            overflow_checks: false,
            artifacts: Vec::new(),
            executable: None,
            inputs,
            conditions: self.conditions()?,
            started: self.started,
            output,
            evaluated: self.evaluated.take(),
            lacks_std: self.lacks_std(),
        };
        built.save(&self.plan, &Outputs { folder: self.out_dir.clone(), stem: self.stem.clone() })
    }

    /// What the dependency file lists, with the user's files in place of the shadow tree's.
    fn dependencies(&self) -> Result<Vec<Utf8PathBuf>> {
        let shadow = self.shadow_root();
        let original =
            |path: Utf8PathBuf| path.as_str().strip_prefix(shadow.as_str()).map(Into::into).unwrap_or(path);
        Ok(dep_info::inputs(&self.dep_info())?.into_iter().map(original).collect())
    }

    pub(super) fn dep_info(&self) -> Utf8PathBuf {
        self.out_dir.join(format!("{}.d", self.stem))
    }

    pub(super) fn shadow_root(&self) -> Utf8PathBuf {
        self.plan.scratch_dir().join(&self.stem)
    }

    /// Whether this is code for the tests' platform, and not a build tool of a cross compilation.
    pub fn can_link_runtime(&self) -> bool {
        self.plan.toolchain.platform.is_none() || values(&self.arguments, "--target").next().is_some()
    }

    /// Whether this is the copy of its crate that goes into a program without std.
    pub fn lacks_std(&self) -> bool {
        self.plan.without_std.contains(&self.target.package)
            && values(&self.arguments, "-C").any(|option| option == "panic=abort")
    }

    /// Asks for no more debug information than backtraces need. Nobody steps through probes, and describing
    /// variables and types costs about as much as the probes do.
    fn keep_only_line_tables(&mut self) {
        let full = self.arguments.iter_mut().filter(|argument| *argument == "debuginfo=2");
        full.for_each(|argument| *argument = "debuginfo=line-tables-only".into());
    }

    /// Asks for no debug information, not even std's, which is much of the time to link.
    fn drop_debug_information(&mut self) {
        self.arguments.extend(["-Cdebuginfo=0".into(), "-Cstrip=debuginfo".into()]);
    }

    /// Has `run` compile the crate with `arguments`, and notes what the compiler has evaluated.
    pub(super) fn compile<T>(
        &self,
        arguments: &[String],
        run: impl FnOnce(Command) -> Result<T>,
    ) -> Result<T> {
        // An incremental compilation would not evaluate again what an earlier one has.
        let sign = self.out_dir.join(format!("{}.evaluates", self.stem));
        let mut command =
            self.command(&if sign.exists() { not_incremental(arguments) } else { arguments.to_vec() });
        // Probes count towards the steps that a constant may take.
        command.args(self.has_constants().then_some("-Along_running_const_eval"));
        let name = ContentHash::of(sign.as_str()).to_string();
        let (result, [mut evaluated, by_macros]) = self.plan.watching(&name, command, run)?;
        if !evaluated.0.is_empty() {
            std::fs::write(&sign, "").context("create", &sign)?;
        }
        evaluated.absorb(&by_macros);
        self.evaluated.replace(evaluated);
        result
    }

    /// The compiler, with `arguments`.
    pub(super) fn command(&self, arguments: &[String]) -> Command {
        let mut command = Command::new(&self.compiler[0]);
        command.args(&self.compiler[1..]).args(arguments);
        command
    }
}

fn not_incremental(arguments: &[String]) -> Vec<String> {
    // Another option takes its place, so that every argument stays where it is.
    let plain = |argument: &String| {
        if argument.starts_with("incremental=") { "save-temps=no".into() } else { argument.clone() }
    };
    arguments.iter().map(plain).collect()
}
