//! The user's compiler and the programs around it.

use super::config::CargoConfig;
use crate::{Error, IoContext, Result, Selection};
use serde::{Deserialize, Serialize};
use std::process::Command;

/// The programs that Cargo would use without gbt.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Toolchain {
    pub rustc: String,
    pub rustdoc: String,
    /// What `rustc -vV` prints.
    pub version: String,
    pub host: String,
    /// The platform to compile for, if one was named.
    pub platform: Option<String>,
    /// The user's own `RUSTC_WORKSPACE_WRAPPER`, which gbt's takes the place of and calls.
    pub workspace_wrapper: Option<String>,
    /// What starts test executables, with its first arguments; empty to start them directly.
    pub runner: Vec<String>,
    /// Whether the user's files write the runner as a list, as gbt's own must then be written.
    pub runner_is_list: bool,
}

impl Toolchain {
    pub fn detect(selection: &Selection) -> Result<Self> {
        let config = CargoConfig::load()?;
        let rustc = config.rustc();
        let output = Command::new(&rustc).arg("-vV").output().context("run", &rustc)?;
        let version = String::from_utf8_lossy(&output.stdout).into_owned();
        let Some(host) = version.lines().find_map(|line| line.strip_prefix("host: ")).map(str::to_owned)
        else {
            return Err(Error::Cargo(format!(
                "`{rustc} -vV` failed\n{}",
                String::from_utf8_lossy(&output.stderr)
            )));
        };
        let platform = selection.platform.clone().or_else(|| config.platform());
        let platform = platform.map(|named| if named == "host-tuple" { host.clone() } else { named });
        Ok(Self {
            rustdoc: config.rustdoc(),
            workspace_wrapper: config.workspace_wrapper(),
            runner: config.runner(platform.as_ref().unwrap_or(&host))?,
            runner_is_list: config.runner_is_list(platform.as_ref().unwrap_or(&host)),
            rustc,
            version,
            host,
            platform,
        })
    }

    /// The platform that tests run on.
    pub fn test_platform(&self) -> &str {
        self.platform.as_ref().unwrap_or(&self.host)
    }
}
