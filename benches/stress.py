#!/usr/bin/env python3
"""Disturbs gbt's commands, and checks that nothing stored is lost or misread and that the next run works.

It needs Linux. It signals only the processes that it started, and writes only to a temporary folder.
"""

import argparse
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from common import Command, gbt, run

SOURCE = """\
/// ```
/// assert_eq!(subject::collatz(6), 8);
/// ```
pub fn collatz(mut n: u32) -> u32 {
    let mut steps = 0;
    while n > 1 {
        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
        steps += 1;
    }
    steps
}

#[test]
fn starts_a_process() {
    assert!(std::process::Command::new("sleep").arg("0.2").status().unwrap().success());
}
"""
TEST = "#[test]\nfn case_{0}() {{ assert_eq!(collatz(1 << {1}), {1}); }}\n"

# A run without states comes second, because `merge` refuses to add the copy to one with them.
COMMANDS = [
    ["test", "--states"],
    ["test"],
    ["mutate"],
    ["mutate", "--explain"],
    ["propagation"],
    ["generate", "--budget=1"],
    ["properties", "--branches"],
    ["messages"],
    ["merge", "../copy"],
    ["report", "--html"],
]


class Subject:
    """A crate with results in its store."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.store = folder, folder / "target/gbt"
        (folder / "src").mkdir(parents=True)
        (folder / "Cargo.toml").write_text('[package]\nname = "subject"\nedition = "2024"\n[workspace]\n')
        self.source = SOURCE + "".join(TEST.format(n, n % 20) for n in range(70))
        self.touch()
        run([gbt(), "test"], folder)
        shutil.copytree(self.store, folder.parent / "copy")
        self.expected = self.results()

    def touch(self) -> None:
        """Makes the next command compile again."""
        (self.folder / "src/lib.rs").write_text(self.source)

    def results(self) -> object:
        report = run([gbt(), "report", "--json"], self.folder)
        require("warning" not in report.stderr, f"the report warns: {report.stderr}")
        parsed = json.loads(report.stdout)
        return parsed["totals"], [(test["name"], test["outcome"]) for test in parsed["tests"]]

    def start(self, command: Command, prepare: Callable[[], None] | None = None) -> subprocess.Popen[str]:
        return subprocess.Popen(
            command,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=prepare,
        )

    def check(self, after: str, rerun: list[str] | None = None) -> None:
        require(self.results() == self.expected, f"the stored results changed after {after}")
        require((self.folder / "src/lib.rs").read_text() == self.source, f"the source changed after {after}")
        if rerun:
            run([gbt(), *rerun], self.folder, ok=(0, 2))
            require(self.results() == self.expected, f"the run after {after} gave other results")


def require(condition: bool, complaint: str) -> None:
    if not condition:
        sys.exit(complaint)


def living_in_session(leader: int) -> list[str]:
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            name, fields = stat.read_text().rsplit(") ", 1)
        except OSError:
            continue
        state, _, _, session = fields.split()[:4]
        if int(session) == leader and state != "Z":
            found.append(name)
    return found


def interrupt(subject: Subject, rounds: int, chance: random.Random) -> str:
    """SIGKILL to gbt alone, and Ctrl-C to its group as a terminal sends it, at random moments."""
    hits = 0
    for command in COMMANDS:
        subject.touch()
        duration = run([gbt(), *command], subject.folder, ok=(0, 2)).wall
        for index in range(rounds):
            subject.touch()
            process = subject.start([gbt(), *command])
            time.sleep(chance.uniform(0, duration))
            if index % 2:
                os.killpg(process.pid, signal.SIGINT)
            else:
                process.kill()
            process.communicate()
            hits += process.returncode < 0
            deadline = time.monotonic() + 2
            while (left := living_in_session(process.pid)) and time.monotonic() < deadline:
                time.sleep(0.05)
            require(not left, f"{command} left {left} behind")
            subject.check(f"interrupting {command}", rerun=command if index == rounds - 1 else None)
    return f"{hits} of {rounds * len(COMMANDS)} signals arrived in time"


def expect_clean_end(process: subprocess.Popen[str], what: str) -> bool:
    """Waits for a command that may fail, but only with a message. Returns whether it failed."""
    _, errors = process.communicate()
    require(process.returncode in (0, 1, 2, 4) and "panicked at gbt" not in errors, f"{what} crashed: {errors}")
    failed = process.returncode in (1, 4)
    require(not failed or "error" in errors, f"{what} failed without saying why: {errors}")
    return failed


def full_disk(subject: Subject, rounds: int, chance: random.Random) -> str:
    """Writes that fail part of the way: no file may grow past a random size. It needs no privilege."""
    failures = 0
    for command in COMMANDS:
        for _ in range(rounds):
            size = int(2 ** chance.uniform(4, 18))

            def limit() -> None:
                signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
                resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

            failures += expect_clean_end(subject.start([gbt(), *command], limit), f"{command} within {size} bytes")
            subject.check(f"{command} within {size} bytes")
        subject.check(f"{command} on a full disk", rerun=command)
    return f"{failures} of {rounds * len(COMMANDS)} commands failed, each with a message"


def read_only(subject: Subject, rounds: int, chance: random.Random) -> str:
    """The store, then the whole workspace, without the permission to write."""
    # Permissions bind root only once it gives up the capability to override them.
    prefix = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.getuid() == 0)
    for folder in (subject.store, subject.folder):
        run(["chmod", "-R", "a-w", folder], folder)
        try:
            run([*prefix, gbt(), "report"], subject.folder)
            failed = [it for it in COMMANDS if expect_clean_end(subject.start([*prefix, gbt(), *it]), f"{it}")]
            require(["test"] in failed, "`test` did not notice that it cannot store its results")
        finally:
            run(["chmod", "-R", "u+w", folder], folder)
        subject.check("a read-only folder", rerun=["test"])
    return "the report works, and commands that write say why they cannot"


def at_once(subject: Subject, rounds: int, chance: random.Random) -> str:
    """`test` beside each other command, with reports all the while."""
    reports = 0
    for command in COMMANDS:
        subject.touch()
        processes = [subject.start([gbt(), *it]) for it in (["test"], command)]
        while any(process.poll() is None for process in processes):
            subject.check(f"reading during {command}")
            reports += 1
            time.sleep(0.1)
        for process in processes:
            errors = process.communicate()[1]
            require(process.returncode in (0, 2), f"{process.args!r} failed beside another command: {errors}")
        subject.check(f"{command} beside test")
    return f"{len(COMMANDS)} pairs, with {reports} reports meanwhile"


def many_threads(subject: Subject, rounds: int, chance: random.Random) -> str:
    subject.check("nothing", rerun=["test", "--", "--test-threads=64"])
    return "64 tests at once give the same results"


SCENARIOS = {it.__name__.replace("_", "-"): it for it in (interrupt, full_disk, read_only, at_once, many_threads)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=list(SCENARIOS), help=", ".join(SCENARIOS))
    parser.add_argument("--rounds", type=int, default=6, help="disturbances for each command")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", action="append", help="disturb only this command")
    options = parser.parse_args()
    COMMANDS[:] = [it for it in COMMANDS if not options.only or it[0] in options.only]
    with tempfile.TemporaryDirectory() as scratch:
        subject = Subject(Path(scratch, "subject"))
        for name in options.scenarios:
            print(f"{name}: {SCENARIOS[name](subject, options.rounds, random.Random(options.seed))}", flush=True)


if __name__ == "__main__":
    main()
