//! End-to-end tests of `cargo gbt`, one module for each topic.

mod affected;
mod frame;
mod html;
mod report;
mod store;
mod support;
mod workspaces;
