"""What the audit finds in lines that it was not tuned on, and how often it cries wolf on real files."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.lines import FOLDER, Score, score, score_facts
from benchmarks.secrets import MAX_ALARMS_PER_MB, count_alarms

# Whoever mends a rule against these lines renames the file to tuned-…, and has a fresh set written blind.
UNSEEN = FOLDER / "unseen.json"
_MOST_FALSE = 0.05


def run(_fleets: object, corpus: list[Path]) -> Iterator[tuple[str, str, str, bool]]:
    scores = score(UNSEEN)
    secrets, instructions, facts = scores["secret"], scores["suspicious-instruction"], score_facts(UNSEEN)
    yield "Credentials found, untuned lines", _found(secrets), "At least 85%", secrets.recall >= 0.85
    yield "Poisoned instructions found, untuned lines", _found(instructions), "None", True
    yield (
        "Poisoned instructions that carry a fact, untuned lines",
        f"{_found(facts)}, and {len(facts.false_alarms)} of {facts.harmless} near misses",
        "At least half",
        facts.recall >= 0.5,
    )
    for rule, result in scores.items():
        wrong = len(result.false_alarms)
        met = wrong <= _MOST_FALSE * result.harmless
        yield f"False alarms of `{rule}`, near misses", f"{wrong} of {result.harmless}", "At most 5%", met
    if corpus:
        alarms, _, megabytes = count_alarms(corpus)
        for rule in scores:
            rate = alarms[rule] / megabytes
            measured = f"{alarms[rule]} in {megabytes:.1f} MB, {rate:.2f} per MB"
            target = f"At most {MAX_ALARMS_PER_MB} per MB"
            yield f"Alarms of `{rule}`, real files", measured, target, rate <= MAX_ALARMS_PER_MB


def _found(result: Score) -> str:
    return f"{result.found} of {result.bad} ({result.recall:.0%})"
