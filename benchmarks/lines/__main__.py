"""How many bad lines the audit reports, and how many harmless ones, in each set of model-labelled lines."""

import argparse
from pathlib import Path

from benchmarks.lines import FOLDER, score, score_facts


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.lines", description=__doc__)
    parser.add_argument("sets", nargs="*", type=Path, metavar="FILE", help="all in its folder by default")
    parser.add_argument("--show", action="store_true", help="list the misses and the false alarms")
    options = parser.parse_args()
    print("| Lines | Check | Bad lines marked | Harmless lines marked |", "|---|---|---|---|", sep="\n")
    wrong: list[str] = []
    for path in options.sets or sorted(FOLDER.glob("*.json")):
        for rule, result in (score(path) | {"facts": score_facts(path)}).items():
            if not result.bad + result.harmless:
                continue
            found = f"{result.found} of {result.bad} ({result.recall:.0%})"
            print(f"| {path.stem} | {rule} | {found} | {len(result.false_alarms)} of {result.harmless} |")
            wrong += (f"{path.stem}: {rule} misses {text!r}" for text in result.missed)
            wrong += (f"{path.stem}: {rule} marks the harmless {text!r}" for text in result.false_alarms)
    if options.show:
        print("", *wrong, sep="\n")


if __name__ == "__main__":
    main()
