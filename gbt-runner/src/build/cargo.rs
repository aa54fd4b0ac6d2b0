//! The one run of `cargo test` behind a build.

use super::config::variable_for;
use super::{BuildRequest, Call, FINGERPRINT_VAR, Plan};
use crate::helper::Helper;
use crate::{Error, Event, Events, Group, IoContext, Result, workspace};
use cargo_metadata::{Artifact, Message};
use gbt_model::store::{INJECTED_VAR, TRACE_DIR_VAR};
use std::collections::BTreeSet;
use std::env;
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

/// What Cargo built, and what it would have run.
#[derive(Default)]
pub struct CargoOutput {
    pub artifacts: Vec<Artifact>,
    pub calls: Vec<Call>,
}

pub fn run(
    request: &BuildRequest<'_>,
    plan: &Plan,
    variables: Vec<(&str, String)>,
    events: &dyn Events,
) -> Result<CargoOutput> {
    let mut command = command(request, plan)?;
    command.envs(variables).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut group = Group::spawn(&mut command, None)?;
    let (stdout, stderr) = (group.child.stdout.take(), group.child.stderr.take());
    let (mut output, mut compiled) = (CargoOutput::default(), false);
    let status = std::thread::scope(|scope| {
        scope.spawn(|| {
            lines(stderr).filter(|line| !announces_a_test(line)).for_each(|it| events.emit(Event::Cargo(&it)))
        });
        for line in lines(stdout) {
            output.calls.extend(Call::parse(&line, &command));
            match serde_json::from_str(&line) {
                Ok(Message::CompilerArtifact(artifact)) => output.artifacts.push(artifact),
                Ok(Message::BuildFinished(_)) => compiled = true,
                _ => {}
            }
        }
        group.child.wait().context("wait for", "cargo")
    })?;
    match (status.success(), compiled) {
        (true, _) => Ok(output),
        (false, true) => Err(Error::BuildFailed),
        (false, false) => Err(Error::Cargo("Cargo could not start the build; its reason is above".into())),
    }
}

fn command(request: &BuildRequest<'_>, plan: &Plan) -> Result<Command> {
    let BuildRequest { workspace, selection, .. } = request;
    let mut command = workspace::cargo();
    command.args(["test", "--message-format=json-render-diagnostics", "--target-dir"]).arg(plan.target_dir());
    command.arg(if request.color { "--color=always" } else { "--color=never" });
    command.args(workspace.manifest_path.iter().map(|path| format!("--manifest-path={path}")));
    command.args(selection.cargo_flags());
    let gbt: BTreeSet<_> =
        workspace.selected(selection).filter_map(|it| it.gbt_dependency.as_ref()).collect();
    command.args(gbt.iter().map(|name| format!("--features={name}/enable")));

    // Cargo splits a runner at spaces, so the helper goes by its bare name and is found on the path.
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(env::split_paths(&path).chain([Helper::folder(&plan.build_dir).into()]))
        .map_err(|error| {
            Error::Invalid(format!("cannot build in {}: {error}; use --target-dir", plan.build_dir))
        })?;
    command.env("PATH", path);
    command.env(variable_for(&["target", plan.toolchain.test_platform(), "runner"]), Helper::Report.name());
    command.env("RUSTDOC", Helper::Rustdoc.path(&plan.build_dir));
    command.env("RUSTC_WORKSPACE_WRAPPER", Helper::Rustc.path(&plan.build_dir));
    command.env("CARGO_BUILD_BUILD_DIR", &plan.work_dir);
    command.env(FINGERPRINT_VAR, plan.fingerprint().to_string());
    command.env(INJECTED_VAR, &plan.runtime.folder);
    // Build scripts and proc macros can call rewritten code. What they record belongs to no test.
    command.env(TRACE_DIR_VAR, super::scratch_dir(&plan.build_dir));
    Ok(command)
}

fn lines(stream: Option<impl Read>) -> impl Iterator<Item = String> {
    let lines =
        stream.into_iter().flat_map(|stream| BufReader::new(stream).split(b'\n').map_while(Result::ok));
    lines.map(|line| String::from_utf8_lossy(&line).trim_end().to_owned())
}

/// Whether Cargo says that it is running a test, which it is not.
fn announces_a_test(line: &str) -> bool {
    let mut rest = line;
    while let Some((_, after)) = rest.strip_prefix("\x1b[").and_then(|style| style.split_once('m')) {
        rest = after;
    }
    ["     Running", "   Doc-tests"].iter().any(|verb| rest.starts_with(verb))
}
