//! End-to-end tests of `cargo gbt`, one module for each topic.

mod affected;
#[cfg(all(target_os = "linux", not(gbt_portable)))]
mod all_code;
mod annotated;
#[cfg(unix)]
mod as_cargo;
#[cfg(all(target_os = "linux", not(gbt_portable)))]
mod confinement;
mod constructs;
mod counted;
mod editions;
mod exchange;
mod formats;
mod frame;
#[cfg(unix)]
mod generate;
#[cfg(all(target_os = "linux", not(gbt_portable)))]
mod guest;
#[cfg(unix)]
mod harden;
mod hazards;
mod html;
mod messages;
mod mutate;
mod noise;
mod plain_runs;
mod propagation;
mod properties;
mod recording;
mod report;
mod reuse;
mod review;
#[cfg(all(target_os = "linux", not(gbt_portable)))]
mod silence;
mod stacked;
mod stale;
mod store;
mod support;
mod switching;
mod tasks;
mod turns;
mod unseen;
mod values;
mod warnings;
#[cfg(unix)]
mod watch;
mod workspaces;
