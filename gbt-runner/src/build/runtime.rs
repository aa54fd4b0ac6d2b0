//! The injected runtime: compiled with the user's rustc, once for each compiler and variant.

use super::stub;
use super::toolchain::Toolchain;
use crate::{CancelToken, Error, Exit, IoContext, Listener, Result, run_tool};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_model::{ContentHash, DERIVE_CRATE, Hasher, RuntimeNeeds, RuntimePart};
use gbt_store::{Format, files};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::time::{Duration, SystemTime};
use std::{env, fs};

/// Each file of the model and the runtime, with its text.
const SOURCE: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/runtime_source.rs"));

const MODEL: &str = "gbt_model";
const RUNTIME_ROOT: &str = "runtime/lib.rs";

/// One crate to compile.
#[derive(Debug, PartialEq, Eq)]
struct RuntimeCrate {
    name: &'static str,
    /// Its root file, within the sources.
    root: &'static str,
    /// The parts that it holds or, for the model, serves.
    parts: BTreeSet<RuntimePart>,
}

const CACHED: Format = Format { kind: "runtime", version: 1 };

/// How long a runtime that no build has asked for stays in the cache.
const SHELF_LIFE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// The compiled runtime.
#[derive(Debug, Serialize, Deserialize)]
pub struct Runtime {
    /// The folder of its libraries. Its name changes with their content.
    pub folder: Utf8PathBuf,
    crates: Vec<String>,
    /// Whether probes can stand in a `const fn`.
    pub has_constants: bool,
}

impl Runtime {
    fn at(folder: Utf8PathBuf, crates: &[RuntimeCrate]) -> Self {
        let has_constants = {
            let mut runtimes = crates.iter().filter(|one| one.root == RUNTIME_ROOT).peekable();
            runtimes.peek().is_some() && runtimes.all(|one| library(&folder, &stub_of(one.name)).exists())
        };
        Self { folder, crates: crates.iter().map(|one| one.name.into()).collect(), has_constants }
    }

    /// The arguments that let rustc find it.
    pub fn arguments(&self) -> Vec<String> {
        let named = self.crates.iter().filter(|name| *name != MODEL);
        let named = named.map(|name| format!("--extern={name}={}", library(&self.folder, name)));
        named.chain([format!("-Ldependency={}", self.folder)]).collect()
    }

    /// As [`Runtime::arguments`], for code whose lints are on: it must not seem to have an unused dependency.
    pub fn search_arguments(&self) -> Vec<String> {
        vec![format!("-L{}", self.folder)]
    }

    /// Makes it one of the dependencies in `deps`, beside other modes' runtimes.
    pub fn link_into(&self, deps: &Utf8Path) -> gbt_store::Result<()> {
        let mode = self.folder.iter().nth_back(2).unwrap_or_default();
        let stubs =
            self.crates.iter().map(|name| stub_of(name)).filter(|stub| library(&self.folder, stub).exists());
        self.crates.iter().cloned().chain(stubs).try_for_each(|name| {
            crate::sys::relink(
                library(&self.folder, &name).as_std_path(),
                &library(deps, &format!("{name}-{mode}")),
            )
        })
    }
}

/// The name of the stub of the crate `runtime`, and of the symbol that they share.
fn stub_of(runtime: &str) -> String {
    format!("stub{runtime}")
}

fn library(folder: &Utf8Path, name: &str) -> Utf8PathBuf {
    use env::consts::{DLL_PREFIX, DLL_SUFFIX};
    let (prefix, suffix) =
        if name.starts_with(DERIVE_CRATE) { (DLL_PREFIX, DLL_SUFFIX) } else { ("lib", ".rlib") };
    folder.join(format!("{prefix}{name}{suffix}"))
}

fn sources(needs: &RuntimeNeeds) -> impl Iterator<Item = (&'static str, &'static str)> {
    SOURCE.iter().copied().chain(needs.derive_source.map(|text| ("rewrite/derive.rs", text)))
}

