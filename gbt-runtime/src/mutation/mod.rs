//! What mutant switches call, inside the tested process.
//!
//! It never allocates, because the allocator may be the code under test.
//!
//! Each switch function returns the arm to take: 0 for the original. A process is in one of three modes, which
//! its environment sets: one mutant is on; or all are off; or all are off, and it logs what each would do.

#![allow(improper_ctypes_definitions, reason = "the ABI only tells the caller that nothing unwinds")]

mod alternatives;
mod entries;
mod observe;
mod value;

pub use alternatives::{is_dropped, matched};
pub use gbt_model::switches::OFF;

use crate::platform::{Host, Platform, before_main};
use crate::primitive::Operand;
use gbt_model::switches::{
    COMPARED, EARLY_LOG_MARK, EFFECTS, HOME_VAR, MUTANT_VAR, OBSERVING, OPAQUE, OUT_OF_STEPS, REACHED,
    SPENT_MARK, STEPS_VAR,
};
use std::cell::Cell;
use std::sync::Once;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// The environment has not been read yet.
const UNREAD: u64 = 0;

/// That, [`OBSERVING`], [`OFF`], or the site and arm of the mutant that is on.
static MODE: AtomicU64 = AtomicU64::new(UNREAD);
/// The home of that mutant, or 0 if any function may be.
static HOME: AtomicU64 = AtomicU64::new(0);
static STEPS: AtomicU64 = AtomicU64::new(0);
/// The count of steps at which there is something to do.
static MILESTONE: AtomicU64 = AtomicU64::new(0);
/// The budget of steps, if a harness has set one.
static TRIAL_STEPS: AtomicU64 = AtomicU64::new(u64::MAX);
/// How often code ran that may have effects.
static CALLS: AtomicU64 = AtomicU64::new(0);

before_main!(start, EARLY_LOG_MARK);

/// Takes the orders and opens the log while the program has neither dropped its variables nor used up its descriptors.
extern "C" fn start() {
    mode();
}

/// Marks an entry to the function that has this `mark`.
#[inline(never)]
pub extern "C" fn enter(mark: u64) {
    if !entries::is_marked(mark as u16) && mode() != UNREAD {
        entries::add(mark as u16);
    }
    step();
}

/// As [`enter`], and says whether a switch of the function with this `home` can do anything. To skip the others makes hot code
/// several times faster.
#[inline(never)]
pub extern "C" fn enter_home(mark: u64, home: u64) -> bool {
    enter(mark);
    let wanted = HOME.load(Relaxed);
    wanted == 0 || wanted == home
}

/// Marks a turn of a loop.
#[inline(never)]
pub extern "C" fn step() {
    CALLS.store(CALLS.load(Relaxed) + 1, Relaxed);
    spend();
}

/// Counts a step or a switch, and ends the process when the budget is spent.
#[inline(always)]
fn spend() {
    // A lost update between threads only delays the end, and a locked increment would cost far more.
    let steps = STEPS.load(Relaxed) + 1;
    STEPS.store(steps, Relaxed);
    if steps >= MILESTONE.load(Relaxed) {
        milestone(steps);
    }
}

#[cold]
fn milestone(steps: u64) {
    if steps >= TRIAL_STEPS.load(Relaxed) {
        Host::exit(OUT_OF_STEPS);
    }
    if mode() == OBSERVING {
        MILESTONE.store(steps + steps / 2 + 16, Relaxed);
        observe::steps(steps);
        return;
    }
    // The portable way to read a variable allocates, and so may take steps of its own.
    MILESTONE.store(u64::MAX, Relaxed);
    let budget = ordered_number(STEPS_VAR).unwrap_or(u64::MAX);
    if steps >= budget {
        entries::post(SPENT_MARK);
        Host::exit(OUT_OF_STEPS);
    }
    MILESTONE.store(budget, Relaxed);
}

#[inline(always)]
fn mode() -> u64 {
    match MODE.load(Relaxed) {
        UNREAD => read_mode(),
        mode => mode,
    }
}

#[cold]
fn read_mode() -> u64 {
    static READ: Once = Once::new();
    // Other threads wait, but a switch in the allocator, which some platforms need for reading an order, must not.
    thread_local!(static READING: Cell<bool> = const { Cell::new(false) });
    if !READING.replace(true) {
        let unmutated = || if observe::open_log() { OBSERVING } else { OFF };
        READ.call_once(|| {
            entries::open_board();
            HOME.store(ordered_number(HOME_VAR).unwrap_or(0), Relaxed);
            MODE.store(ordered_number(MUTANT_VAR).unwrap_or_else(unmutated), Relaxed);
        });
    }
    MODE.load(Relaxed)
}

fn ordered_number(name: &str) -> Option<u64> {
    Host::order(name, |value| value.parse().ok())
}

/// The arm to take at `site`, or `None` while observing.
#[inline(always)]
fn arm(site: u64) -> Option<u8> {
    spend();
    match mode() {
        OBSERVING => None,
        mode if mode >> 8 == site => Some(mode as u8),
        _ => Some(0),
    }
}

/// A switch whose arms cannot be compared without running them.
#[inline(never)]
pub extern "C" fn pick(site: u64) -> u8 {
    arm(site).unwrap_or_else(|| observe::site(site, REACHED | OPAQUE))
}

