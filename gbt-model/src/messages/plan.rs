//! The order that one run of a test is asked to take.

use super::{Effect, Op, Place};
use crate::prelude::*;
use core::fmt;
use core::time::Duration;

wire! {
    /// What the scheduler does in one run. With no steps it takes its default order.
    #[derive(Clone, Debug, Default, PartialEq, Eq)]
    pub struct SchedulePlan {
        /// The events that must happen, in this order.
        pub steps: Vec<Step>,
        /// The part of the run that the steps speak of.
        pub window: Option<Window>,
        /// The messages to replace.
        pub overrides: Vec<Override>,
        /// Whether the run goes on in the default order when a step cannot happen. Otherwise it stops.
        pub lenient: bool,
        /// A thread that is held after its last step, and after the plan's last step runs only when no other can.
        pub hold: Option<String>,
        /// Whether to stop at each event and ask the user.
        pub stepping: bool,
        /// How long nothing may happen before the run counts as stalled.
        pub patience: Duration,
        /// How much time may be skipped, in many small waits, before the run counts as endless.
        pub horizon: Duration,
        /// The longest timeout that the scheduler lets run out while a thread is ready.
        pub max_wait: Duration,
        /// The same for a sleep.
        pub max_sleep: Duration,
        /// Whether waits take their real time.
        pub real_time: bool,
        /// What overtakes a thread that is held or demoted.
        pub haste: Haste,
        /// It chooses the branches of selections, and any priorities.
        pub seed: u64,
        /// How the next thread is chosen.
        pub choosing: Choosing,
    }

    /// A way to choose among the threads that are ready.
    #[derive(Clone, Debug, Default, PartialEq, Eq)]
    pub enum Choosing {
        /// The default order.
        #[default]
        InTurn,
        /// Each thread has a random priority, and falls below all others when it comes to any of these steps. This is PCT.
        ByThread(Vec<Step>),
        /// Each operation has one, which is drawn again when another thread uses its object: partial-order sampling.
        ByOperation,
    }

    /// What goes before a thread that is delayed. Each takes in the one before.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
    pub enum Haste {
        /// The threads that are ready.
        Ready,
        /// Those that sleep.
        #[default]
        Sleeps,
        /// Those that wait with a timeout.
        Timeouts,
    }

    /// One event that must happen. What it leaves out may be anything.
    #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
    #[expect(missing_docs, reason = "the fields with no comment speak for themselves")]
    pub struct Step {
        /// The name of the thread.
        pub thread: String,
        pub op: Op,
        pub at: Option<Place>,
        pub effect: Option<Effect>,
        /// The thread whose message it gets.
        pub from: Option<String>,
        /// Which of a selection's channel operations it takes, from 1.
        pub case: Option<u32>,
        /// Which of the thread's operations of this kind at this site it is, from 1.
        pub nth: Option<u32>,
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} does {}", self.thread, self.op)?;
        self.at.iter().try_for_each(|at| write!(f, " at {at}"))?;
        self.nth.iter().filter(|nth| **nth > 1).try_for_each(|nth| write!(f, ", time {nth}"))?;
        self.case.iter().try_for_each(|case| write!(f, ", case {case}"))?;
        self.from.iter().try_for_each(|from| write!(f, ", from {from}"))?;
        self.effect.iter().try_for_each(|effect| write!(f, ", outcome {effect}"))
    }
}

wire! {
    /// Some threads, between two events.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Window {
        /// The names of the threads.
        pub threads: Vec<String>,
        /// Its first event; without one, it is open from the start.
        pub from: Option<Marker>,
        /// Its last event; without one, it stays open.
        pub to: Option<Marker>,
    }

    /// An edge of a [`Window`].
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Marker {
        /// The event.
        pub step: Step,
        /// Which time that it happens, from 1.
        pub nth: u32,
    }

    /// A value in place of the messages that are sent or received at a site.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Override {
        /// The site.
        pub at: Place,
        /// The value, as the message's type parses it.
        pub value: String,
        /// Only on this thread.
        pub thread: Option<String>,
        /// Only this message, from 1.
        pub nth: Option<u32>,
    }
}
