#!/usr/bin/env python3
"""Checks what is reused across seeded edits against runs that reuse nothing.

The edits add up, and now and then the last is taken back. One that breaks the build or a test is tried, and then taken back
uncounted. After each other, `mutate` must give each mutant the status and the reason that `mutate --no-cache` gives it in a copy
at another path, and `affected --run` must leave the totals that `test` gives there.
"""

import argparse
import json
import os
import random
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from common import NO_DEBUG_INFO, fetch, gbt, header, row, run
from edit_kinds import Edit
from passing_edits import apply, commit, draw_any

SUBJECTS = ["strsim", "heck@0.5.0", "shlex@2.0.1", "httpdate", "semver"]
LIMITED = ["timeout", "--kill-after=5", "120"]


def report(folder: Path) -> dict[str, Any]:
    return dict(json.loads(run([gbt(), "report", "--json"], folder).stdout))


def differences(own: dict[str, Any], reference: dict[str, Any]) -> list[str]:
    verdicts = [{one["id"]: (one["status"], one.get("reason")) for one in side["mutants"]} for side in (own, reference)]
    ids = sorted(key for key in {*verdicts[0], *verdicts[1]} if verdicts[0].get(key) != verdicts[1].get(key))
    found = [f"{key}: {verdicts[0].get(key)}, not {verdicts[1].get(key)}" for key in ids]
    return found + [f"{key} differ" for key in ("totals", "caveats") if own.get(key) != reference.get(key)]


def check(name: str, count: int, seed: int, parent: Path) -> Counter[str]:
    folder, chance, counts, kinds = fetch(name, parent), random.Random(f"{seed} {name}"), Counter[str](), set()
    commit(folder)
    copy = Path(shutil.copytree(folder, parent / "reference"))
    run([gbt(), "test", "--no-report"], folder)
    run([gbt(), "mutate"], folder, ok=(0, 2))
    last = None
    while counts["edits"] < count:
        kind, edit = ("taken back", last) if last and chance.random() < 0.15 else draw_any(folder, chance)
        last = apply(edit)
        # An endless test would cost its whole limit twice.
        tested = run([*LIMITED, "prlimit", f"--data={4 << 30}", gbt(), "affected", "--run"], folder, ok=None).code
        if tested not in (0, 4) or run([*LIMITED, gbt(), "mutate"], folder, ok=None).code not in (0, 2):
            apply(last)
            last = None
            counts["broken"] += 1
            continue
        apply(Edit(edit.place, {copy / file.relative_to(folder): text for file, text in edit.files.items()}))
        run([gbt(), "test", "--no-report"], copy, ok=(0, 4))
        run([gbt(), "mutate", "--no-cache"], copy, ok=(0, 2))
        own = report(folder)
        wrong = differences(own, report(copy))
        kinds.add(kind)
        viable = sum(mutant["status"] != "unviable" for mutant in own["mutants"])
        counts.update(edits=1, wrong=bool(wrong), verdicts=viable, reused=own["mutation"]["reused"])
        if wrong:
            print(f"{name}/{edit.place}: edit {counts['edits']}, {kind}: {'; '.join(wrong[:5])}", file=sys.stderr, flush=True)
    row(name, counts["edits"], len(kinds), counts["broken"], counts["verdicts"], f"{counts['reused'] / counts['verdicts']:.0%}", counts["wrong"])
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("subjects", nargs="*", default=SUBJECTS)
    parser.add_argument("--edits", type=int, default=42, help="for each subject")
    parser.add_argument("--seed", type=int, default=1)
    options, wrong = parser.parse_args(), 0
    os.environ.update(NO_DEBUG_INFO, RUST_BACKTRACE="0")
    header("Subject", "Edits", "Kinds", "Broken edits between them", "Verdicts", "Reused", "Edits with a difference")
    for name in options.subjects:
        with tempfile.TemporaryDirectory() as parent:
            wrong += check(name, options.edits, options.seed, Path(parent))["wrong"]
    sys.exit(1 if wrong else 0)


if __name__ == "__main__":
    main()
