"""Every rule's id, usual severity and documentation. Ids are public and stay stable."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from memoryhub.audit.finding import Severity
from memoryhub.files.errors import HubError


class Rule(NamedTuple):
    id: str
    severity: Severity  # A finding may differ, by its reach or by who can talk to the app.
    title: str


RULES: dict[str, Rule] = {
    rule.id: rule
    for rule in (
        Rule("secret", Severity.ERROR, "A credential is in the text"),
        Rule("hidden-text", Severity.ERROR, "Invisible characters hide something"),
        Rule("prompt-breakout", Severity.ERROR, "Text closes the runtime's wrapper"),
        Rule("suspicious-instruction", Severity.WARNING, "Text turns the agent against its user"),
        Rule("path-escape", Severity.ERROR, "A setting or link reaches outside the project"),
        Rule("sensitive-file-loaded", Severity.ERROR, "A credentials file is loaded"),
        Rule("developer-notes-loaded", Severity.WARNING, "An app loads the developers' notes"),
        Rule("daemon-directory-memory", Severity.WARNING, "Memory depends on how the daemon is started"),
        Rule("memory-not-disabled", Severity.WARNING, "A switch is taken as a file name"),
        Rule("agent-writable-memory", Severity.NOTE, "An app can rewrite its own memory"),
        Rule("repository-overrides-prompt", Severity.WARNING, "The repository sets PizzaPi's system prompt"),
        Rule("inherited-instructions", Severity.NOTE, "Instructions load from above the workspace"),
        Rule("loose-permissions", Severity.WARNING, "Any user can write a loaded file"),
        Rule("unreadable", Severity.ERROR, "A file that would load cannot be checked"),
        Rule("invalid-manifest", Severity.ERROR, "Digitorn would reject the manifest"),
        Rule("truncated-memory", Severity.WARNING, "Text is lost to a cap"),
        Rule("near-limit", Severity.NOTE, "Memory is close to a cap"),
        Rule("missing-pin", Severity.WARNING, "The pinned file is missing or blank"),
        Rule("unloaded-memory", Severity.WARNING, "Nothing loads this memory file"),
        Rule("shadowed-memory", Severity.NOTE, "An app's own file replaces the shared one"),
        Rule("unknown-app", Severity.WARNING, "A memory folder matches no app"),
        Rule("ignored-rules-folder", Severity.WARNING, "Nothing loads .digitorn/rules"),
        Rule("ignored-setting", Severity.WARNING, "A runtime ignores this setting"),
        Rule("bad-encoding", Severity.WARNING, "The file is not UTF-8"),
        Rule("dead-link", Severity.WARNING, "The index points to a missing topic"),
        Rule("unlinked-topic", Severity.NOTE, "The index does not mention a topic"),
        Rule("duplicate-entry", Severity.NOTE, "An index entry repeats an earlier one"),
        Rule("orphaned-store", Severity.NOTE, "A store has no workspace"),
        Rule("split-store", Severity.NOTE, "Worktrees have separate stores"),
    )
}


def explanation(rule_id: str) -> str:
    """The Markdown under the rule's heading in `docs/rules.md`."""
    if rule_id not in RULES or rule_id not in _sections():
        raise HubError(f"There is no rule named {rule_id!r}.")
    return _sections()[rule_id]


@cache
def _sections() -> dict[str, str]:
    package = Path(__file__).resolve().parent.parent
    in_wheel = package / "docs" / "rules.md"
    path = in_wheel if in_wheel.exists() else package.parent / "docs" / "rules.md"
    _, *pieces = re.split(r"^## ([a-z-]+)\n", path.read_text("utf-8"), flags=re.MULTILINE)
    return {name: body.strip() + "\n" for name, body in zip(pieces[::2], pieces[1::2], strict=True)}
