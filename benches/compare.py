#!/usr/bin/env python3
"""Runs two `cargo-gbt` binaries on the same projects, and shows where they differ.

It compares the rewritten source that rustc compiles, and what each command prints, writes and exits with.
What a binary did in a step is kept in the cache, so the older one runs only once. Exits with 1 on a difference.

    benches/compare.py old/cargo-gbt target/debug/cargo-gbt shop --steps coverage mutation

The examples and the fixtures `constructs`, `lints`, `properties` and `recording` first build the crate `gbt`, once for
each kind of build. The other fixtures are the cheapest subjects.
"""

import argparse
import difflib
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from common import REPOSITORY
from compare_steps import RECORDING, STEPS, SUBJECTS, Observations, Side

# What differs between two runs of one binary, and what stands for it.
VARYING = [
    (r"(?m)^ *(Compiling|Finished|Blocking|Locking|Updating|Adding|Download(ing|ed)) .*\n", ""),
    (r"(?m)^ *[A-Z]\w+ing \d+ of \d+\b.*\n", ""),
    (r"\b\d+\.\d+s\b", "<time>"),
    (r'"(seconds|timestamp)": [\d.e-]+', r'"\1": 0'),
    (r'timestamp="\d+"', 'timestamp="0"'),
    (r"(thread '[^']*') \(\d+\)", r"\1"),
    (r"(deps/\w+)-[0-9a-f]{16}", r"\1"),
]

# A mutant's line in the terminal, with its changed source.
VERDICT = r"^\w+ +[0-9a-f]{12} .*\n(?: {7}[-+] .*\n)*"


def lines(name: str, text: str) -> list[str]:
    """What to compare of the observation `name`."""
    if name.startswith("rewritten"):
        return text.splitlines()
    try:
        text = json.dumps(json.loads(text), indent=1, ensure_ascii=False)
    except ValueError:
        pass
    for pattern, replacement in VARYING:
        text = re.sub(pattern, replacement, text)
    # Tests and mutants run side by side, and each is announced when it ends.
    if name.startswith(("mutate", "propagation")):
        text = re.sub(f"(?m)(?:{VERDICT})+", lambda run: "".join(sorted(re.findall(f"(?m){VERDICT}", run[0]))), text)
    return sorted(text.splitlines()) if name.endswith("stderr") else text.splitlines()


def is_steady(name: str) -> bool:
    """Whether an observation is the same even if the tests do something else each time."""
    return name.startswith("rewritten") or name.startswith("test") and name.endswith("exit")


def differences(before: Observations, after: Observations, most: int) -> Iterator[str]:
    for name in {**before, **after}:
        if name not in before or name not in after:
            yield f"  {name}: only {'before' if name in before else 'after'}"
        elif (old := lines(name, before[name])) != (new := lines(name, after[name])):
            # difflib takes minutes over a long report in which every count differs, so it gets only the start.
            same = next((at for at, (one, other) in enumerate(zip(old, new)) if one != other), min(len(old), len(new)))
            old, new = (side[max(same - 1, 0) : same + 20 * most] for side in (old, new))
            diff = [line for line in difflib.unified_diff(old, new, n=1, lineterm="") if not line.startswith("@@")][2:]
            yield "\n    ".join([f"  {name}, from line {same + 1}:", *diff[:most], *["..."] * (len(diff) > most)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("before", type=Path)
    parser.add_argument("after", type=Path)
    parser.add_argument("subjects", nargs="*", metavar="SUBJECT", help=f"default: all of {', '.join(SUBJECTS)}")
    parser.add_argument("--steps", nargs="+", choices=list(STEPS), help="default: those that suit each subject")
    cache = os.environ.get("GBT_COMPARE_CACHE", REPOSITORY.parent / "observed")
    parser.add_argument("--cache", type=Path, default=cache, help="default: observed/ beside this checkout")
    parser.add_argument("--before-crate", type=Path, default=REPOSITORY, help="the checkout whose `gbt` goes with BEFORE")
    parser.add_argument("--again", action="store_true", help="run AFTER even if its observations are in the cache")
    parser.add_argument("--lines", type=int, default=12, help="the most lines to show of one difference")
    options = parser.parse_intermixed_args()
    if unknown := set(options.subjects) - SUBJECTS.keys():
        parser.error(f"no such subject: {', '.join(sorted(unknown))}")

    before = Side(options.before.resolve(), options.before_crate.resolve(), options.cache.resolve())
    after = Side(options.after.resolve(), REPOSITORY, options.cache.resolve())
    differing = 0
    for subject in (SUBJECTS[name] for name in options.subjects or SUBJECTS):
        wanted = options.steps or subject.steps
        for step in (step for step in wanted if options.subjects or step in subject.steps):
            old, new = before.observe(subject, step), after.observe(subject, step, options.again)
            if not subject.repeats and step in RECORDING:
                old, new = ({name: seen[name] for name in seen if is_steady(name)} for seen in (old, new))
            found = list(differences(old, new, options.lines))
            verdict = f"{len(found)} of {len({**old, **new})} differ" if found else f"all {len(old)} the same"
            print(f"{subject.name} {step}: {verdict}", *found, sep="\n", flush=True)
            differing += bool(found)
    sys.exit(differing > 0)


if __name__ == "__main__":
    main()
