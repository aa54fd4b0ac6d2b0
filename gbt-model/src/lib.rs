//! Shared data of gbt: item ids, the site map and the trace layout.
