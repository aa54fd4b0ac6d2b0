//! A process whose standard input is a socket.

use super::{Conversation, TestRun};
use crate::process::{Capture, Exit, Limits, ProcessGroup, TempFolder};
use crate::{CancelToken, Error, Result, sys};
use gbt_model::Outcome;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::Command;
use std::time::Instant;

/// This process's side of one.
#[derive(Debug)]
pub struct Connection {
    // The process goes first when this is dropped, so that it is not writing while its folder is removed.
    group: ProcessGroup,
    pub socket: sys::Socket,
    /// The file that it prints to, if any. They share a position in it.
    pub output: Option<File>,
    pub temp: Option<TempFolder>,
    start: Instant,
}

impl Connection {
    /// Starts `command`, which has been told to print to `output`. The limit on time is that of each read or write.
    pub fn open(
        token: &CancelToken,
        mut command: Command,
        limits: Limits,
        output: Option<File>,
    ) -> Result<Self> {
        let (socket, theirs) = sys::socket_pair(limits.time).map_err(|error| match error.kind() {
            io::ErrorKind::Unsupported => Error::invalid("this command runs only on Unix systems"),
            _ => Error::invalid(format!("cannot connect to {}: {error}", command.get_program().display())),
        })?;
        let start = Instant::now();
        let group = ProcessGroup::spawn_until(token, command.stdin(theirs), limits.memory)?;
        Ok(Self { group, socket, output, temp: None, start })
    }

    /// The id of its process.
    #[cfg(unix)]
    pub fn process(&self) -> u32 {
        self.group.child.id()
    }
}

impl Conversation for Connection {
    fn end(mut self: Box<Self>) -> Result<TestRun> {
        // A process that has closed the socket and lives on must not be waited for; one that has died keeps its status.
        _ = self.group.child.kill();
        let exit = self.group.wait("a process")?;
        let (mut capture, mut buffer) = (Capture::bounded(), [0; 1 << 16]);
        if let Some(file) = &mut self.output
            && file.rewind().is_ok()
        {
            while let Ok(count @ 1..) = file.read(&mut buffer) {
                capture.push(&buffer[..count]);
            }
        }
        let outcome = if exit == Exit::Code(0) { Outcome::Passed } else { Outcome::Failed };
        Ok(TestRun {
            output: capture.into_text(),
            duration: self.start.elapsed(),
            ..TestRun::of(outcome, exit)
        })
    }
}

impl Read for Connection {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.socket.read(buffer)
    }
}

impl Write for Connection {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.socket.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.socket.flush()
    }
}
