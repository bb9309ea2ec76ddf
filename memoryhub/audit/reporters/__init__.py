"""Findings as text for people and for programs. None of them writes `Finding.secret`."""

from memoryhub.audit.reporters.records import as_csv, as_json
from memoryhub.audit.reporters.sarif import as_sarif
from memoryhub.audit.reporters.text import as_text

__all__ = ["as_csv", "as_json", "as_sarif", "as_text"]
