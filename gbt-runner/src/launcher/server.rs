//! This side of the fork servers. The runtime's `server` module describes the protocol.

use super::board::BoardFile;
use super::connection::Connection;
use super::{Confinement, Console, Launch, MOST_FORKED, Task, TestCase, command};
use crate::isolation::{Leave, Needs, Sandbox};
use crate::process::{Exit, Finished, Limits, TempFolder};
use crate::{CancelToken, IoContext, Result, sys};
use camino::Utf8PathBuf;
use gbt_model::mutation::observation::{GREETING, SERVE_VAR};
use parking_lot::Mutex;
use std::collections::HashSet;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

/// The most servers that wait for work. Each holds a process and two files.
const MOST_IDLE: usize = 128;
/// The most bytes of a request, as the runtime has it.
const MAX_REQUEST: usize = 1 << 20;
const MAX_OUTPUT: u64 = 1 << 20;
/// How often to look whether a child is deadlocked.
const LOOK_EVERY: Duration = Duration::from_millis(20);
const PATIENCE: Duration = Duration::from_secs(30);

/// The servers of a build.
#[derive(Debug, Default)]
pub struct ForkServers {
    idle: Mutex<Vec<ForkServer>>,
    /// The executables that do not serve: they lack that part of the runtime, or run on another C library.
    unable: Mutex<HashSet<Utf8PathBuf>>,
}

#[derive(Debug)]
struct ForkServer {
    executable: Utf8PathBuf,
    /// The limit that its children inherit.
    memory: u64,
    connection: Connection,
    board: BoardFile,
}

impl ForkServers {
    /// Runs `launch` with the variables `env` in a server, if there can be one for it. Gives also the marks on its board.
    pub fn run(
        &self,
        launch: &Launch<'_>,
        env: &[(&str, String)],
        sandbox: &Sandbox,
        token: &CancelToken,
    ) -> Result<Option<(Finished, Vec<u16>)>> {
        let (Task::Batch { cases, after: [], threads }, Confinement::Confined(needs), Some(memory)) =
            (&launch.task, launch.confinement, launch.limits.memory)
        else {
            return Ok(None);
        };
        let (start, case) = (Instant::now(), cases[0]);
        let is_plain =
            launch.console == Console::Captured && case.harness.runner.is_empty() && sandbox.is_plain(needs);
        let request = request(env, &command::batch_arguments(cases, &[], *threads));
        if !(launch.may_fork && is_plain && cases.len() <= MOST_FORKED && request.len() < MAX_REQUEST) {
            return Ok(None);
        }
        let start_one = || ForkServer::start(case, memory, sandbox, token);
        let Some(mut server) = self.take(case, memory, start_one)? else { return Ok(None) };
        // A server that died may have been killed from outside, which says nothing about the tests.
        let Ok((exit, reusable)) = server.ask(&request, launch.limits.time) else { return Ok(None) };
        let wanted = cases.len() > 1 && exit != Exit::Code(0);
        let output = server.take_output(wanted).context("read", sandbox.scratch())?;
        let marks = server.board.take()?;
        if reusable && server.connection.temp.iter().all(TempFolder::clear) {
            let mut idle = self.idle.lock();
            if idle.len() == MOST_IDLE {
                idle.remove(0);
            }
            idle.push(server);
        }
        Ok(Some((Finished { exit, output, duration: start.elapsed() }, marks)))
    }

    /// An idle server for `case`, or else a new one from `start`.
    fn take(
        &self,
        case: &TestCase,
        memory: u64,
        start: impl FnOnce() -> Result<Option<ForkServer>>,
    ) -> Result<Option<ForkServer>> {
        let mut idle = self.idle.lock();
        if let Some(at) =
            idle.iter().rposition(|server| server.executable == case.executable && server.memory == memory)
        {
            return Ok(Some(idle.remove(at)));
        }
        drop(idle);
        if self.unable.lock().contains(&case.executable) {
            return Ok(None);
        }
        let server = start()?;
        if server.is_none() {
            self.unable.lock().insert(case.executable.clone());
        }
        Ok(server)
    }
}

impl ForkServer {
    fn start(case: &TestCase, memory: u64, sandbox: &Sandbox, token: &CancelToken) -> Result<Option<Self>> {
        let (scratch, temp) = (sandbox.scratch(), TempFolder::new()?);
        let output = tempfile::tempfile_in(scratch).context("write to", scratch)?;
        let handle = || output.try_clone().context("write to", scratch);
        let mut command = command::bare(case);
        // These only hold places. An executable that does not serve takes them for a filter that matches no test.
        let places = command::batch_arguments(&[case; MOST_FORKED], &[], 1);
        command.args(places.iter().map(|_| "?")).env(SERVE_VAR, "1").stdout(handle()?).stderr(handle()?);
        Sandbox::prepare(&mut command, Some(&temp), Leave::None);
        let board = BoardFile::new(scratch, &mut command)?;
        let limits = Limits { time: Some(PATIENCE), memory: Some(memory) };
        let open = || Connection::open(token, command, limits, Some(output));
        let mut connection = sandbox.confine(Some(&temp), Needs::NOTHING, open)?;
        connection.temp = Some(temp);
        let mut greeting = [0; 4];
        let serves = connection.read_exact(&mut greeting).is_ok() && greeting == GREETING;
        Ok(serves.then(|| Self { executable: case.executable.clone(), memory, connection, board }))
    }

    /// How the child ended, and whether no process of it is left.
    fn ask(&mut self, request: &[u8], time: Option<Duration>) -> io::Result<(Exit, bool)> {
        self.connection.write_all(request)?;
        let (start, mut answer) = (Instant::now(), [[0; 4]; 2]);
        loop {
            let left = time.map_or(LOOK_EVERY, |time| time.saturating_sub(start.elapsed()));
            self.connection
                .socket
                .set_read_timeout(Some(left.clamp(Duration::from_micros(1), LOOK_EVERY)))?;
            match self.connection.read_exact(answer.as_flattened_mut()) {
                Err(error) if !matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                    return Err(error);
                }
                Err(_) if left.is_zero() || sys::child_is_deadlocked(self.connection.process()) => {
                    return Ok((Exit::TimedOut, false));
                }
                Err(_) => {}
                Ok(()) => {
                    let [status, left_behind] = answer.map(i32::from_ne_bytes);
                    return Ok((ExitStatus::from_raw(status).into(), left_behind == 0));
                }
            }
        }
    }

    /// Empties the output, and returns it if it is `wanted`. The children share the file's position.
    fn take_output(&mut self, wanted: bool) -> io::Result<String> {
        let Some(mut output) = self.connection.output.as_ref() else { return Ok(String::new()) };
        let (mut bytes, length) = (Vec::new(), output.stream_position()?);
        if wanted {
            output.rewind()?;
            output.take(length.min(MAX_OUTPUT)).read_to_end(&mut bytes)?;
        }
        if length > MAX_OUTPUT {
            output.set_len(0)?;
        }
        output.rewind()?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

fn request(env: &[(&str, String)], arguments: &[String]) -> Vec<u8> {
    let assignments = env.iter().flat_map(|(name, value)| [name, "=", value, "\0"]);
    let arguments = arguments.iter().flat_map(|argument| [argument, "\0"]);
    let strings: String = assignments.chain(["\0"]).chain(arguments).collect();
    [&(strings.len() as u32).to_ne_bytes(), strings.as_bytes()].concat()
}