/// A switch whose arms all differ from the original.
#[inline(never)]
pub extern "C" fn constant(site: u64) -> u8 {
    arm(site).unwrap_or_else(|| observe::site(site, COMPARED | u64::from(u32::MAX)))
}

/// A switch with one mutant: whether it is on.
#[inline(never)]
pub extern "C" fn on(site: u64) -> bool {
    pick(site) != 0
}

/// A switch between `&&` and `||`: `left`, negated if the mutant is on.
#[inline(never)]
pub extern "C" fn lazy(site: u64, left: bool) -> bool {
    left != on(site)
}

/// False, where the compiler's lints cannot see it.
#[inline(never)]
pub extern "C" fn never() -> bool {
    false
}

/// What [`chosen`] gives while observing. No site has so many arms.
const UNCHOSEN: u8 = u8::MAX;

/// As [`arm`], for the generic switches. Those are compiled with the user's code, mostly unoptimised, so they do nothing else
/// until the operands are wanted.
#[inline(never)]
extern "C" fn chosen(site: u64) -> u8 {
    arm(site).unwrap_or(UNCHOSEN)
}

/// A switch between arithmetic operators. `operators` has a byte for each arm, from the lowest up.
#[inline(never)]
pub extern "C" fn arithmetic<L: ?Sized, R: ?Sized>(site: u64, operators: u64, left: &L, right: &R) -> u8 {
    match chosen(site) {
        UNCHOSEN => observe_arithmetic(site, operators, Operand::of(left), Operand::of(right)),
        arm => arm,
    }
}

#[inline(never)]
fn observe_arithmetic(site: u64, operators: u64, left: Operand<'_>, right: Operand<'_>) -> u8 {
    // Once every arm is known to differ there is nothing to learn, and hot loops get there at once.
    if observe::knows(site, value::arms(operators, |_| true)) {
        return observe::site(site, REACHED | OPAQUE);
    }
    note_differences(site, value::arithmetic(operators, left, right))
}

/// A switch between comparisons. `operators` has a byte for each arm, with a bit for each ordering that it
/// accepts: less, equal, greater, unordered.
#[inline(never)]
pub extern "C" fn comparison<L: ?Sized, R: ?Sized>(site: u64, operators: u64, left: &L, right: &R) -> u8 {
    match chosen(site) {
        UNCHOSEN => {
            note_differences(site, value::comparison(operators, Operand::of(left), Operand::of(right)))
        }
        arm => arm,
    }
}

/// A switch between `-operand` and `operand`.
#[inline(never)]
pub extern "C" fn negation<T>(site: u64, operand: &T) -> u8 {
    match chosen(site) {
        UNCHOSEN => note_differences(site, value::negation(Operand::of(operand))),
        arm => arm,
    }
}

/// Notes the `arms` whose value differs from the original's, as bits, or with `None` that this cannot be known.
#[inline(never)]
fn note_differences(site: u64, arms: Option<u64>) -> u8 {
    if arms.is_none() {
        // An overloaded operator is about to run, which a condition around it must know.
        CALLS.store(CALLS.load(Relaxed) + 1, Relaxed);
    }
    observe::site(site, REACHED | arms.map_or(OPAQUE, |arms| COMPARED | arms))
}

/// Starts a condition. 1 forces it true and 2 false; anything else is a ticket for [`evaluated`].
#[inline(never)]
pub extern "C" fn condition(site: u64) -> u64 {
    arm(site).map(u64::from).unwrap_or_else(|| {
        observe::site(site, REACHED);
        ticket()
    })
}

/// Ends a condition that was not forced. It is `pure` if its text can neither panic nor change anything.
#[inline(never)]
pub extern "C" fn evaluated(site: u64, ticket_before: u64, pure: bool, value: bool) -> bool {
    if ticket_before != 0 {
        let effects = if pure && ticket() == ticket_before { 0 } else { EFFECTS };
        observe::site(site, COMPARED | effects | if value { 1 << 2 } else { 1 << 1 });
    }
    value
}

/// A number above 2 that changes whenever a function of the workspace or an overloaded operator runs.
fn ticket() -> u64 {
    3 + CALLS.load(Relaxed)
}

/// Turns on the mutant with this switch, or none for [`OFF`]. Returns the value that restores the last mode.
pub fn switch_to(switch: u64) -> u64 {
    let previous = mode();
    MODE.store(switch, Relaxed);
    previous
}

/// Starts one of a harness's runs, with this `switch` and `home`. The process ends if the run takes all its `steps`.
pub fn begin_trial(switch: u64, home: u64, steps: u64) {
    switch_to(switch);
    HOME.store(home, Relaxed);
    STEPS.store(0, Relaxed);
    TRIAL_STEPS.store(steps, Relaxed);
    MILESTONE.store(steps, Relaxed);
}

/// Ends that run. Gives `found` each site that it observed, with its flags, and returns the steps that it took.
pub fn end_trial(found: &mut dyn FnMut(u64, u64)) -> u64 {
    switch_to(OFF);
    MILESTONE.store(u64::MAX, Relaxed);
    observe::forget(found);
    STEPS.load(Relaxed)
}
