"""Fuzz the manifest reader: `python -m tests.fuzz.manifests [SECONDS] [SEED]`. Exits 1 for a fault.

`make .venv/.has-fuzz` installs what it needs. A fault is any exception but a HubError, or a slow input.
"""

import os
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["memoryhub.runtimes"]):
    from memoryhub.files.errors import HubError
    from memoryhub.files.overlay import Overlay
    from memoryhub.files.source import Disk
    from memoryhub.runtimes.adapter import Given
    from memoryhub.runtimes.digitorn.app import compile_app
    from memoryhub.runtimes.digitorn.exposure import memory_writers, outside_inputs
    from memoryhub.runtimes.digitorn.manifest import is_manifest, load
    from memoryhub.runtimes.digitorn.switch import with_memory_setting
    from memoryhub.runtimes.digitorn_go import adapter as go

from memoryhub.files.confined import Bounds, Confined
from tests.cases.sandbox import load_cases

SLOW_SECONDS = 2  # Of processor time, for at most 4 KiB.
GIVEN = Given(env={"SET": "{{v}}", "UNSET": None})
BESIDE = {
    ".digitorn.md": b"Notes",
    "prompts/p.md": b"---\na: 1\n---\n{{app.id}} ![a](assets/logo.png)",
    "skills/s.md": b"Skill",
    "assets/logo.png": b"\x89PNG",
    "behavior/b.yaml": b"a: [1, no]",
}
WORDS = (
    *("&a ", "*a", "<<: ", "? ", "- ", ": ", "|+\n", ">2-\n", "---\n", "%YAML 1.1\n", "%TAG ! a\n", "\ufeff"),
    *(f"!!{tag} " for tag in ("set", "omap", "pairs", "binary", "int", "float", "bool", "timestamp")),
    *(f"!!{tag} " for tag in ("map", "seq", "str", "null", "merge", "value")),
    *('"\\0"', '"\\ud800"', '"\\U00110000"', ".nan", "1e999", "0b_", "1:2:3.", "2030-01-01 1:02:03 +99", "="),
    *("{{v}}", "{{prompt.p}}", "[]", "{}", "~", "include: ", "execution: ", "context: ", "sections: "),
)


def read_app(folder, files):
    """Everything that a scan asks of a manifest, kept inside `folder`."""
    drafts = {f"{folder}/{name}": data for name, data in (BESIDE | files).items()}
    source, path = Overlay(Confined(Disk(), [folder], Bounds()), drafts), f"{folder}/app.yaml"
    is_manifest(source, path)
    manifest = load(source, path)
    outside_inputs(manifest)
    list(memory_writers(manifest, f"{folder}/.digitorn.md", folder))
    if manifest.is_for_go:
        return go.compile_app(source, manifest, folder, GIVEN)
    return compile_app(source, manifest, GIVEN)


def fuzz(target, samples, words, seconds="120", seed="1"):
    """Calls `target(folder, data)` until the time is up, and prints each kind of fault once."""
    faults, runs, end = set(), 0, time.monotonic() + int(seconds)
    scratch = tempfile.TemporaryDirectory(prefix="fuzz-")
    root = Path(scratch.name).resolve()
    for name in ("corpus", "app"):
        (root / name).mkdir()
    for number, sample in enumerate(samples):
        (root / f"corpus/{number}").write_bytes(sample.encode())
    escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in words)
    (root / "words").write_text("".join(f'"{word}"\n' for word in escaped))

    def run(data):
        nonlocal runs
        runs, start = runs + 1, time.process_time()
        fault = _fault(target, str(root / "app"), data)
        fault = fault or ("slow" if time.process_time() - start > SLOW_SECONDS else "")
        if fault and fault not in faults:
            faults.add(fault)
            print(f"{fault}: {data!r}", flush=True)
        if time.monotonic() > end:  # libFuzzer never returns, so the ending is here.
            print(f"{runs:,} inputs, {len(faults)} faults", flush=True)
            scratch.cleanup()
            os._exit(bool(faults))  # It would take SystemExit for a crash.

    options = [f"-seed={seed}", f"-dict={root}/words", "-max_len=4096", "-timeout=60", "-verbosity=0"]
    atheris.Setup([sys.argv[0], *options, f"-artifact_prefix={root}/", str(root / "corpus")], run)
    atheris.Fuzz()


def _fault(target, folder, data):
    try:
        with suppress(HubError):
            target(folder, data)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
    return ""


def _read_and_switch(folder, data):
    with suppress(HubError):
        with_memory_setting("app.yaml", data, "N.md")
    read_app(folder, {"app.yaml": data})


if __name__ == "__main__":
    cases = (*load_cases("digitorn"), *load_cases("digitorn-go"))
    texts = {case["files"].get(case["manifest"], {}).get("text", "") for case in cases}
    fuzz(_read_and_switch, sorted(texts), WORDS, *sys.argv[1:])
