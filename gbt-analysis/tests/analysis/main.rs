//! The analyses, on site maps and recordings that are written out here.

mod diff;
mod mcdc;
mod properties;
mod selection;
mod support;
