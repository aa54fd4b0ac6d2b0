//! The analyses, on site maps and recordings that are written out here.

mod basis;
mod diff;
mod gates;
mod mcdc;
mod properties;
mod reduce;
mod selection;
mod support;
