//! The receivers that get the time as their message.

use crate::sync::lock;
use std::sync::Mutex;
use std::time::{Duration, Instant};

pub(super) struct Timer {
    /// When the next message comes, if one does.
    due: Mutex<Option<Instant>>,
    period: Option<Duration>,
}

impl Timer {
    pub fn new(due: Instant, period: Option<Duration>) -> Self {
        Self { due: Mutex::new(Some(due)), period }
    }

    pub fn due(&self) -> Option<Instant> {
        *lock(&self.due)
    }

    pub fn is_due(&self) -> bool {
        self.due().is_some_and(|due| due <= Instant::now())
    }

    /// Takes the message, if its time has come.
    pub fn take(&self) -> Option<Instant> {
        let (mut due, now) = (lock(&self.due), Instant::now());
        let message = due.filter(|due| *due <= now)?;
        *due = self.period.and_then(|period| now.checked_add(period));
        Some(message)
    }
}
