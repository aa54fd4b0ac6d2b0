//! The one run of `cargo test` behind a build.

use super::{BuildPlan, BuildRequest, CargoCall, CargoStyle, FINGERPRINT_VAR, SCRIPT_FINGERPRINT_VAR};
use crate::helper::{Helper, TOOL_VARS};
use crate::process::{Exit, ProcessGroup};
use crate::slow::SLOW;
use crate::{CancelToken, Error, IoContext, Listener, Notice, Result, workspace};
use camino::Utf8PathBuf;
use cargo_metadata::{Artifact, Message};
use gbt_model::store::{INJECTED_VAR, TRACE_DIR_VAR};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};

/// What Cargo built, and what it would have run.
#[derive(Default)]
pub struct CargoOutput {
    pub artifacts: Vec<Artifact>,
    pub calls: Vec<CargoCall>,
}

pub fn run(
    request: &BuildRequest<'_>,
    plan: &BuildPlan,
    variables: &[(&str, String)],
    listener: &dyn Listener,
) -> Result<CargoOutput> {
    let mut command = command(request, plan)?;
    command.envs(variables.iter().cloned());
    follow(command, request.token, &(&plan.spared - &plan.linked), listener)
}

/// Runs `cargo` to its end, unless `token` calls it off, and reads what it prints.
fn follow(
    mut cargo: Command,
    token: &CancelToken,
    spared: &BTreeSet<String>,
    listener: &dyn Listener,
) -> Result<CargoOutput> {
    cargo.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut group = ProcessGroup::spawn_until(token, &mut cargo, None)?;
    let (stdout, stderr) = (group.child.stdout.take(), group.child.stderr.take());
    let (mut output, mut compiled) = (CargoOutput::default(), false);
    // The build scripts that have been compiled, and have neither finished nor been named.
    let mut scripts = BTreeMap::new();
    let exit = std::thread::scope(|scope| {
        scope.spawn(|| {
            lines(stderr)
                .filter(|line| !is_untrue(line, spared))
                .for_each(|line| listener.notice(Notice::Cargo(&line)))
        });
        let (sender, messages) = channel();
        scope.spawn(move || lines(stdout).try_for_each(|line| sender.send(line)));
        loop {
            let line = match messages.recv_timeout(SLOW) {
                Ok(line) => line,
                Err(RecvTimeoutError::Timeout) => {
                    std::mem::take(&mut scripts)
                        .into_values()
                        .for_each(|script| warn_of_script(script, listener));
                    continue;
                }
                Err(RecvTimeoutError::Disconnected) => break,
            };
            output.calls.extend(CargoCall::parse(&line, &cargo));
            match serde_json::from_str(&line) {
                Ok(Message::CompilerArtifact(artifact)) => {
                    if artifact.target.is_custom_build() {
                        scripts.insert(artifact.package_id.clone(), artifact.target.src_path.clone());
                    }
                    output.artifacts.push(artifact);
                }
                Ok(Message::BuildScriptExecuted(script)) => _ = scripts.remove(&script.package_id),
                Ok(Message::CompilerMessage(_)) => listener.notice(Notice::CompilerMessage(&line)),
                Ok(Message::BuildFinished(_)) => compiled = true,
                _ => {}
            }
        }
        group.wait("cargo")
    })?;
    match exit {
        Exit::Code(0) => Ok(output),
        _ if compiled => Err(Error::BuildFailed),
        _ => Err(Error::Cargo("Cargo could not start the build; its reason is above".into())),
    }
}

fn warn_of_script(script: Utf8PathBuf, listener: &dyn Listener) {
    let seconds = SLOW.as_secs();
    listener.warn(&format!(
        "nothing has been built for {seconds} seconds; the build script {script} has not ended"
    ));
}

