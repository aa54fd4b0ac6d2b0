//! What every command starts from.

use crate::arguments::GlobalArgs;
use crate::error::Result;
use crate::settings::Settings;
use crate::ui::Ui;
use gbt_runner::{Build, BuildRequest, Exclusions, Mode, Selection, Store, Workspace};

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
        let (settings, exclusions) = Settings::of(&workspace)?;
        Ok(Self { store: workspace.store()?, ui: Ui::new(global.quiet), workspace, settings, exclusions })
    }

    /// The request to build `selection`.
    pub fn request<'a>(&'a self, selection: &'a Selection) -> BuildRequest<'a> {
        let (workspace, exclusions) = (&self.workspace, &self.exclusions);
        BuildRequest { workspace, selection, exclusions, color: crate::ui::stderr_has_color() }
    }

    /// Builds `selection` in `mode`, which must be one of [`MODES`](crate::MODES).
    pub fn build<M: Mode>(&self, selection: &Selection, mode: &M) -> Result<Build<M::Output>> {
        Ok(gbt_runner::build(&self.request(selection), mode, &self.ui)?)
    }
}
