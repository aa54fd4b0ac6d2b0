//! A lost message: a logger writes what is waiting when it is told to stop, though a client may still be sending.
//!
//! The client is always quicker than the pause before the stop, so `cargo test` passes.
//! `cargo gbt messages --explore` delays the client. With `--features fixed` the stop waits for it.

use gbt::sync::mpsc;
use gbt::thread;
use std::time::Duration;

enum Command {
    Write(&'static str),
    Stop,
}

/// Logs `lines` from a client's thread, and returns what was written.
pub fn log(lines: &'static [&'static str]) -> Vec<&'static str> {
    let (commands, inbox) = mpsc::channel();
    let logger = thread::spawn(move || {
        let mut written = Vec::new();
        while let Ok(Command::Write(line)) = inbox.recv() {
            written.push(line);
        }
        written
    });
    let connection = commands.clone();
    let client = thread::spawn(move || {
        for line in lines {
            let _ = connection.send(Command::Write(line));
        }
    });
    if cfg!(feature = "fixed") {
        client.join().unwrap();
    } else {
        thread::sleep(Duration::from_millis(200));
    }
    commands.send(Command::Stop).unwrap();
    logger.join().unwrap()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_line_is_written() {
        assert_eq!(super::log(&["starting", "done"]), ["starting", "done"]);
    }
}
