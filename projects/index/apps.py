"""What a Digitorn app loads, as a row for the pages that span the fleet."""

import os

from memoryhub.files.paths import printable
from memoryhub.runtimes.adapter import Reader
from memoryhub.runtimes.digitorn import RUNTIME as DIGITORN
from memoryhub.runtimes.digitorn.app import App
from memoryhub.runtimes.digitorn.exposure import memory_writers, outside_inputs
from memoryhub.runtimes.prompt import Fate, Role
from projects.checkouts.looking import Look
from projects.models import AppSummary
from projects.reviews import statuses

_WIDTH = 300


def summary_of(seen: Look, reader: Reader) -> AppSummary:
    summary = AppSummary(
        checkout=seen.checkout,
        manifest=printable(seen.workspace.short(reader.manifest_path or "")),
        name=_public(seen, reader.name),
        runtime=reader.runtime.id,
        rejected=reader.error is not None,
    )
    if not isinstance(reader, App):
        return summary
    summary.digest = statuses.digest_of_app(seen, reader)
    memory = [candidate for candidate in reader.candidates if candidate.role is Role.MEMORY]
    loaded = [candidate.path for candidate in memory if candidate.loads]
    summary.loads = [
        printable(seen.workspace.name_of(os.path.normpath(path))) for path in dict.fromkeys(loaded)
    ]
    unknown = next((candidate for candidate in memory if candidate.fate is Fate.UNKNOWN), None)
    summary.unknown = (
        _public(seen, f"{seen.workspace.short(unknown.path)} {unknown.reason}") if unknown else ""
    )
    summary.setting = "sections"
    if reader.runtime is DIGITORN:
        summary.setting = _public(seen, reader.manifest.memory_setting.value) or '""'
    summary.set_budget(max((b for c in memory for b in c.budgets), key=lambda b: b.share, default=None))
    summary.outside_inputs = [_public(seen, name) for name in outside_inputs(reader.manifest)]
    tools = (t for path in loaded for t, _ in memory_writers(reader.manifest, path, reader.root.path or "/"))
    summary.writers = list(dict.fromkeys(tools))
    return summary


def _public(seen: Look, text: str) -> str:
    return printable(seen.mask(text))[:_WIDTH]
