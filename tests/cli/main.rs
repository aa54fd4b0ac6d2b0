//! End-to-end tests of `cargo gbt`, one module for each topic.

mod affected;
mod frame;
#[cfg(unix)]
mod generate;
mod html;
mod report;
mod store;
mod support;
mod workspaces;
