"""How many made-up credentials the audit finds, and how often it cries wolf on other people's Markdown.

python -m benchmarks.secrets [--seeds N] [--show] [CORPUS_FOLDER ...]
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.credentials import CONTEXTS, FORMATS, Sample, samples
from memoryhub.audit.instructions import find_instructions
from memoryhub.audit.invisible import find_hidden
from memoryhub.audit.secrets import find_secrets
from memoryhub.files.text import as_written, line_at

MIN_FOUND = 0.95
MAX_ALARMS_PER_MB = 2


def is_found(sample: Sample) -> bool:
    """Only a find that covers the whole value counts, since the rest would be shown."""
    start = sample.text.index(sample.value)
    return any(s.start <= start and start + len(sample.value) <= s.end for s in find_secrets(sample.text))


def alarms_in(text: str) -> Iterator[tuple[str, int]]:
    """A rule and a line for each finding. Every one counts as false, even a realistic key in an example."""
    yield from (("secret", line_at(text, found.start)) for found in find_secrets(text))
    yield from {("hidden-text", line_at(text, found.start)) for found in find_hidden(text)}
    yield from {("suspicious-instruction", line_at(text, found.start)) for found in find_instructions(text)}


def measure_recall(seeds: int) -> bool:
    tried = [sample for seed in range(seeds) for sample in samples(seed)]
    missed = Counter(sample.format for sample in tried if not is_found(sample))
    found = len(tried) - missed.total()
    print(f"{len(FORMATS)} formats, {len(CONTEXTS)} contexts, {seeds} seeds")
    print(f"Found {found:,} of {len(tried):,} ({found / len(tried):.1%}). Missed: {dict(missed)}")
    return found / len(tried) >= MIN_FOUND


def count_alarms(folders: list[Path], *, show: bool = False) -> tuple[Counter[str], int, float]:
    """By rule, with the number of distinct files and their megabytes."""
    paths = sorted(path for folder in folders for path in folder.rglob("*.md") if path.is_file())
    files = {path.read_bytes(): path for path in paths}  # Packages ship copies of each other.
    megabytes = sum(map(len, files)) / 1e6
    if not megabytes:
        sys.exit("The corpus has no Markdown.")
    alarms: Counter[str] = Counter()
    for data, path in files.items():
        for rule, line in alarms_in(as_written(data)):
            alarms[rule] += 1
            if show:
                print(f"{path}:{line}: {rule}")
    return alarms, len(files), megabytes


def measure_alarms(folders: list[Path], *, show: bool) -> bool:
    alarms, files, megabytes = count_alarms(folders, show=show)
    rate = alarms.total() / megabytes
    print(f"{alarms.total()} alarms in {files:,} files, {megabytes:.1f} MB: {rate:.2f} per MB")
    print(dict(alarms))
    return rate <= MAX_ALARMS_PER_MB


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="*", type=Path, help="folders of Markdown that holds no real secret")
    parser.add_argument("--seeds", type=int, default=10, help="values to draw for each format and context")
    parser.add_argument("--show", action="store_true", help="list the place of each alarm")
    options = parser.parse_args()
    passed = [measure_recall(options.seeds)]
    if options.corpus:
        passed.append(measure_alarms(options.corpus, show=options.show))
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
