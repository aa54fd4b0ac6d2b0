//! The launcher that starts processes on this machine.

use super::board::BoardFile;
use super::connection::Connection;
use super::mailbox::{Loss, Mailbox};
use super::{Confinement, Console, Conversation, Launch, Launcher, Task, TestKind, TestRun, command};
use crate::isolation::{Footprint, Leave, Sandbox};
use crate::process::{Capture, Exit, Finished, ProcessGroup, TempFolder, run_captured};
use crate::sys::Terminal;
use crate::{CancelToken, IoContext, Result};
use camino::Utf8PathBuf;
use gbt_model::Outcome;
use gbt_model::store::EARLY_TRACE_MARK;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Instant;

/// Forks a process from a server where that works, and spawns it elsewhere.
#[derive(Debug)]
pub struct LocalLauncher {
    sandbox: Arc<Sandbox>,
    token: CancelToken,
    #[cfg(unix)]
    servers: super::server::ForkServers,
    terminal: Option<Terminal>,
    /// Whether an executable holds a mark, for those that were silent.
    marks: Mutex<HashMap<(Utf8PathBuf, &'static str), bool>>,
}

impl Launcher for LocalLauncher {
    fn run(&self, launch: &Launch<'_>) -> Result<TestRun> {
        self.token.check()?;
        if let Task::Test { case, .. } = launch.task
            && let TestKind::Decided { outcome, output } = &case.kind
        {
            let exit = Exit::Code((*outcome == Outcome::Failed).into());
            return Ok(TestRun { output: output.clone(), ..TestRun::of(*outcome, exit) });
        }
        let mailbox = (launch.traces || launch.mail.is_some())
            .then(|| Mailbox::new(self.sandbox.scratch(), launch.mail.as_ref()))
            .transpose()?;
        let of_mailbox = mailbox.iter().flat_map(|mailbox| mailbox.variables(launch));
        let env = Vec::from_iter(of_mailbox.chain(launch.env.iter().cloned()));
        let forked = cfg_select! {
            unix => self.servers.run(launch, &env, &self.sandbox, &self.token)?,
            _ => None,
        };
        let (Finished { exit, output, duration }, marks, footprint) = match forked {
            Some((finished, marks)) => (finished, marks, None),
            None => {
                let (mut command, temp) = self.command(launch, &env)?;
                let board =
                    launch.board.then(|| BoardFile::new(self.sandbox.scratch(), &mut command)).transpose()?;
                let (finished, footprint) =
                    self.within(launch.confinement, temp.as_ref(), || self.spawn(command, launch))?;
                (finished, board.map_or(Ok(Vec::new()), |mut board| board.take())?, footprint)
            }
        };
        self.token.check()?;
        let mut run = TestRun { output, duration, marks, footprint, ..TestRun::ended(&launch.task, exit) };
        mailbox.iter().try_for_each(|mailbox| mailbox.collect(launch, &mut run))?;
        if run.loss.is_none() && self.is_unheard(launch, &run) {
            run.loss = Some(Loss::Unheard);
        }
        Ok(run)
    }

    fn connect(&self, launch: &Launch<'_>, keeps_errors: bool) -> Result<Box<dyn Conversation>> {
        let ((mut command, temp), scratch) = (self.command(launch, &launch.env)?, self.sandbox.scratch());
        let errors =
            keeps_errors.then(|| tempfile::tempfile_in(scratch)).transpose().context("write to", scratch)?;
        let stderr = errors.as_ref().map_or(Ok(Stdio::null()), |file| file.try_clone().map(Stdio::from));
        command.stdout(Stdio::null()).stderr(stderr.context("write to", scratch)?);
        let open = || Connection::open(&self.token, command, launch.limits, errors);
        let (mut connection, _) = self.within(launch.confinement, temp.as_ref(), open)?;
        connection.temp = temp;
        Ok(Box::new(connection))
    }
}

impl LocalLauncher {
    pub fn new(sandbox: Arc<Sandbox>, terminal: Option<Terminal>, token: CancelToken) -> Self {
        Self {
            sandbox,
            token,
            #[cfg(unix)]
            servers: Default::default(),
            terminal,
            marks: Mutex::default(),
        }
    }

