//! The attribute adds no warning: `fixtures/lints` holds what a careless probe makes rustc complain of.

use crate::annotated::{Annotated, named};
use crate::support::{Project, gbt_dependency};

#[test]
fn the_attribute_adds_no_warning() {
    let project = Annotated(Project::fixture("lints"));
    project.0.append("Cargo.toml", &gbt_dependency());
    // The fixture denies warnings, and has the attribute only in its tests.
    project.cargo("check --lib").success();
    project.cargo("test --lib").success();
    assert_eq!(named(&project.report(""), "functions", "::tried")["totals"]["branch"]["total"], 4);
}