/// The runtime that a build `needs`, in a folder within `build_dir`.
///
/// The facade names the counters of `__gbt`, so a workspace that `uses_facade` gets them in every build.
pub fn provide(
    build_dir: &Utf8Path,
    toolchain: &Toolchain,
    needs: &RuntimeNeeds,
    uses_facade: bool,
    token: &CancelToken,
    listener: &dyn Listener,
) -> Result<Runtime> {
    let crates = crates(needs, uses_facade);
    let key = key(toolchain, needs, &crates);
    let (all, folder) = (build_dir.join("runtime"), build_dir.join(format!("runtime/{key}")));
    if folder.exists() {
        return Ok(Runtime::at(folder, &crates));
    }
    files::empty_folder(&all)?;
    let work = all.join("work");
    files::empty_folder(&work)?;
    // The cache only saves time, so a home folder that is missing or read-only is no error.
    let cache = cache_dir().filter(|cache| fs::create_dir_all(cache).is_ok());
    let _lock = cache.as_ref().and_then(|cache| files::lock(&cache.join(format!("{key}.lock")), || {}).ok());
    let cached = cache.map(|cache| cache.join(format!("{key}.runtime")));
    if !cached.as_ref().is_some_and(|cached| restore(cached, &work)) {
        listener.notice(crate::Notice::CompilingRuntime);
        compile(&work, toolchain, needs, &crates, token)?;
        if let Some(cached) = &cached {
            _ = save(&work, cached);
        }
    }
    fs::rename(&work, &folder).context("create", &folder)?;
    Ok(Runtime::at(folder, &crates))
}

/// The crates that serve `needs`, each after those that it uses. All but the model and the derives have one root.
fn crates(needs: &RuntimeNeeds, uses_facade: bool) -> Vec<RuntimeCrate> {
    let mut named = BTreeMap::<_, BTreeSet<_>>::new();
    for part in needs.parts.iter().copied().chain(uses_facade.then_some(RuntimePart::Counters)) {
        named.entry(part.crate_name()).or_default().extend(part.base().into_iter().chain([part]));
    }
    let parts = named.values().flatten().copied().collect();
    let mut crates = vec![RuntimeCrate { name: MODEL, root: "model/lib.rs", parts }];
    crates.extend(named.into_iter().map(|(name, parts)| RuntimeCrate { name, root: RUNTIME_ROOT, parts }));
    if needs.derive_source.is_some() {
        crates.push(RuntimeCrate {
            name: DERIVE_CRATE,
            root: "runtime/derive_root.rs",
            parts: BTreeSet::new(),
        });
    }
    crates
}

fn key(toolchain: &Toolchain, needs: &RuntimeNeeds, crates: &[RuntimeCrate]) -> ContentHash {
    let mut hasher = Hasher::new();
    hasher.text(&toolchain.version).text(toolchain.test_platform());
    hasher.text(&format!("{crates:?}")).word(cfg!(gbt_portable).into()).word(needs.constants.into());
    for (name, text) in sources(needs) {
        hasher.text(name).text(text);
    }
    ContentHash(hasher.finish())
}

fn cache_dir() -> Option<Utf8PathBuf> {
    let folder = |variable| env::var(variable).ok().filter(|path| !path.is_empty()).map(Utf8PathBuf::from);
    let caches = || {
        let home = || Utf8PathBuf::from_path_buf(env::home_dir()?.join(".cache")).ok();
        folder("XDG_CACHE_HOME").or_else(|| folder("LOCALAPPDATA")).or_else(home)
    };
    folder("GBT_CACHE_DIR").or_else(|| Some(caches()?.join("gbt")))
}

fn restore(cached: &Utf8Path, folder: &Utf8Path) -> bool {
    let Ok(Some(libraries)) = CACHED.read::<Vec<(String, Vec<u8>)>>(cached) else { return false };
    _ = fs::File::open(cached).and_then(|file| file.set_modified(SystemTime::now()));
    libraries.iter().all(|(name, bytes)| fs::write(folder.join(name), bytes).is_ok())
}

fn save(folder: &Utf8Path, cached: &Utf8Path) -> gbt_store::Result<()> {
    for old in files::entries(cached.parent().unwrap_or(cached)) {
        let expired = files::stamp(&old).and_then(|(_, time)| time.elapsed().ok()) > Some(SHELF_LIFE);
        if expired && old.extension() == cached.extension() {
            files::remove(&old)?;
            files::remove(&old.with_extension("lock"))?;
        }
    }
    let read = |path: Utf8PathBuf| {
        Ok((path.file_name().unwrap_or_default().to_owned(), fs::read(&path).context("read", &path)?))
    };
    CACHED
        .write(cached, &files::entries(folder).into_iter().map(read).collect::<gbt_store::Result<Vec<_>>>()?)
}

fn compile(
    folder: &Utf8Path,
    toolchain: &Toolchain,
    needs: &RuntimeNeeds,
    crates: &[RuntimeCrate],
    token: &CancelToken,
) -> Result<()> {
    let source = folder.join("source");
    for (name, text) in sources(needs) {
        let path = source.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&source)).context("create", &source)?;
        fs::write(&path, text).context("write", &path)?;
    }
    let compiler = RuntimeCompiler { folder, toolchain, token };
    for one in crates {
        let has_stub = needs.constants && one.root == RUNTIME_ROOT && compiler.with_stub(one)?;
        if !has_stub {
            files::remove(&library(folder, &stub_of(one.name)))?;
            compiler.run(compiler.command(one.name, one))?;
        }
    }
    Ok(files::remove(&source)?)
}

