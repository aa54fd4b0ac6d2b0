//! End-to-end tests of `cargo gbt`, one module for each topic.

mod affected;
mod annotated;
mod constructs;
mod editions;
mod formats;
mod frame;
#[cfg(unix)]
mod generate;
mod hazards;
mod html;
mod messages;
mod mutate;
mod plain_runs;
mod propagation;
mod properties;
mod recording;
mod report;
mod stacked;
mod store;
mod support;
mod unseen;
mod values;
mod warnings;
mod workspaces;
