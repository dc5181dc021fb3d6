"""Compare outputs of `livegate check --json` with the first one. Exits 1 if any verdict differs."""

import json
import sys
from collections import Counter
from pathlib import Path
from statistics import median
from typing import Any


def read_results(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def agrees(expected: list[dict[str, Any]], path: Path) -> bool:
    pairs = list(zip(expected, read_results(path), strict=True))
    changed = [(old, new) for old, new in pairs if old["verdict"] != new["verdict"]]
    print(f"{path.stem}: {len(pairs) - len(changed)} of {len(pairs)} verdicts are the same")
    for verdict in sorted({old["verdict"] for old in expected}):
        scores = [(old["live_score"], new["live_score"]) for old, new in pairs if old["verdict"] == verdict]
        if gaps := [abs(old - new) for old, new in scores if None not in (old, new)]:
            print(f"  {verdict}: scores differ by {median(gaps):.4f} (median), {max(gaps):.4f} at most")
    for old, new in changed:
        print(f"  {old['path']}: {old['verdict']} ({old['live_score']}) became {new['verdict']} ({new['live_score']})")
    return not changed


if __name__ == "__main__":
    reference, *others = map(Path, sys.argv[1:])
    if not (expected := read_results(reference)):
        sys.exit(f"{reference.stem} gave no verdicts")
    print(
        f"{reference.stem}:", *(f"{n} {name}" for name, n in Counter(r["verdict"] for r in expected).items()), sep="  "
    )
    sys.exit(sum(not agrees(expected, path) for path in others) > 0)
