"""What would surprise someone who has read only Claude Code's preview."""

import os
from collections import Counter
from collections.abc import Iterator

from memoryhub.runtimes.claude_code import RULES_FOLDER
from memoryhub.runtimes.claude_code.loading import NEEDS_APPROVAL, Item
from memoryhub.runtimes.claude_code.session import Session
from memoryhub.runtimes.prompt import Trap


def traps_in(session: Session, items: list[Item]) -> Iterator[Trap]:
    sent, scope = [item for item in items if item.may_be_sent], session.scope
    paths = (item.candidate.path for item in sent if not item.candidate.is_import)
    folders = Counter(path.partition(RULES_FOLDER)[0] for path in paths if f"/{RULES_FOLDER}/" in path)
    if any(count > 1 for count in folders.values()):
        yield Trap(
            "Rules come in the disk's order",
            "Claude Code does not sort them, so another checkout can send the same rules in another order.",
        )
    if trimmed := [item for item in sent if item.body and item.body.unifies_newlines]:
        names = ", ".join(dict.fromkeys(os.path.basename(item.candidate.path) for item in trimmed[:5]))
        yield Trap("Comments are left out", f"Claude Code removes the HTML comment blocks of {names}.")
    if scope.cwd != scope.workspace.root:
        loses = any(item.candidate.reason == NEEDS_APPROVAL for item in items)
        yield Trap(
            "A subfolder has its own settings",
            "The root's .claude/settings.json is not read here."
            + (" Imports from outside the start folder need each user's approval." if loses else ""),
        )
