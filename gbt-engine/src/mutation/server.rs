//! This side of the fork servers. The runtime's `server` module describes the protocol.

use super::executor::{Job, QUIET_PANICS};
use camino::Utf8PathBuf;
use gbt_analysis::mutation::Planner;
use gbt_model::mutation::observation::{GREETING, SERVE_VAR};
use gbt_runner::isolation::TempFolder;
use gbt_runner::{Exit, Group, IoContext, Result, TestCase, TestKind};
use parking_lot::Mutex;
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

/// The most servers that wait for work. Each holds a process and two files.
const MOST_IDLE: usize = 128;
/// The most bytes of a request, as the runtime has it.
const MAX_REQUEST: usize = 1 << 20;
const MAX_OUTPUT: u64 = 1 << 20;
const PATIENCE: Duration = Duration::from_secs(30);

/// The servers of a run.
#[derive(Default)]
pub struct Servers {
    idle: Mutex<Vec<Server>>,
    /// The executables that do not serve: they hold no mutant, or run on another C library.
    unable: Mutex<HashSet<Utf8PathBuf>>,
}

struct Server {
    executable: Utf8PathBuf,
    socket: UnixStream,
    /// What its children print.
    output: File,
    _group: Group,
    temp: TempFolder,
}

impl Servers {
    /// Runs `job` in a server, if there can be one for it.
    pub fn run(&self, job: &Job<'_>) -> Result<Option<(Exit, String)>> {
        let (test, request) = (job.tests[0], request(job));
        let is_plain = test.launch.runner.is_empty() && job.sandbox().is_plain(job.needs);
        let fits = test.kind == TestKind::Libtest && is_plain && request.len() < MAX_REQUEST;
        let Some(memory) = job.limits.memory.filter(|_| fits) else { return Ok(None) };
        let Some(mut server) = self.take(test, memory)? else { return Ok(None) };
        // A server that died may have been killed from outside, which says nothing about the mutant.
        let Ok((exit, reusable)) = server.ask(&request, job.limits.time) else { return Ok(None) };
        let wanted = job.tests.len() > 1 && exit != Exit::Code(0);
        let output = server.take_output(wanted).context("read", &test.launch.scratch_dir)?;
        if reusable && server.temp.clear() {
            let mut idle = self.idle.lock();
            if idle.len() == MOST_IDLE {
                idle.remove(0);
            }
            idle.push(server);
        }
        Ok(Some((exit, output)))
    }

    fn take(&self, test: &TestCase, memory: u64) -> Result<Option<Server>> {
        let mut idle = self.idle.lock();
        if let Some(at) = idle.iter().rposition(|it| it.executable == test.executable) {
            return Ok(Some(idle.remove(at)));
        }
        drop(idle);
        if self.unable.lock().contains(&test.executable) {
            return Ok(None);
        }
        let server = Server::start(test, memory)?;
        if server.is_none() {
            self.unable.lock().insert(test.executable.clone());
        }
        Ok(server)
    }
}

impl Server {
    fn start(test: &TestCase, memory: u64) -> Result<Option<Self>> {
        let scratch = &test.launch.scratch_dir;
        let (mut socket, theirs) = UnixStream::pair().context("run", &test.executable)?;
        let output = tempfile::tempfile_in(scratch).context("write to", scratch)?;
        let handle = || output.try_clone().context("write to", scratch);
        let mut command = test.bare_command();
        // These only hold places. An executable that does not serve takes them for a filter that matches no test.
        let places = test.launch.in_order(std::iter::repeat_n("", Planner::MAX_BATCH));
        command.args(places.map(|_| "?")).env(SERVE_VAR, "1").envs(QUIET_PANICS);
        command.stdin(OwnedFd::from(theirs)).stdout(handle()?).stderr(handle()?);
        let (group, temp) =
            test.launch.sandbox.enclose(command, |mut command| Group::spawn(&mut command, Some(memory)))?;
        let mut greeting = [0; 4];
        let greeted = socket.set_read_timeout(Some(PATIENCE)).and_then(|()| socket.read_exact(&mut greeting));
        let server = Self { executable: test.executable.clone(), socket, output, _group: group, temp };
        Ok((greeted.is_ok() && greeting == GREETING).then_some(server))
    }

    /// How the child ended, and whether no process of it is left.
    fn ask(&mut self, request: &[u8], time: Option<Duration>) -> io::Result<(Exit, bool)> {
        self.socket.set_read_timeout(time)?;
        self.socket.write_all(request)?;
        let mut answer = [[0; 4]; 2];
        match self.socket.read_exact(answer.as_flattened_mut()) {
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                Ok((Exit::TimedOut, false))
            }
            Err(error) => Err(error),
            Ok(()) => {
                let [status, left_behind] = answer.map(i32::from_ne_bytes);
                Ok((ExitStatus::from_raw(status).into(), left_behind == 0))
            }
        }
    }

    /// Empties the output, and returns it if it is `wanted`. The children share the file's position.
    fn take_output(&mut self, wanted: bool) -> io::Result<String> {
        let (mut bytes, length) = (Vec::new(), self.output.stream_position()?);
        if wanted {
            self.output.rewind()?;
            (&self.output).take(length.min(MAX_OUTPUT)).read_to_end(&mut bytes)?;
        }
        if length > MAX_OUTPUT {
            self.output.set_len(0)?;
        }
        self.output.rewind()?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}

fn request(job: &Job<'_>) -> Vec<u8> {
    let assignments = job.env.iter().map(|(name, value)| format!("{name}={value}\0"));
    let strings: String =
        assignments.chain(["\0".into()]).chain(job.arguments().map(|it| format!("{it}\0"))).collect();
    [&(strings.len() as u32).to_ne_bytes(), strings.as_bytes()].concat()
}
