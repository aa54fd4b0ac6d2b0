//! What every operation starts from.

use crate::disk::OnDisk;
use crate::event::Events;
use crate::rewriting::{self, Build};
use crate::settings::Settings;
use camino::{Utf8Path, Utf8PathBuf};
use gbt_analysis::basis::{Basis, Lapse, holds};
use gbt_analysis::caveat::{Caveat, ResultKind};
use gbt_passes::Recipe;
use gbt_runner::{
    BuildRequest, CancelToken, CargoStyle, Exclusions, IoContext, Package, Result, Selection, Workspace,
};
use gbt_store::{Store, Stored};
use serde::de::DeserializeOwned;
use std::collections::BTreeSet;

/// A workspace with its settings and store, and a way to tell of progress.
#[expect(missing_docs, reason = "the names say the rest")]
pub struct Engine {
    pub workspace: Workspace,
    pub settings: Settings,
    /// The files that the settings of the workspace and of each member leave out.
    pub exclusions: Exclusions,
    pub store: Store,
    pub events: Events,
    /// Calls off the operation in hand. A cancelled token stays so: give the next operation a new one.
    pub token: CancelToken,
    /// The form of Cargo's messages.
    pub style: CargoStyle,
}

/// How to find and treat a workspace.
#[derive(Clone, Debug, Default)]
pub struct EngineOptions {
    /// The manifest, if it is not that of the current folder.
    pub manifest_path: Option<Utf8PathBuf>,
    /// Cargo's target directory, if it is not the usual one.
    pub target_dir: Option<Utf8PathBuf>,
    /// Where mutants and made-up calls may write, besides what the settings allow.
    pub allow_write: Vec<Utf8PathBuf>,
    /// Whether all noise rules are off, whatever the settings say.
    pub shows_noise: bool,
    /// The form of Cargo's messages.
    pub style: CargoStyle,
}

impl Engine {
    /// Finds the workspace and checks its settings.
    pub fn open(options: &EngineOptions, events: Events) -> Result<Self> {
        let workspace = Workspace::locate(options.manifest_path.as_deref(), options.target_dir.as_deref())?;
        Self::of(workspace, options, events)
    }

    /// As [`Engine::open`] but quicker, for an operation that needs neither the members nor the settings.
    pub fn open_for_lookup(options: &EngineOptions, events: Events) -> Result<Self> {
        let is_moved = options.manifest_path.is_some() || options.target_dir.is_some();
        let has_store = |workspace: &Workspace| workspace.store().is_ok_and(|store| store.folder().is_dir());
        match Workspace::presumed().filter(|workspace| !is_moved && has_store(workspace)) {
            Some(workspace) => Self::of(workspace, options, events),
            None => Self::open(options, events),
        }
    }

    fn of(workspace: Workspace, options: &EngineOptions, events: Events) -> Result<Self> {
        let (mut settings, exclusions) = Settings::of(&workspace)?;
        for path in &options.allow_write {
            settings.allow_write.push(path.canonicalize_utf8().context("allow writes to", path)?);
        }
        if options.shows_noise {
            settings.noise = gbt_model::noise::NoiseRule::ALL.map(|rule| (rule, false)).into();
        }
        let (store, token) = (workspace.store()?, CancelToken::default());
        Ok(Self { workspace, settings, exclusions, store, events, token, style: options.style })
    }

    /// Builds `selection`, with the members rewritten by `recipe`.
    pub(crate) fn build(&self, selection: &Selection, recipe: &Recipe) -> Result<Build> {
        self.build_for(&self.request(selection), recipe, &self.events)
    }

    /// The usual request for a build of `selection`.
    pub(crate) fn request<'a>(&'a self, selection: &'a Selection) -> BuildRequest<'a> {
        static NONE: BTreeSet<String> = BTreeSet::new();
        let (Self { workspace, exclusions, token, .. }, writable) = (self, &self.settings.allow_write);
        BuildRequest {
            workspace,
            selection,
            exclusions,
            writable,
            spared: &NONE,
            afresh: false,
            cfg_coverage: self.settings.cfg_coverage == Some(true),
            style: self.style,
            token,
        }
    }