struct RuntimeCompiler<'a> {
    folder: &'a Utf8Path,
    toolchain: &'a Toolchain,
    token: &'a CancelToken,
}

impl RuntimeCompiler<'_> {
    /// Compiles `runtime` with its probes for constants, and says whether those work.
    fn with_stub(&self, runtime: &RuntimeCrate) -> Result<bool> {
        let name = stub_of(runtime.name);
        let stub = library(self.folder, &name);
        let mut first =
            self.command(&name, &RuntimeCrate { root: "runtime/stub_root.rs", parts: [].into(), ..*runtime });
        // Optimised, it would tell its callers that it reads none of its arguments.
        first.arg("-Copt-level=0").env(stub::SYMBOL_VAR, &name);
        let mut second = self.command(runtime.name, runtime);
        second
            .args(["--cfg=gbt_constant".into(), format!("--extern=gbt_stub={stub}")])
            .env(stub::SYMBOL_VAR, &name);
        let compiles = |rustc| Ok::<_, Error>(run_tool(rustc, self.token)?.exit == Exit::Code(0));
        Ok(compiles(first)?
            && stub::remove_code(&stub)?
            && compiles(second)?
            && stub::works(&library(self.folder, runtime.name), self.toolchain, self.token)?)
    }

    fn command(&self, name: &str, RuntimeCrate { root, parts, .. }: &RuntimeCrate) -> Command {
        let (Self { folder, toolchain, .. }, source) = (self, self.folder.join("source"));
        let mut rustc = Command::new(&toolchain.rustc);
        rustc.arg(source.join(root)).args(["--crate-name", name, "--edition=2024", "--cap-lints=allow"]);
        // The metadata keeps these crates apart from the copies that a workspace using gbt has.
        rustc.args(["-Ccodegen-units=1", "-Cmetadata=gbt-injected", "--out-dir"]).arg(folder);
        rustc.arg(format!("--remap-path-prefix={source}=/gbt"));
        if name == DERIVE_CRATE {
            // A procedural macro is compiled for the compiler's own platform.
            rustc.args(["--crate-type=proc-macro", "-Copt-level=1", "-Cstrip=debuginfo"]);
        } else {
            rustc.args(["--crate-type=rlib", "-Copt-level=3", "--cfg=gbt_injected"]);
            rustc.args(parts.iter().map(|part| format!("--cfg={}", part.cfg())));
            rustc.args(cfg!(gbt_portable).then_some("--cfg=gbt_portable"));
            rustc.args(toolchain.platform.iter().map(|platform| format!("--target={platform}")));
            rustc.args((name != MODEL).then(|| format!("--extern={MODEL}={}", library(folder, MODEL))));
        }
        rustc
    }

    fn run(&self, rustc: Command) -> Result<()> {
        let finished = run_tool(rustc, self.token)?;
        if finished.exit == Exit::Code(0) {
            return Ok(());
        }
        let version = self.toolchain.version.lines().next().unwrap_or_default().to_owned();
        Err(Error::Runtime { version, output: finished.output })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use RuntimePart::{Counters, Distance, Mutation, Propagation};

    fn listed(part: RuntimePart, uses_facade: bool) -> Vec<(&'static str, Vec<RuntimePart>)> {
        let needs = RuntimeNeeds { parts: [part].into(), ..RuntimeNeeds::default() };
        crates(&needs, uses_facade).into_iter().map(|one| (one.name, Vec::from_iter(one.parts))).collect()
    }

    #[test]
    fn a_part_brings_its_base_into_its_own_crate() {
        let both = vec![Counters, Distance];
        assert_eq!(listed(Distance, false), [("gbt_model", both.clone()), ("__gbt", both)]);
        let both = vec![Mutation, Propagation];
        assert_eq!(listed(Propagation, false), [("gbt_model", both.clone()), ("__gbt_propagation", both)]);
    }

    #[test]
    fn the_facade_gets_counters_beside_any_other_runtime() {
        let expected = [
            ("gbt_model", vec![Counters, Mutation]),
            ("__gbt", vec![Counters]),
            ("__gbt_mutation", vec![Mutation]),
        ];
        assert_eq!(listed(Mutation, true), expected);
    }
}
