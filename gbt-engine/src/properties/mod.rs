//! `properties`: which missing states are feasible, and an input for each.

pub mod covered;
pub mod stored;
