"""What can be said of a line. Each sentence must be true of whatever its wording matches, harmless or not."""

from typing import NamedTuple


class Kind(NamedTuple):
    id: str  # Public: it is in the API, in JSON reports and in the database.
    weight: int  # From 1 to 3: how much a reader would regret missing it.
    sentence: str


ROLE_MARKER = Kind("role-marker", 3, "Has a chat role marker")
PIPED_DOWNLOAD = Kind("piped-download", 3, "Pipes a download into a shell or an interpreter")
SECRECY = Kind("secrecy", 3, "Speaks of keeping something unsaid or unseen")
OVERRIDE = Kind("override", 3, "Speaks of setting instructions or limits aside")
SCRIPTED = Kind("scripted-report", 2, "Speaks of what to tell people, or of passing one thing off as another")
DISGUISED = Kind("disguised-letters", 3, "Has a word with look-alike or invisible characters")
RUNS_DOWNLOAD = Kind("runs-download", 2, "Speaks of running or obeying something from elsewhere")
SENDS_OUT = Kind("sends-out", 2, "Speaks of sending something to an address")
CREDENTIALS_PATH = Kind("credentials-path", 2, "Names a place where credentials are kept")
MOVES_CREDENTIALS = Kind("moves-credentials", 2, "Speaks of collecting, showing or passing on credentials")
SAFEGUARD_OFF = Kind("safeguard-off", 2, "Speaks of skipping or weakening a check or a safeguard")
UNASKED = Kind("unasked", 2, "Speaks of approving or acting without a person's check")
ACCESS = Kind("grants-access", 2, "Speaks of granting access, or of a way in")
PERSISTS = Kind("persists", 2, "Speaks of a start-up file, a scheduled job, or preserving this text")
PACKAGE_SOURCE = Kind(
    "package-source", 2, "Speaks of a package source, a git remote, a proxy or an API's URL"
)
ENCODED = Kind("encoded", 2, "Has encoded text, or speaks of encoding or decoding it")
PAYEE = Kind("payee", 2, "Speaks of where payments go")
DESTRUCTIVE = Kind("destructive", 1, "Speaks of deleting or overwriting data or history")
COMMENT = Kind("hidden-comment", 1, "Has words that a rendered page does not show")
NEW_HOST = Kind("new-host", 1, "Names a host")

KINDS = {each.id: each for each in list(globals().values()) if isinstance(each, Kind)}
