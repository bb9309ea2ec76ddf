"""The releases that have fixtures here."""

import json
from pathlib import Path

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/backup.zip"))


def read(release, name):
    return json.loads((release / name).read_text())
