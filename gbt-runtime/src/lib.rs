//! The part of gbt that records inside the tested process.
