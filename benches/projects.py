#!/usr/bin/env python3
"""Checks on popular programs and workspaces that each test ends under `cargo gbt test` as under `cargo test`.

Each must also finish a shard of `mutate`, without the tests that fail under both, and with `--jobs` give the same
verdicts for each number of jobs. The mutants of these programs remove files and start processes, so the
shard is run only where gbt confines it.
"""

import argparse
import json
import random
import re
import sys
import tempfile
import tomllib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import confinement
from common import Crate, fetch, gbt, header, row, run, unpack

ENV = {"CARGO_PROFILE_DEV_DEBUG": "0", "CARGO_INCREMENTAL": "0", "RUST_BACKTRACE": "0", "CARGO_TERM_COLOR": "never"}

LENIENT = {"derive_builder"}
"""The projects that deny warnings which this compiler gives."""

Outcomes = Counter[tuple[str, str]]


@dataclass(frozen=True)
class Project:
    """Published crates, the first of which names it. Several are put together as the workspace that they came from."""

    crates: str
    kind: str
    flags: tuple[str, ...] = ()
    shards: int = 100

    @property
    def members(self) -> list[Crate]:
        return [Crate(name, version) for name, version in (crate.split("@") for crate in self.crates.split())]

    @property
    def name(self) -> str:
        return self.members[0].name


LISTED = [
    Project(
        "ripgrep@15.2.0 grep@0.4.1 grep-cli@0.1.12 grep-matcher@0.1.9 grep-printer@0.3.1 grep-regex@0.1.14 "
        "grep-searcher@0.1.17 globset@0.4.19 ignore@0.4.29",
        "program, workspace",
    ),
    Project("fd-find@10.5.0", "program"),
    Project("hyperfine@1.20.0", "program, assert_cmd, insta"),
    Project("pastel@0.12.0", "program, assert_cmd"),
    Project("du-dust@1.2.7", "program, assert_cmd"),
    Project("url@2.5.9 idna@1.1.0 percent-encoding@2.3.2 form_urlencoded@1.2.3", "workspace"),
    Project("derive_builder@0.20.2 derive_builder_core@0.20.2 derive_builder_macro@0.20.2", "workspace, trybuild"),
    Project("tower@0.5.3 tower-layer@0.3.3 tower-service@0.3.3 tower-test@0.4.0", "workspace", ("--features=tower/full",)),
    Project("dufs@0.47.0", "web service"),
    Project("similar@3.3.0", "insta", shards=2000),  # Some of its tests take a minute with switches.
    Project("num_enum@0.7.7 num_enum_derive@0.7.7", "workspace, trybuild", shards=1),
    Project("cached@4.2.0", "serial_test, trybuild"),
]
"""The projects that gbt was mended on."""

POOL = [
    Project("dotenvy@0.15.7", "environment and files"),
    Project("fern@0.7.1", "logging to files"),
    Project("hexyl@0.17.0", "program"),
    Project("log4rs@1.4.0", "logging to files"),
    Project("mini-redis@0.4.1", "server"),
    Project("notify@8.2.0", "file events", shards=10),
    Project("sd@1.0.0", "program"),
    Project("tempfile@3.23.0", "files"),
    Project("tiny_http@0.12.0", "web server"),
    Project("which@8.0.7", "programs and files"),
    Project("xshell@0.2.7 xshell-macros@0.2.7", "workspace, processes"),
    Project("zoxide@0.9.8", "program"),
]

DRAWN = [project for project in random.Random(14).sample(POOL, 7) if project.name != "tiny_http"]
"""The projects that it was then tried on. The tests of tiny_http do not compile under `cargo test`."""


def prepare(project: Project, parent: Path) -> Path:
    folder = parent / project.name
    if folder.exists():
        return folder
    if len(project.members) == 1:
        return fetch(project.members[0], parent)
    names = [unpack(crate, folder).name for crate in project.members]
    patches = "".join(f'{name} = {{ path = "{name}" }}\n' for name in names)
    (folder / "Cargo.toml").write_text(
        f'[workspace]\nresolver = "3"\nmembers = {json.dumps(names)}\n[patch.crates-io]\n{patches}'
    )
    if project.name in LENIENT:
        (folder / ".cargo").mkdir()
        (folder / ".cargo/config.toml").write_text('build.rustflags = ["--cap-lints=warn"]\n')
    run(["cargo", "fetch"], folder)
    return folder


