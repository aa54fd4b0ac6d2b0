"""Landlock, for the scripts that run a really edited program under plain Cargo."""

import ctypes
import os
import struct
import sys
from collections.abc import Iterable
from pathlib import Path

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
NO_NEW_PRIVILEGES = 38
WRITE_FILE, TRUNCATE, SIGNALS = 1 << 1, 1 << 14, 1 << 1

ALL_WRITES = WRITE_FILE | TRUNCATE | sum(1 << right for right in range(4, 14))
"""Also to remove, make and move every kind of entry."""

WITH_SIGNALS = 6
"""The first version of Landlock that confines signals as well as writes."""


def is_available() -> bool:
    return bool(sys.platform == "linux" and ctypes.CDLL(None).syscall(CREATE_RULESET, None, 0, 1) >= WITH_SIGNALS)


def confine(folders: Iterable[Path]) -> None:
    """Lets this process and its children write only in `folders`, and signal only each other."""
    libc = ctypes.CDLL(None, use_errno=True)

    def call(number: int, *arguments: object) -> int:
        if (result := libc.syscall(number, *arguments)) < 0:
            raise OSError(ctypes.get_errno(), "Landlock refused")
        return int(result)

    handled = struct.pack("QQQ", ALL_WRITES, 0, SIGNALS)
    rules = call(CREATE_RULESET, handled, ctypes.c_size_t(len(handled)), 0)
    for path, rights in [*((folder, ALL_WRITES) for folder in folders), (Path(os.devnull), WRITE_FILE | TRUNCATE)]:
        call(ADD_RULE, rules, 1, struct.pack("=Qi", rights, os.open(path, os.O_PATH)), 0)
    libc.prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    call(RESTRICT_SELF, rules, 0)
