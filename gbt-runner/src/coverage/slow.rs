//! Naming the tests that take long, since a run that hangs would otherwise not say where.

use crate::Events;
use parking_lot::Mutex;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

/// How long a test runs before it is named, as under `cargo test`.
const SLOW: Duration = Duration::from_secs(60);

/// The tests that are running and have not been named, each with its start.
#[derive(Default)]
pub struct Running<'a>(Mutex<Vec<(&'a str, Instant)>>);

impl<'a> Running<'a> {
    /// Does `work`, and meanwhile warns once of each slow test.
    pub fn watch<T>(events: &dyn Events, work: impl FnOnce(&Self) -> T) -> T {
        let (running, (alive, ended)) = (&Self::default(), channel::<()>());
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
                    for (name, _) in running.0.lock().extract_if(.., |(_, start)| start.elapsed() > SLOW) {
                        let seconds = SLOW.as_secs();
                        events.warn(&format!(
                            "{name} has been running for over {seconds} seconds; the setting `test-timeout` sets a limit"
                        ));
                    }
                }
            });
            let _alive = alive;
            work(running)
        })
    }

    /// Counts the test `name` as running during `run`.
    pub fn during<T>(&self, name: &'a str, run: impl FnOnce() -> T) -> T {
        let entry = (name, Instant::now());
        self.0.lock().push(entry);
        let result = run();
        self.0.lock().retain(|it| *it != entry);
        result
    }
}
