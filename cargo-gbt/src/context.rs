//! What every command starts from.

use crate::arguments::GlobalArgs;
use crate::ui::{self, Ui};
use gbt_engine::{CargoStyle, Engine, EngineOptions, Events, Result};
use std::sync::Arc;

/// The engine, and the terminal that shows its events.
pub struct Context {
    pub engine: Engine,
    pub ui: Arc<Ui>,
}

impl Context {
    /// Makes the engine with `open`, for the workspace that the flags name.
    pub fn new(global: &GlobalArgs, open: fn(&EngineOptions, Events) -> Result<Engine>) -> Result<Self> {
        let options = Self::options(global);
        let ui = Arc::new(Ui::new(global.quiet));
        let shown = ui.clone();
        Ok(Self { engine: open(&options, Events::new(move |event| shown.show(event)))?, ui })
    }

    /// What the flags say of the workspace.
    pub fn options(global: &GlobalArgs) -> EngineOptions {
        EngineOptions {
            manifest_path: global.manifest_path.clone(),
            target_dir: global.target_dir.clone(),
            allow_write: global.allow_write.clone(),
            shows_noise: global.show_noise,
            style: if ui::stderr_has_color() { CargoStyle::Colored } else { CargoStyle::Plain },
        }
    }
}
