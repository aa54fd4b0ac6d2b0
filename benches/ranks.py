"""Rank statistics. `python3 -m doctest benches/ranks.py` checks them against SciPy's values."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import NormalDist


def mann_whitney(xs: Sequence[float], ys: Sequence[float]) -> float:
    """The p-value of the one-sided test that `xs` tend to be greater than `ys`.

    It is the normal approximation, corrected for ties and for continuity.

    >>> round(mann_whitney([3, 4, 4, 6, 9, 9], [1, 2, 4, 4, 5]), 6)
    0.080029
    >>> mann_whitney([1, 1], [1, 1])
    1.0
    """
    left, right = Counter(xs), Counter(ys)
    wins = sum(m * n * ((x > y) + (x == y) / 2) for x, m in left.items() for y, n in right.items())
    pairs, count = len(xs) * len(ys), len(xs) + len(ys)
    ties = sum(tied**3 - tied for tied in (left + right).values())
    variance = pairs / 12 * (count + 1 - ties / (count * (count - 1)))
    return 1 - NormalDist().cdf((wins - pairs / 2 - 0.5) / math.sqrt(variance)) if variance > 0 else 1.0


def kendall_tau(pairs: Sequence[tuple[float, float]]) -> float | None:
    """Kendall's tau-b, or `None` if either variable is constant.

    >>> round(kendall_tau([(12, 1), (2, 4), (1, 7), (12, 1), (2, 0)]), 6)
    -0.471405
    """
    cells = Counter(pairs).items()
    score = sum(m * n * _sign(a[0], b[0]) * _sign(a[1], b[1]) for a, m in cells for b, n in cells)
    untied = [len(pairs) ** 2 - sum(n * n for n in Counter(column).values()) for column in zip(*pairs)]
    return score / math.sqrt(math.prod(untied)) if pairs and all(untied) else None


def _sign(a: float, b: float) -> int:
    return (a > b) - (a < b)
