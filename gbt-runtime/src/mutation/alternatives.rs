//! The switch that drops one alternative of an or-pattern.
//!
//! Before the real arm stand arms that are never taken, one for each alternative, whose guards say which of them match.
//! The real arm's guard then asks whether it would match without the dropped one. No code of the user's runs in between.

use super::{arm, observe};
use gbt_model::switches::{COMPARED, REACHED};
use std::cell::Cell;

/// What has matched since the last real arm.
#[derive(Clone, Copy)]
struct Matches {
    /// The or-pattern that has matched last.
    group: Option<u32>,
    /// The site of its alternative, if only one has matched.
    only: Option<u64>,
    /// Whether an earlier or-pattern has matched by the dropped alternative alone.
    is_dropped: bool,
}

const NONE: Matches = Matches { group: None, only: None, is_dropped: false };

// Without a destructor, this can be reached at any point of a thread's life.
thread_local!(static MATCHES: Cell<Matches> = const { Cell::new(NONE) });

impl Matches {
    fn rest_on_dropped(self) -> bool {
        let is_on = |site| arm(site).unwrap_or_else(|| observe::site(site, REACHED | COMPARED | 1 << 1)) != 0;
        self.only.is_some_and(is_on) || self.is_dropped
    }
}

/// Notes that the alternative at `site` matches, in the or-pattern with the number `group`. It is always false. An
/// alternative that has no switch has the site 0.
#[inline(never)]
pub extern "C" fn matched(site: u64, group: u32) -> bool {
    let (before, only) = (MATCHES.get(), Some(site).filter(|site| *site != 0));
    if only.is_some_and(|site| arm(site).is_none()) {
        observe::site(site, REACHED | COMPARED);
    }
    MATCHES.set(match before.group == Some(group) {
        // A guard runs once for each way in which its pattern matches.
        true => Matches { only: before.only.filter(|earlier| *earlier == site), ..before },
        false => Matches { group: Some(group), only, is_dropped: before.rest_on_dropped() },
    });
    false
}

/// Whether the pattern that has just matched would not without the alternative that is dropped.
#[inline(never)]
pub extern "C" fn is_dropped() -> bool {
    let is_dropped = MATCHES.get().rest_on_dropped();
    MATCHES.set(NONE);
    is_dropped
}
