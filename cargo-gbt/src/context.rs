//! What every command starts from.

use crate::arguments::GlobalArgs;
use crate::error::Result;
use crate::settings::Settings;
use crate::ui::Ui;
use camino::Utf8Path;
use gbt_runner::{
    Build, BuildRequest, Events, Exclusions, IoContext, Mode, Package, Selection, Store, Workspace,
};

/// The workspace, its settings and store, and the terminal.
pub struct Context {
    pub workspace: Workspace,
    pub settings: Settings,
    /// The files that the settings of the workspace and of each member leave out.
    pub exclusions: Exclusions,
    pub store: Store,
    /// Progress and warnings. It is the [`gbt_runner::Events`] to pass on.
    pub ui: Ui,
}

impl Context {
    /// Finds the workspace and checks its settings.
    pub fn new(global: &GlobalArgs) -> Result<Self> {
        let workspace = Workspace::locate(global.manifest_path.as_deref(), global.target_dir.as_deref())?;
        Self::of(workspace, global)
    }

    /// As [`Context::new`] but quicker, for a command that needs neither the members nor the settings.
    pub fn for_lookup(global: &GlobalArgs) -> Result<Self> {
        let is_moved = global.manifest_path.is_some() || global.target_dir.is_some();
        match Workspace::presumed().filter(|it| !is_moved && it.store().is_ok_and(|it| it.folder().is_dir()))
        {
            Some(workspace) => Self::of(workspace, global),
            None => Self::new(global),
        }
    }

    fn of(workspace: Workspace, global: &GlobalArgs) -> Result<Self> {
        let (mut settings, exclusions) = Settings::of(&workspace)?;
        for path in &global.allow_write {
            settings.allow_write.push(path.canonicalize_utf8().context("allow writes to", path)?);
        }
        Ok(Self { store: workspace.store()?, ui: Ui::new(global.quiet), workspace, settings, exclusions })
    }

    /// Warns if `file`, just written into a package's `tests` folder, is no target of Cargo's.
    pub fn check_test_target(&self, file: &Utf8Path) {
        let Ok(file) = file.canonicalize_utf8() else { return };
        let is =
            |path: &Utf8Path, wanted: Option<&Utf8Path>| path.canonicalize_utf8().ok().as_deref() == wanted;
        let holds = |package: &&Package| is(&package.folder().join("tests"), file.parent());
        if let Some(Package { manifest, .. }) = self.workspace.packages.iter().find(holds)
            && let Ok(now) = Workspace::locate(Some(manifest), None)
            && !now.targets().any(|target| is(&target.root_file, Some(&file)))
        {
            self.ui.warn(&format!(
                "Cargo will not run these tests, as {} turns `autotests` off; add to it:\n[[test]]\nname = {:?}",
                self.workspace.relative(manifest),
                file.file_stem().unwrap_or_default()
            ));
        }
    }

    /// The request to build `selection`.
    pub fn request<'a>(&'a self, selection: &'a Selection) -> BuildRequest<'a> {
        let (workspace, exclusions) = (&self.workspace, &self.exclusions);
        BuildRequest {
            workspace,
            selection,
            exclusions,
            writable: &self.settings.allow_write,
            color: crate::ui::stderr_has_color(),
        }
    }

    /// Builds `selection` in `mode`, which must be one of [`MODES`](crate::MODES).
    pub fn build<M: Mode>(&self, selection: &Selection, mode: &M) -> Result<Build<M::Output>> {
        Ok(gbt_runner::build(&self.request(selection), mode, &self.ui)?)
    }
}
