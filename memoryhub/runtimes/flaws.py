"""Faults that only an adapter can see, since it knows what its runtime makes of a file."""

from enum import StrEnum
from typing import NamedTuple

from memoryhub.runtimes.prompt import Location


class FlawKind(StrEnum):
    """Each value is the id of the audit rule that reports it."""

    BROKEN_IMPORT = "broken-import"
    HOOK = "hook-feeds-prompt"
    IGNORED_SETTING = "ignored-setting"
    OVERRIDES_PROMPT = "repository-overrides-prompt"
    PATH_ESCAPE = "path-escape"  # Only where no candidate says so, as for a folder that a setting names.
    SENSITIVE_FILE = "sensitive-file-loaded"  # Likewise, as for a `.env` that this checkout lacks.
    UNLOADED_INSTRUCTIONS = "unloaded-instructions"


class Flaw(NamedTuple):
    """It lies in the project's own files, and quotes nothing from the user's settings or a dotenv."""

    kind: FlawKind
    where: Location
    message: str
    fix: str
    evidence: str = ""  # For the fingerprint, so it holds no line number and no absolute path.
    is_mild: bool = False  # A note, whatever the rule's usual severity.
