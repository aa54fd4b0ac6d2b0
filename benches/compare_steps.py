"""What `compare.py` runs, on which projects, and how it keeps what it saw."""

import fcntl
import gzip
import hashlib
import inspect
import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from common import CORPUS, REPOSITORY, fetch, run
from mutation_common import test_arguments

Observations = dict[str, str]
"""Texts by what they are: a command's output or exit code, or a rewritten file."""

# A shadow tree is gone once its crate is compiled, so this stands in for rustc and keeps the tree's own files.
# It is for bash, since dash drops variables such as `CARGO_BIN_EXE_my-app`.
RUSTC = """#!/usr/bin/env bash
"{rustc}" "$@" || exit
for argument; do
    case $argument in
    --remap-path-prefix="{target}"/*=/) shadow=${{argument#*=}} ;;
    --test) test=-test ;;
    esac
done
if [ -n "$shadow" ]; then
    cd "${{shadow%=/}}" && kept=$(mktemp -d "{kept}/$CARGO_CRATE_NAME$test.XXXXXX") &&
        find . -type f -exec cp --parents -t "$kept" {{}} +
fi
"""


@dataclass(frozen=True)
class Subject:
    """A project, and the steps that are worth their time on it."""

    name: str
    steps: tuple[str, ...]
    source: Path | None = None
    """Its folder, unless it is in the corpus."""
    root: str = "."
    """Where the workspace is in that folder."""
    arguments: tuple[str, ...] = ()
    """What it needs on a command line that builds tests."""
    skipped: tuple[str, ...] = ()
    """Tests to leave out."""
    repeats: bool = True
    """Whether its tests give the same counts in every run."""
    lacks_dependency: bool = False
    """Whether it uses the crate `gbt`, and its manifest does not say so."""

    def digest(self) -> bytes:
        if self.source is None:
            return "".join([CORPUS[self.name].version, *self.skipped]).encode()
        files = (path for path in sorted(self.source.rglob("*")) if path.suffix in (".rs", ".toml"))
        texts = (path.read_bytes() for path in files if "target" not in path.relative_to(self.source).parts)
        return b"".join([*texts, *map(str.encode, self.arguments + self.skipped)])

    def copy(self, parent: Path, crate: Path, cache: Path) -> Path:
        """Makes a workspace in `parent` that takes `gbt` from `crate`. Its files are new, so Cargo compiles them."""
        source = self.source or cache / "corpus" / self.name
        with locked(cache / "corpus" / self.name):
            if not source.exists():
                fetch(self.name, source.parent)
        folder = parent / self.name
        shutil.copytree(source, folder, copy_function=shutil.copy, ignore=shutil.ignore_patterns("target"))
        manifest = folder / self.root / "Cargo.toml"
        text = re.sub(r'(?m)^(gbt = \{ path = )"[./]+"', rf'\1"{crate}"', manifest.read_text())
        text += f'[dev-dependencies]\ngbt = {{ path = "{crate}", features = ["enable"] }}\n' * self.lacks_dependency
        manifest.write_text(text if re.search(r"(?m)^\[workspace", text) else text + "\n[workspace]\n")
        return manifest.parent


@dataclass
class Trial:
    """One binary in a new copy of a subject, with an empty store."""

    binary: Path
    subject: Subject
    folder: Path
    env: dict[str, str]
    seen: Observations = field(default_factory=dict)
    cpu: float = 0

    def gbt(self, line: str, tests: bool = False) -> str:
        """Runs a command and observes it. `tests` says that it takes arguments for the tests."""
        skips = [*test_arguments(self.subject.name)[1:], *(f"--skip={test}" for test in self.subject.skipped)]
        arguments = [*self.subject.arguments, *["--"] * bool(skips), *skips] if tests else []
        done = run([self.binary, "gbt", *line.split(), *arguments], self.folder, self.env, ok=None)
        self.cpu += done.cpu
        while f"{line}: exit" in self.seen:
            line += " (again)"
        self.seen |= {f"{line}: exit": str(done.code), f"{line}: stdout": done.stdout, f"{line}: stderr": done.stderr}
        return done.stdout

    def json(self, line: str) -> Any:
        """As `gbt`. A command that fails gives an empty object, and the step goes on without what it wanted."""
        return json.loads(self.gbt(line) or "{}")

    def wrote(self, file: str) -> None:
        if (self.folder / file).exists():
            self.seen[f"file {file}"] = (self.folder / file).read_text()

    def shard(self, size: int) -> str:
        """Lists the mutants, and gives the flag that picks about `size` of them."""
        listed = self.json(" ".join(["mutate --list --json", *self.subject.arguments]))
        return f"--shard 0/{len(listed) // size + 1}"

    @property
    def targets(self) -> str:
        """Doctests are most of the corpus's cost, so only the step for coverage runs them there."""
        return "" if self.subject.source else "--tests"


