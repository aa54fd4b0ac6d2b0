//! End-to-end tests of `cargo gbt`, one module for each topic.

mod frame;
mod store;
mod support;
mod workspaces;
