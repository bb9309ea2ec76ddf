"""Claude Code's folder for one person, and the places that go with it."""

import os
import re
from typing import NamedTuple

from memoryhub.files.paths import ancestors, is_within
from memoryhub.files.source import Source
from memoryhub.files.typed_paths import user_home
from memoryhub.runtimes.claude_code import FOLDER

STATE_FILE = ".claude.json"
MANAGED_FOLDERS = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
_OFFERED = ("agents", "commands", "plugins", "rules", "skills")
_USUAL_USER_FOLDER = re.compile(r"/root(?=/)|/(?:home|Users)/[^/]+(?=/)")


def default_home() -> str:
    return os.path.abspath(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(user_home(), FOLDER))


class Home(NamedTuple):
    path: str  # As the runtime spells it, which may be a link.
    user_folder: str  # What `~` means.

    @classmethod
    def at(cls, source: Source, real: str) -> "Home":
        """From the disk where it can, so that a snapshot gives the same answer on another machine."""
        above = os.path.dirname(real)
        owner = next(
            (up for up in ancestors(above) if source.resolve(os.path.join(up, FOLDER)) == real), None
        )
        if owner:
            return cls(os.path.join(owner, FOLDER), owner)
        if source.resolve(default_home()) == real:
            return cls(default_home(), user_home())
        usual = _USUAL_USER_FOLDER.match(real)
        return cls(real, usual[0] if usual else above)

    def offers(self, path: str) -> bool:
        """To every session, even where reads outside the project are blocked."""
        return any(is_within(path, os.path.join(self.path, name)) for name in _OFFERED)

    @property
    def state_file(self) -> str:
        """It lies beside the usual home, and inside one that CLAUDE_CONFIG_DIR names."""
        is_usual = self.path == os.path.join(self.user_folder, FOLDER)
        return os.path.join(self.user_folder if is_usual else self.path, STATE_FILE)
