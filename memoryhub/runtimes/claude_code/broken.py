"""Telling an import that failed from prose such as `@param`, and saying why it failed."""

import os
import re
from collections.abc import Iterator

from memoryhub.files.confined import is_sensitive
from memoryhub.files.errors import Problem
from memoryhub.files.paths import printable
from memoryhub.files.source import Stat, is_file, is_folder
from memoryhub.files.text import line_at
from memoryhub.runtimes.adapter import Scope
from memoryhub.runtimes.claude_code.imports import PUNCTUATION, Mention, has_text_extension
from memoryhub.runtimes.flaws import Flaw, FlawKind
from memoryhub.runtimes.prompt import Candidate, Location

_DOCUMENT = re.compile(r"\.(md|mdx|mdc|markdown|rst|txt)\Z", re.IGNORECASE)
_EXAMPLE = re.compile(r"path/to/|[*<>{}$]|\.\.\.")
_SYSTEM_FILE = re.compile(r"/(?:etc|proc|root|Users)/")  # Any other, such as @/lib/db, may be a path alias.
_ON_PURPOSE = ("claudeMdExcludes", "Read rule", "settings block", "is blank")


def shortened(text: str, most: int = 80) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def names_credentials(mention: Mention) -> bool:
    """A bare word such as `@secret` names no file unless there is one."""
    return "." in mention.path and is_sensitive(mention.path) and has_text_extension(mention.path)


def is_meant(scope: Scope, mention: Mention, path: str, found: Stat | None) -> bool:
    """As an import, and not as a mention, a package's scope, a decorator or a path alias."""
    written = mention.path.rstrip(PUNCTUATION)
    if mention.is_quoted or _EXAMPLE.search(written) or not re.search("[./]", written):
        return False
    if (found and found.is_file) or is_file(scope.source, path.rstrip(PUNCTUATION)):
        return True
    if written.startswith(("./", "../", "~/")) or _DOCUMENT.search(written):
        return True
    if written.startswith("/") and (mention.is_alone or _SYSTEM_FILE.match(written)):
        return True
    if found and found.is_folder:
        return mention.is_alone
    has_extension = "." in os.path.basename(written) and has_text_extension(written)
    in_real_folder = "/" in written[1:] and is_folder(scope.source, os.path.dirname(path))
    return has_extension and (mention.is_alone or in_real_folder)


def flaws_of(
    scope: Scope, mention: Mention, failed: Candidate, *, is_private: bool, is_outside: bool
) -> Iterator[Flaw]:
    word, where = f"@{shortened(printable(mention.path))}", failed.named_at
    if where is None or any(cause in failed.reason for cause in _ON_PURPOSE):
        return
    if is_outside and names_credentials(mention):
        message = f"Claude Code loads {word}, a credentials file, for everyone who approves outside imports."
        fix = "Remove the import. If anyone has approved it, rotate what the file holds."
        yield Flaw(FlawKind.SENSITIVE_FILE, where, message, fix, word)
        return
    # A file in the home folder, or one for the user to write, is often left optional.
    is_optional = is_private or mention.path.startswith("~/") or ".local." in mention.path
    message, fix = _explained(scope, mention, failed, word, is_outside=is_outside)
    yield Flaw(FlawKind.BROKEN_IMPORT, where, message, fix, f"claude-code {word}", is_mild=is_optional)


def _explained(
    scope: Scope, mention: Mention, failed: Candidate, word: str, *, is_outside: bool
) -> tuple[str, str]:
    silent, root = "so Claude Code loads nothing for it", scope.workspace.root
    if is_outside:
        message = f"{word} lies outside the project, so Claude Code loads it only for those who approve that."
        is_rooted = root and mention.path[0] == "/" and is_file(scope.source, root + mention.path)
        return (
            message,
            "Remove the slash." if is_rooted else "Copy the text into the project, and import that.",
        )
    if failed.problem is Problem.DIRECTORY:
        return f"{word} is a folder, {silent}.", "Import each file by its name."
    if failed.problem is None:
        fix = (
            "Import it from a file nearer the top." if "deep" in failed.reason else "Import a Markdown file."
        )
        return f"{word} {failed.reason}, so it does not load.", fix
    if is_file(scope.source, failed.path.rstrip(PUNCTUATION)):
        message = f"The punctuation at the end of {word} counts as part of the path, {silent}."
        return message, "Put a space between the path and the punctuation."
    if root and is_file(scope.source, from_root := os.path.normpath(os.path.join(root, mention.path))):
        folder = os.path.dirname(scope.source.resolve(failed.named_at.path if failed.named_at else root))
        message = f"{word} is looked for in this file's folder, not the project's root, {silent}."
        return message, f"Write @{printable(os.path.relpath(from_root, folder))}."
    return f"{word} {failed.reason}, {silent}.", "Correct the path, or remove the import."


def too_many(where: Location) -> Flaw:
    message = "Claude Code's imports are too many to follow, so those from here on are unchecked."
    fix = "Import fewer files, and put other words that start with @ in backticks."
    return Flaw(FlawKind.BROKEN_IMPORT, where, message, fix, "claude-code too many")


def unscoped(path: str, text: str) -> Flaw:
    return Flaw(
        FlawKind.IGNORED_SETTING,
        Location(path, line_at(text, max(text.find("\npaths"), 0) + 1)),
        "The front matter is not valid YAML, so Claude Code ignores paths and always loads this rule.",
        'Correct the YAML. A pattern that starts with * needs quotes, as in - "**/*.ts".',
        "paths",
    )
