#!/usr/bin/env python3
"""`cargo gbt watch` under scripted saves.

`latency` times a save to a function until its verdicts are shown, against `cargo test` after the same edit in a copy.
`endurance` saves at random, with syntax errors and switches of branch, and often before the last round has ended. It then checks the
memory, the processes, and that the store has what a fresh run gives.
"""

import argparse
import atexit
import os
import queue
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

from common import NO_DEBUG_INFO, fetch, gbt, header, row, run
from edit_kinds import CODE, Edit, found
from passing_edits import FUNCTION_EDIT, PASSING, apply, commit, draw
from reuse import differences, report

MARK = "WATCHED_BY_BENCH"


class Watch:
    """A running `watch`, and the lines that it prints."""

    def __init__(self, folder: Path) -> None:
        self.mark = f"{MARK}={folder}".encode()
        self.process = subprocess.Popen(
            [gbt(), "watch", "--lcov"], cwd=folder, env={**os.environ, MARK: str(folder)}, text=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )  # fmt: skip
        atexit.register(self.process.kill)
        self.lines = queue.Queue[str]()
        threading.Thread(target=lambda: list(map(self.lines.put, self.process.stdout or [])), daemon=True).start()

    def until(self, *verbs: str) -> str:
        """Reads up to a line that starts with one of `verbs`, and gives that verb."""
        while (verb := self.lines.get(timeout=600).strip().partition(" ")[0]) not in verbs:
            pass
        return verb

    def drain(self) -> int:
        """Drops the lines so far, and says how many rounds they ended."""
        return sum(self.lines.get().strip().startswith("Watching") for _ in range(self.lines.qsize()))

    def settle(self) -> None:
        """Waits until it has nothing to do."""
        for _ in range(150):
            self.drain()
            time.sleep(2)
            # Its watchdog lives as long as it does.
            if self.lines.empty() and len(self.others()) <= 1:
                return
        sys.exit(f"it never came to rest; these run: {self.others()}")

    def others(self) -> list[int]:
        """The processes that it has started, and that still run or have not been waited for."""
        def is_its(folder: Path) -> bool:
            try:
                return self.mark in (folder / "environ").read_bytes() or f"PPid:\t{self.process.pid}\n" in (folder / "status").read_text()
            except OSError:
                return False

        return [int(folder.name) for folder in Path("/proc").glob("[0-9]*") if is_its(folder) and int(folder.name) != self.process.pid]

    def footprint(self) -> tuple[float, int, int]:
        """Its resident megabytes, threads and descriptors."""
        own = Path(f"/proc/{self.process.pid}")
        pages = int((own / "statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20, len(list((own / "task").iterdir())), len(list((own / "fd").iterdir()))

    def end(self) -> None:
        self.process.terminate()
        self.process.wait()


def latency(folder: Path, edits: int) -> None:
    copy, chance = Path(shutil.copytree(folder, folder.with_name("copy"))), random.Random(folder.name)
    run(["cargo", "test"], copy)
    watch, times = Watch(folder), list[tuple[float, float, float]]()
    watch.until("Watching")
    while len(times) < edits:
        edit = chance.choice(list(FUNCTION_EDIT(folder)))
        apply(Edit(edit.place, {copy / file.relative_to(folder): text for file, text in edit.files.items()}))
        plain, start = run(["cargo", "test"], copy).wall, time.monotonic()
        apply(edit)
        # A function under another `cfg` has no verdicts.
        if watch.until("Edited", "Watching") == "Edited":
            shown = time.monotonic() - start
            watch.until("Watching")
            times.append((plain, shown, time.monotonic() - start))
    watch.end()
    ratios = [shown / plain for plain, shown, _ in times]
    row(folder.name, *map(statistics.median, zip(*times)), f"{statistics.median(ratios):.1f}×", f"{max(ratios):.1f}×")


def endurance(folder: Path, minutes: float, pause: float) -> bool:
    chance, counts, kinds = random.Random(folder.name), Counter[str](), {**PASSING}
    del kinds["survivor made"]
    for branch in ["one", "other"]:
        run(["git", "checkout", "-qb", branch], folder)
        for _ in range(3):
            apply(draw(folder, chance, kinds)[1])
        commit(folder)
    watch, start = Watch(folder), time.monotonic()
    watch.until("Watching")
    for tenth in range(1, 11):
        while time.monotonic() - start < minutes * 6 * tenth:
            action = chance.choice(["edits"] * 4 + ["syntax errors", "switches"])
            counts[action] += 1
            if action == "switches":
                run(["git", "checkout", "-qf", ["one", "other"][counts[action] % 2]], folder)
            elif action == "edits":
                apply(draw(folder, chance, kinds)[1])
            else:
                file = chance.choice(found(folder, f"{CODE} Cargo.toml"))
                back = apply(Edit("", {file: file.read_text() + "fn (\n"}))
                time.sleep(chance.uniform(0, 2))
                apply(back)
            time.sleep(chance.choice([chance.uniform(0, 2), pause]))
            counts["rounds"] += watch.drain()
        watch.settle()
        row(f"{(time.monotonic() - start) / 60:.0f}", *(counts[key] for key in COUNTED), *watch.footprint())
    run(["git", "checkout", "-qf", "one"], folder)
    watch.settle()
    own = report(folder)
    # It is ended at its busiest.
    apply(draw(folder, chance, {"function": FUNCTION_EDIT})[1])
    watch.until("Coverage")
    watch.end()
    time.sleep(1)
    left = watch.others()
    run(["git", "checkout", "-qf", "one"], folder)
    run([gbt(), "test", "--no-report"], folder)
    run([gbt(), "mutate", "--no-cache"], folder, ok=(0, 2))
    wrong = differences(own, report(folder))
    print(f"\n{len(left)} processes left behind; {len(wrong)} differences from a fresh run", *wrong[:5], sep="\n")
    return not left and not wrong


COUNTED = ["edits", "syntax errors", "switches", "rounds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["latency", "endurance"])
    parser.add_argument("subjects", nargs="*", default=["httpdate", "strsim", "shlex@2.0.1"], help="endurance takes the first")
    parser.add_argument("--edits", type=int, default=9)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--pause", type=float, default=15, help="the seconds after every other save")
    options = parser.parse_args()
    os.environ.update(NO_DEBUG_INFO, RUST_BACKTRACE="0")
    with tempfile.TemporaryDirectory() as parent:
        if options.measure == "endurance":
            commit(folder := fetch(options.subjects[0], Path(parent)))
            header("Minute", *(key.capitalize() for key in COUNTED), "Resident MB", "Threads", "Descriptors")
            sys.exit(0 if endurance(folder, options.minutes, options.pause) else 1)
        header("Crate", "`cargo test`, s", "Its verdicts, s", "The whole round, s", "Median ratio", "Worst")
        for index, name in enumerate(options.subjects):
            (Path(parent) / str(index)).mkdir()
            latency(fetch(name, Path(parent) / str(index)), options.edits)


if __name__ == "__main__":
    main()
