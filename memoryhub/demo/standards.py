"""The demo team's standards."""

from pathlib import Path
from typing import NamedTuple

from memoryhub.demo import Demo


class DemoStandard(NamedTuple):
    name: str
    text: str
    projects: tuple[str, ...]
    is_applied: bool = True


STANDARDS = (
    DemoStandard(
        "safe-push",
        "- Never force-push to main. Revert a bad commit instead.",
        ("design-system", "gift-cards", "infrastructure", "orders-api", "search-service"),
    ),
    DemoStandard(
        "customer-data",
        "- Never copy a customer's name, address or card number into a log, a test or a note.\n"
        "- Refer to a customer by the order's number.",
        ("help-centre", "mobile-app", "office-bots", "partner-portal", "storefront", "support-desk"),
        is_applied=False,
    ),
)


def let_one_drift(demo: Demo) -> None:
    if (path := Path(demo.workspaces, "infrastructure", "AGENTS.md")).exists():
        path.write_text(path.read_text("utf-8").replace("Never force-push", "Rarely force-push"), "utf-8")