def without_libtest(folder: Path) -> set[str]:
    """The targets with `harness = false`, each of which is one test to gbt."""
    manifests = [tomllib.loads(path.read_text()) for path in [folder / "Cargo.toml", *folder.glob("*/Cargo.toml")]]
    return {test["name"] for manifest in manifests for test in manifest.get("test", []) if not test.get("harness", True)}


def under_cargo(project: Project, folder: Path) -> Outcomes:
    log = folder.with_suffix(".log")
    if not log.exists():
        command = ["cargo", "test", "--workspace", "--no-fail-fast", *project.flags]
        log.write_text(run(["sh", "-c", 'exec "$@" 2>&1', "sh", *command], folder, ENV, ok=None).stdout)
    outcomes: Outcomes = Counter()
    words = {"ok": "passed", "FAILED": "failed", "ignored": "ignored"}
    for section in re.split(r"^ +(?:Running (?=\S+ .*\)$)|Doc-tests )", log.read_text(), flags=re.M)[1:]:
        target = re.match(r".*/(\w+)-[0-9a-f]{16}\)", section)
        if target and target[1] in without_libtest(folder):
            outcomes[target[1], "failed" if "\nerror: test failed" in section else "passed"] += 1
            continue
        # A test's child processes can print between its name and its outcome, but each failure is listed again.
        results, _, failures = section.rpartition("\nfailures:\n") if "\nfailures:\n" in section else (section, "", "")
        # trybuild prints such lines too, for its files.
        for name, word in re.findall(r"test ([\w:#]+|\S+ - .*?\(line \d+\))(?: - [a-z ]+)? \.\.\. (ignored)?", results):
            outcomes[name, words[word or ("FAILED" if f"    {name}\n" in failures else "ok")]] += 1
    return outcomes


def under_gbt(project: Project, folder: Path) -> Outcomes:
    ran = run([gbt(), "test", "--workspace", "--json", *project.flags], folder, ENV, ok=None)
    folder.with_suffix(".test-log").write_text(ran.stderr)
    return Counter((test["name"], test["outcome"]) for test in json.loads(ran.stdout or "{}").get("tests", []))


def verdicts(project: Project, folder: Path, failing: list[str], jobs: int) -> dict[str, str] | None:
    """The status of each mutant in one shard, if `mutate` finished it."""
    skips = ["--exact", *(f"--skip={name}" for name in failing)]
    choice = ["--workspace", "--tests", f"--shard=0/{project.shards}", *project.flags]
    ran = run([gbt(), "mutate", "--no-cache", f"-j{jobs}", *choice, "--", *skips], folder, ENV, ok=None)
    folder.with_suffix(".mutate-log").write_text(ran.stderr + ran.stdout)
    if ran.code not in (0, 2):
        return None
    report = json.loads(run([gbt(), "report", "--json"], folder, ENV).stdout)
    return {mutant["id"]: mutant["status"] for mutant in report["mutants"]}


def check(project: Project, folder: Path, jobs: list[int]) -> bool:
    expected, got = under_cargo(project, folder), under_gbt(project, folder)
    differing = sorted({name for name, _ in (expected - got) + (got - expected)})
    failing = [name for name, outcome in expected if outcome == "failed"]
    shards = [verdicts(project, folder, failing, count) for count in jobs]
    agree = all(shard and shard == shards[0] for shard in shards)
    sizes = {"did not finish" if shard is None else f"{len(shard)} of 0/{project.shards}" for shard in shards}
    differences = f"{len(differing)}: {', '.join(differing[:3])}" if differing else "0"
    row(project.name, project.kind, expected.total(), len(failing), differences, ", ".join(sizes), "yes" if agree else "no")
    return bool(expected and agree and not differing)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", help="the projects to try [default: the listed and the drawn ones]")
    parser.add_argument("--jobs", type=int, nargs="*", default=[2], help="judge the shard with each; with none, not at all")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the projects, their builds and their logs")
    arguments = parser.parse_args()
    if arguments.jobs and not confinement.is_available():
        sys.exit("this system cannot confine mutants; pass --jobs with no number")
    known = {project.name: project for project in LISTED + POOL}
    projects = [known[name] for name in arguments.projects] or LISTED + DRAWN
    header("Project", "Kind", "Tests", "Fail under Cargo", "Other outcomes", "Mutants in the shard", "Same verdicts")
    with tempfile.TemporaryDirectory() as scratch:
        parent = (arguments.keep or Path(scratch)).resolve()
        passed = sum(check(project, prepare(project, parent), arguments.jobs) for project in projects)
    print(f"\n{passed} of {len(projects)} pass")
    sys.exit(passed != len(projects))


if __name__ == "__main__":
    main()
