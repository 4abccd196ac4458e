"""How `derive` judges random statements from SymPy and mpmath, and how long it takes.

uv run --group bench python -m benchmarks.derivations
"""

import statistics
import time
from collections import Counter

from linclass.derivations import derive
from tests.derivations.statements import KINDS, statements

COUNT, SEED = 50, 1000  # the tests use other seeds


def main():
    print("| Kind | True | Off by 1% | Set to 0 | Median, slowest (s) |\n|---|---|---|---|---|")
    for kind in KINDS:
        counts, seconds = [Counter(), Counter(), Counter()], []
        for versions in statements(kind, COUNT, SEED):
            for count, text in zip(counts, versions, strict=True):
                start = time.process_time()
                count[derive(text).verdict] += 1
                seconds.append(time.process_time() - start)
        cells = [", ".join(f"{n} {verdict}" for verdict, n in c.most_common()) for c in counts]
        times = f"{statistics.median(seconds):.2f}, {max(seconds):.1f}"
        print(f"| {kind} | {' | '.join(cells)} | {times} |")


if __name__ == "__main__":
    main()