    /// Builds what `request` says, where `events` hear of it.
    pub(crate) fn build_for(
        &self,
        request: &BuildRequest<'_>,
        recipe: &Recipe,
        events: &Events,
    ) -> Result<Build> {
        gbt_runner::build(request, rewriting::instrumentation(recipe, &self.workspace)?, events)
    }

    /// Removes all results.
    pub fn clean(&self) -> Result<()> {
        let left = self.store.clean(|| self.events.waiting_for_store())?;
        left.iter().for_each(|path| self.events.warn(&format!("{path} is not gbt's, and was left")));
        Ok(())
    }

    /// Removes the instrumented builds.
    pub fn remove_builds(&self) -> Result<()> {
        gbt_runner::remove_builds(&self.workspace, &self.events)
    }

    /// The stored value of a `kind`, unless there is none that can be read.
    pub(crate) fn stored<T: DeserializeOwned>(&self, kind: &Stored<T>) -> Option<T> {
        self.events.or_warn(self.store.read(kind))?
    }

    /// As [`Engine::stored`], for a report: one that cannot be read is a caveat `about` its results.
    pub(crate) fn stored_unless<T: DeserializeOwned>(
        &self,
        kind: &Stored<T>,
        about: ResultKind,
        caveats: &mut Vec<Caveat>,
    ) -> Option<T> {
        self.store
            .read(kind)
            .inspect_err(|error| caveats.push(Caveat::Unreadable(about, error.to_string())))
            .ok()?
    }

    /// The name that results give the file at the absolute `path`: that without links, unless one leads out of the
    /// workspace, as it does where a whole crate lies behind one.
    pub(crate) fn name_of(&self, path: &Utf8Path) -> String {
        let root = &self.workspace.root;
        let path =
            path.strip_prefix(gbt_store::files::real(root)).map_or(path.to_owned(), |rest| root.join(rest));
        let real = gbt_syntax::FileNames::new(root.as_ref(), root.as_ref()).of(path.as_ref());
        if real.starts_with("../") && path.starts_with(root) { self.workspace.relative(&path) } else { real }
    }

    /// Keeps other commands from changing the store. Hold it from reading a value to writing it back.
    pub(crate) fn lock_store(&self) -> Result<std::fs::File> {
        Ok(self.store.lock(|| self.events.waiting_for_store())?)
    }

    /// Whether a result that was made from `basis` is true of the files as they are.
    pub(crate) fn holds(&self, basis: &Basis) -> Result<(), Lapse> {
        holds(basis, &self.disk())
    }

    pub(crate) fn disk(&self) -> OnDisk<'_> {
        OnDisk { root: &self.workspace.root, tracked: None }
    }

    /// What `file` holds now, or nothing if it cannot be read.
    pub fn text_of(&self, file: &str) -> String {
        std::fs::read_to_string(self.workspace.root.join(file)).unwrap_or_default()
    }

    /// Warns if `file`, just written into a package's `tests` folder, is no target of Cargo's.
    pub(crate) fn check_test_target(&self, file: &Utf8Path) {
        let Ok(file) = file.canonicalize_utf8() else { return };
        let is =
            |path: &Utf8Path, wanted: Option<&Utf8Path>| path.canonicalize_utf8().ok().as_deref() == wanted;
        let holds = |package: &&Package| is(&package.folder().join("tests"), file.parent());
        if let Some(Package { manifest, .. }) = self.workspace.packages.iter().find(holds)
            && let Ok(now) = Workspace::locate(Some(manifest), None)
            && !now.targets().any(|target| is(&target.root_file, Some(&file)))
        {
            self.events.warn(&format!(
                "Cargo will not run these tests, as {} turns `autotests` off; add to it:\n[[test]]\nname = {:?}",
                self.workspace.relative(manifest),
                file.file_stem().unwrap_or_default()
            ));
        }
    }
}