def coverage(trial: Trial) -> None:
    trial.gbt("test", tests=True)
    report = trial.json("report --json --full")
    for form in ("--full --gaps", "--lcov --lcov-per-test --lcov-mcdc", "--cobertura", "--markdown", "--github"):
        trial.gbt(f"report {form}")
    trial.gbt("report --fail-under branch=90 --fail-under-file line=90")
    trial.gbt("reduce")
    ran = [(file["file"], line) for file in report.get("files", []) for line, count in file["lines"] if count]
    for file, line in ran[:: len(ran) // 3 + 1]:
        trial.gbt(f"who {file}:{line}")
    trial.gbt("affected")
    # The edit is to the first plain statement from the middle on.
    for file, line in ran[len(ran) // 2 :] + ran:
        text = (trial.folder / file).read_text().split("\n")
        if re.fullmatch(r"\s+(let .*;|(if|while|for) .*\{)", text[line - 1]):
            text[line - 1] = "let _edited = 0; " + text[line - 1]
            (trial.folder / file).write_text("\n".join(text))
            trial.gbt("affected")
            trial.gbt("report")
            break


def states(trial: Trial) -> None:
    trial.gbt(f"test --states {trial.targets}", tests=True)
    trial.gbt("report --json")


def data_flow(trial: Trial) -> None:
    trial.gbt(f"test --data-flow {trial.targets}", tests=True)
    trial.gbt("report --json --full")


def messages(trial: Trial) -> None:
    trial.gbt(f"messages --explore --budget 20 --max-wait 0 {trial.targets}", tests=True)
    trial.gbt("report --json")


def mutation(trial: Trial) -> None:
    shard = trial.shard(60 if trial.subject.source else 20)
    trial.gbt(f"mutate {shard} {trial.targets}", tests=True)
    trial.gbt("report --json")
    trial.gbt("report --mutation-json")
    trial.gbt(f"mutate {shard} {trial.targets}", tests=True)


def explain(trial: Trial) -> None:
    trial.gbt(f"mutate --explain {trial.shard(30)} {trial.targets}", tests=True)
    survivors = [mutant for mutant in trial.json("report --json").get("mutants", []) if mutant["status"] == "survived"]
    for mutant in survivors[:2]:
        trial.gbt(f"explain {mutant['id']} {trial.targets}", tests=True)


def propagation(trial: Trial) -> None:
    trial.gbt(f"propagation --full {trial.shard(30)} {trial.targets}", tests=True)
    trial.gbt("report --json")


def properties(trial: Trial) -> None:
    trial.gbt(f"properties --branches --full --bound 3 --emit-tests tests/states.rs {trial.targets}", tests=True)
    trial.wrote("tests/states.rs")
    trial.gbt("report --json")


def generation(trial: Trial) -> None:
    trial.gbt("generate --from-scratch --evaluations 2000 --seed 1 --json --output-path tests/made.rs", tests=True)
    trial.wrote("tests/made.rs")


STEPS: dict[str, Callable[[Trial], None]] = {
    step.__name__.replace("_", "-"): step
    for step in (coverage, states, data_flow, messages, mutation, explain, propagation, properties, generation)
}

RECORDING = ("coverage", "states", "data-flow")
SEQUENTIAL = tuple(step for step in STEPS if step != "messages")
CONCURRENT = ("messages",)


def _subjects() -> Iterator[Subject]:
    fixtures = {
        "shop": tuple(STEPS),
        "golden": RECORDING,
        "editions": (*RECORDING, "mutation"),
        "mutants": ("coverage", "mutation", "explain", "propagation"),
        "survivors": ("mutation", "explain", "propagation", "properties"),
        "values": ("states", "explain", "propagation", "generation"),
        "generate-shapes": ("generation", "properties"),
        "generate-hazards": ("generation",),
        "crossbeam": CONCURRENT,
        "constructs": (*RECORDING, "mutation", "propagation"),
        "recording": RECORDING,
        "properties": ("coverage", "properties"),
    }
    examples = {
        "factorial": SEQUENTIAL,
        "faulty-add": ("states", "propagation"),
        "survivor": ("mutation", "explain"),
        "selection-sort": ("coverage", "data-flow", "properties", "generation"),
        "sorted-list": ("coverage", "properties", "generation"),
        "memory-manager": ("coverage", "explain", "properties", "generation"),
        "red-black-tree": ("coverage", "mutation", "properties"),
        "tcas": ("coverage", "mutation", "propagation", "properties", "generation"),
        "checkout": ("coverage", "mutation"),
        **dict.fromkeys(("deadlock", "lost-message", "race", "ten-races"), CONCURRENT),
    }
    corpus = {
        "strsim": SEQUENTIAL,
        "semver": ("coverage", "data-flow", "mutation", "propagation", "generation"),
        "humantime": ("coverage", "mutation", "generation"),
        "smallvec": ("coverage", "states", "mutation"),
        **dict.fromkeys(("adler2", "either", "glob", "lru", "target-lexicon"), ("coverage", "mutation")),
    }
    folder, mutated = REPOSITORY / "tests/fixtures", (*RECORDING, "mutation")
    yield from (Subject(name, steps, folder / name) for name, steps in fixtures.items())
    yield Subject("workspace", ("coverage", "mutation"), folder / "workspace", root="work")
    # Probes move columns, as the first test shows. The other counts the harness's allocations, which vary.
    yield Subject("hazards", mutated, folder / "hazards", skipped=("source_column_holds", "counting_holds", "allocation_free_holds"))
    # Whether that test's threads meet at their lock is chance.
    yield Subject("orders", CONCURRENT, folder / "orders", skipped=("workers_share_a_receiver",))
    # These deny warnings, and are free of them only as tests.
    yield Subject("lints", mutated, folder / "lints", arguments=("--lib",), lacks_dependency=True)
    yield Subject("stacked", (*mutated, "messages", "propagation"), folder / "stacked", arguments=("--lib",))
    yield from (Subject(name, steps, REPOSITORY / "examples" / name) for name, steps in examples.items())
    # These read the machine's own files, or draw random numbers. Most tests of those below race, or hash at random.
    skipped = {"glob": ("test_lots_of_files", "test_absolute_pattern"), "humantime": ("random_",)}
    for name in CORPUS:
        repeats = name not in ("async-channel", "indexmap", "lru")
        yield Subject(name, corpus.get(name, ("coverage",)), skipped=skipped.get(name, ()), repeats=repeats)


SUBJECTS = {subject.name: subject for subject in _subjects()}


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps other runs of the script away from `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print(f"Waiting for another run that uses {path}", file=sys.stderr)
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


@dataclass(frozen=True)
class Side:
    """A binary, and the checkout whose crate `gbt` the subjects use with it."""

    binary: Path
    crate: Path
    cache: Path

    @cached_property
    def _observed(self) -> Path:
        return self.cache / "seen" / _digest(self.binary.read_bytes())

    def observe(self, subject: Subject, step: str, again: bool = False) -> Observations:
        inputs = _digest(subject.digest() + inspect.getsource(STEPS[step]).encode())
        file = self._observed / f"{subject.name}.{step}.{inputs}.json.gz"
        # Every binary sees the subject at one path. The builds of dependencies are kept, for each checkout.
        parent, builds = self.cache / "run" / step, self.cache / "builds" / _digest(bytes(self.crate))
        if again or not file.exists():
            with locked(builds), locked(parent / subject.name):
                if again or not file.exists():
                    seen = self._run(subject, step, parent, builds)
                    file.parent.mkdir(parents=True, exist_ok=True)
                    if again and file.exists():
                        return seen
                    file.with_suffix(".part").write_bytes(gzip.compress(json.dumps(seen).encode()))
                    file.with_suffix(".part").replace(file)
        observations: Observations = json.loads(gzip.decompress(file.read_bytes()))
        return observations

    def _run(self, subject: Subject, step: str, parent: Path, builds: Path) -> Observations:
        target, kept, rustc = builds / "target", builds / "rewritten", builds / "rustc"
        for stale in (parent / subject.name, kept):
            shutil.rmtree(stale, ignore_errors=True)
        kept.mkdir(parents=True)
        compiler = os.environ.get("RUSTC") or Path(run(["rustc", "--print=sysroot"], builds).stdout.strip(), "bin/rustc")
        script = RUSTC.format(rustc=compiler, target=target, kept=kept)
        # Cargo and gbt may take a newer file for another compiler.
        if not rustc.exists() or rustc.read_text() != script:
            rustc.write_text(script)
            rustc.chmod(0o755)
        folder = subject.copy(parent, self.crate, self.cache)
        env = {
            # In the shared target directory the store would outlast the copy, under a name that varies.
            "GBT_DIR": str(folder / "target/gbt"),
            "RUSTC": str(rustc),
            "CARGO_TARGET_DIR": str(target),
            "GBT_CACHE_DIR": str(self.cache / "runtimes"),
            "CARGO_INCREMENTAL": "0",
            "CARGO_TERM_COLOR": "never",
            "RUST_BACKTRACE": "0",
        }
        trial = Trial(self.binary, subject, folder, env)
        STEPS[step](trial)
        print(f"Ran {subject.name} {step} with {self.binary} in {trial.cpu:.1f} CPU seconds", file=sys.stderr)
        seen = trial.seen | _rewritten(kept, parent / subject.name)
        return {name: text.replace(str(builds), "<builds>").replace(str(self.crate), "<gbt>") for name, text in seen.items()}


def _rewritten(kept: Path, folder: Path) -> Observations:
    """Each text that compiled in place of a file. Crates compile in any order, so a file's texts are sorted."""
    texts: dict[str, set[str]] = {}
    for compilation in kept.iterdir():
        for file in filter(Path.is_file, compilation.rglob("*")):
            original = os.path.relpath("/" / file.relative_to(compilation), folder)
            texts.setdefault(f"rewritten {original} in {compilation.stem}", set()).add(file.read_text())
    return {name: "\n".join(sorted(texts[name])) for name in sorted(texts)}
