//! Turns gbt's traces into coverage, property coverage and squeeziness.