    /// Whether `run` has left nothing, though its executable would have, had it got its orders.
    fn is_unheard(&self, launch: &Launch<'_>, run: &TestRun) -> bool {
        let case = match &launch.task {
            Task::Test { case, .. } => case,
            Task::Batch { cases, .. } => cases[0],
            Task::Listing { .. } | Task::Program { .. } => return false,
        };
        let of_traces = (launch.traces && run.traces.is_empty()).then_some(EARLY_TRACE_MARK);
        let of_mail = launch.mail.as_ref().filter(|_| run.mail.is_empty()).and_then(|mail| mail.mark);
        let holds = |mark: &'static str| {
            let find = || {
                std::fs::read(&case.executable)
                    .is_ok_and(|bytes| memchr::memmem::find(&bytes, mark.as_bytes()).is_some())
            };
            *self.marks.lock().entry((case.executable.clone(), mark)).or_insert_with(find)
        };
        run.outcome == Outcome::Passed && of_traces.or(of_mail).is_some_and(holds)
    }

    /// The command of `launch` with the variables `env`, and its temporary folder if it has one of its own.
    fn command(&self, launch: &Launch<'_>, env: &[(&str, String)]) -> Result<(Command, Option<TempFolder>)> {
        let (mut command, mut temp) = (command::of_task(&launch.task, self.sandbox.scratch())?, None);
        command.envs(env.iter().map(|(name, value)| (name, value)));
        if launch.confinement == Confinement::Sealed {
            crate::sys::seal(&mut command);
        }
        // A program has its folder already, and no snapshots to spoil.
        if let Confinement::Rehearsed(needs) | Confinement::Confined(needs) = launch.confinement
            && !matches!(launch.task, Task::Program { .. })
        {
            temp = (!needs.shares_temp).then(TempFolder::new).transpose()?;
            Sandbox::prepare(&mut command, temp.as_ref(), needs.leave);
        }
        Ok((command, temp))
    }

    /// Does `start` under `confinement`, and returns what its processes touched, if they were watched.
    fn within<T: Send>(
        &self,
        confinement: Confinement<'_>,
        temp: Option<&TempFolder>,
        start: impl FnOnce() -> Result<T> + Send,
    ) -> Result<(T, Option<Footprint>)> {
        let started = match confinement {
            Confinement::Open => start(),
            // Watching keeps a program from gaining privileges, as confinement does.
            Confinement::Rehearsed(needs) if needs.leave == Leave::All => start(),
            Confinement::Watched | Confinement::Rehearsed(_) => return self.sandbox.watch(temp, start),
            Confinement::Sealed => self.sandbox.confine(temp, crate::Needs::NOTHING, start),
            Confinement::Confined(needs) => self.sandbox.confine(temp, needs, start),
        };
        Ok((started?, None))
    }

    fn spawn(&self, mut command: Command, launch: &Launch<'_>) -> Result<Finished> {
        if launch.console == Console::User {
            return self.spawn_for_user(command, launch.limits.memory);
        }
        command.stdin(Stdio::null());
        let wanted = self.terminal.as_ref().filter(|_| launch.console == Console::Terminal);
        let lent = wanted.filter(|terminal| terminal.lend(&mut command));
        let capture =
            if matches!(launch.task, Task::Listing { .. }) { Capture::whole() } else { Capture::bounded() };
        let finished = run_captured(&self.token, command, launch.limits, capture);
        match (lent, &finished) {
            (Some(terminal), Ok(Finished { exit: Exit::Signal(signal), .. })) => {
                terminal.take_back(Some(*signal))
            }
            (Some(terminal), _) => terminal.take_back(None),
            (None, _) => {}
        }
        finished
    }