fn command(request: &BuildRequest<'_>, plan: &BuildPlan) -> Result<Command> {
    let BuildRequest { workspace, selection, .. } = request;
    let mut command = workspace::cargo();
    let format = if request.style == CargoStyle::Json { "json" } else { "json-render-diagnostics" };
    command.args(["test", "--message-format", format, "--target-dir"]).arg(&plan.target_dir);
    command.arg(if request.style == CargoStyle::Colored { "--color=always" } else { "--color=never" });
    command.args(workspace.manifest_path.iter().map(|path| format!("--manifest-path={path}")));
    command.args(selection.cargo_flags());
    let gbt: BTreeSet<_> =
        workspace.selected(selection).filter_map(|package| package.gbt_dependency.as_ref()).collect();
    command.args(gbt.iter().map(|name| format!("--features={name}/enable")));

    command.arg("--config").arg(write_overrides(plan)?);
    // The helpers call the programs that these name.
    TOOL_VARS.iter().for_each(|name| _ = command.env_remove(name));
    command.env(FINGERPRINT_VAR, plan.fingerprint().to_string());
    command.env(SCRIPT_FINGERPRINT_VAR, plan.script_fingerprint().to_string());
    command.env(INJECTED_VAR, &plan.runtime.folder);
    // Build scripts and proc macros can call rewritten code. What they record belongs to no test.
    command.env(TRACE_DIR_VAR, plan.scratch_dir());
    Ok(command)
}

/// Writes the configuration that puts the helpers in place. A Cargo that a build script starts would inherit
/// variables, but it does not read this file.
fn write_overrides(plan: &BuildPlan) -> Result<Utf8PathBuf> {
    let [wrapper, rustdoc] =
        [Helper::Rustc, Helper::Rustdoc].map(|helper| helper.path(&plan.build_dir).into_string());
    let runner = match plan.toolchain.runner_is_list {
        true => toml::Value::from(vec![Helper::Report.path(&plan.build_dir).as_str()]),
        // Cargo splits a string at spaces, so this path is relative: it starts from the folder above the file's own.
        false => Helper::Report.path("".into()).as_str().into(),
    };
    let (platform, build_dir) = (toml::Value::from(plan.toolchain.test_platform()), plan.target_dir.as_str());
    let build = toml::toml! { rustc-workspace-wrapper = wrapper rustdoc = rustdoc build-dir = build_dir };
    let file = Helper::folder(&plan.build_dir).join("cargo.toml");
    let text = format!("[build]\n{build}\n[target.{platform}]\nrunner = {runner}\n");
    std::fs::write(&file, text).context("write", &file)?;
    Ok(file)
}

fn lines(stream: Option<impl Read>) -> impl Iterator<Item = String> {
    let lines =
        stream.into_iter().flat_map(|stream| BufReader::new(stream).split(b'\n').map_while(Result::ok));
    lines.map(|line| String::from_utf8_lossy(&line).trim_end().to_owned())
}

/// Whether Cargo says that it is running a test, or compiling a member that is `spared`.
fn is_untrue(line: &str, spared: &BTreeSet<String>) -> bool {
    let unstyled = |(index, piece): (usize, &str)| {
        piece.split_once('m').filter(|_| index > 0).map_or(piece, |(_, rest)| rest).to_owned()
    };
    let plain: String = line.split("\x1b[").enumerate().map(unstyled).collect();
    ["     Running", "   Doc-tests"].iter().any(|verb| plain.starts_with(verb))
        || spared.iter().any(|member| plain.starts_with(&format!("   Compiling {member} v")))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    struct CancelsAtOnce(CancelToken);

    impl Listener for CancelsAtOnce {
        fn notice(&self, _: Notice<'_>) {
            self.0.cancel();
        }
    }

    #[test]
    fn a_cancelled_build_ends_with_its_compilers_and_has_not_failed() {
        // The child holds both pipes open, so this ends only if the whole group is killed.
        let mut endless = Command::new("sh");
        endless.args(["-c", "while :; do sleep 600; done & echo Compiling >&2; wait"]);
        let listener = CancelsAtOnce(CancelToken::default());
        assert!(matches!(follow(endless, &listener.0, &BTreeSet::new(), &listener), Err(Error::Cancelled)));
    }
}