    fn spawn_for_user(&self, mut command: Command, memory: Option<u64>) -> Result<Finished> {
        let start = Instant::now();
        let mut group = ProcessGroup::spawn_until(&self.token, command.stdin(Stdio::piped()), memory)?;
        // A process group of its own may not read the terminal, so the input is passed on.
        if let Some(mut input) = group.child.stdin.take() {
            std::thread::spawn(move || std::io::copy(&mut std::io::stdin(), &mut input));
        }
        let exit = group.wait(command.get_program())?;
        Ok(Finished { exit, output: String::new(), duration: start.elapsed() })
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::isolation::Needs;
    use crate::{Error, Limits, Mail, Workspace};
    use camino::Utf8Path;
    use std::io::{Read, Write};
    use std::time::Duration;

    /// A launcher whose scratch folder is the one that is returned.
    fn launcher() -> (LocalLauncher, Utf8PathBuf, tempfile::TempDir) {
        let removal = tempfile::tempdir().unwrap();
        let folder = Utf8Path::from_path(removal.path()).unwrap().to_owned();
        let sandbox = Sandbox::new(&Workspace::locate(None, None).unwrap(), &folder, &[]);
        (LocalLauncher::new(Arc::new(sandbox), None, CancelToken::default()), folder, removal)
    }

    fn shell(script: &str) -> Launch<'static> {
        Launch::of(Task::Program {
            path: "sh".into(),
            arguments: vec!["-c".into(), script.into()],
            lasts: false,
        })
    }

    #[test]
    fn mail_goes_both_ways() {
        let (launcher, _, _removal) = launcher();
        let mail = Mail {
            variable: "BOX",
            named: None,
            given: Some(("in", b"ping".into())),
            wanted: Some("out"),
            mark: None,
        };
        let script = shell(r#"cat "$BOX/in" >> "$BOX/out"; echo "$WORD"; exit 2"#);
        let run =
            launcher.run(&Launch { mail: Some(mail), env: vec![("WORD", "pong".into())], ..script }).unwrap();
        assert_eq!((run.outcome, run.exit), (Outcome::Failed, Exit::Code(2)));
        assert_eq!((&*run.mail, &*run.output), (&b"ping"[..], "pong\n"));
    }

    #[test]
    fn cancelling_kills_what_runs_and_starts_nothing_more() {
        let (launcher, folder, _removal) = launcher();
        let endless = shell("touch ../started; while :; do sleep 600; done");
        std::thread::scope(|scope| {
            let running = scope.spawn(|| launcher.run(&endless));
            while !folder.join("started").exists() && !running.is_finished() {
                std::thread::sleep(Duration::from_millis(1));
            }
            launcher.token.cancel();
            assert!(matches!(running.join().unwrap(), Err(Error::Cancelled)));
        });
        let late = shell("touch ../late");
        assert!(matches!(launcher.run(&late), Err(Error::Cancelled)));
        assert!(matches!(launcher.connect(&late, false), Err(Error::Cancelled)));
        assert!(!folder.join("late").exists());
    }

    #[test]
    fn a_conversation_tells_a_death_from_a_cancellation() {
        let (launcher, _, _removal) = launcher();
        let talk = |then: &str| {
            let script = shell(&format!(r#"read word; echo complaint >&2; echo "$word" >&0; {then}"#));
            let limits = Limits { time: Some(Duration::from_secs(600)), memory: None };
            let launch = Launch { limits, confinement: Confinement::Confined(Needs::NOTHING), ..script };
            let (mut conversation, mut answer) = (launcher.connect(&launch, true).unwrap(), [0; 3]);
            conversation.write_all(b"hi\n").and_then(|()| conversation.read_exact(&mut answer)).unwrap();
            assert_eq!(&answer, b"hi\n");
            conversation
        };
        let mut dying = talk("kill -s TERM $$");
        assert_eq!(dying.read(&mut [0]).unwrap(), 0);
        let run = dying.end().unwrap();
        assert_eq!((run.exit, &*run.output), (Exit::Signal(15), "complaint\n"));

        let mut silent = talk("sleep 600");
        launcher.token.cancel();
        assert_eq!(silent.read(&mut [0]).unwrap(), 0);
        assert!(matches!(silent.end(), Err(Error::Cancelled)));
    }
}
