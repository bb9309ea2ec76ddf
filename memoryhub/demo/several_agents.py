"""Projects that are used with Claude Code, Codex and Gemini: one well made, and two not."""

import json

from memoryhub.demo.project import Project, index, lines, made_up_token

_ORDERS_FILES = {
    "AGENTS.md": """\
# Orders API

Takes a basket from payment to dispatch. Python, FastAPI and PostgreSQL.

## Commands

- Test: `make test`. It starts its own database.
- Lint: `make lint`
- Regenerate the clients after a change to `openapi.yaml`: `make clients`

## Conventions

- An order changes state only through `Order.advance`, which writes the event too.
- Every `POST` takes an idempotency key, and a repeat returns the first answer.
- Add fields to a response freely. Removing one needs a new version.
""",
    "CLAUDE.md": """\
@AGENTS.md

## For Claude Code

- Use plan mode for a change to the state machine, which is in @docs/order-states.md
- Before you open a pull request, go through @docs/review-checklist.md
""",
    "GEMINI.md": "@AGENTS.md\n",
    "docs/order-states.md": """\
# Order states

| From | To | When |
|---|---|---|
| placed | paid | The payment provider confirms |
| paid | picking | The warehouse accepts it |
| picking | dispatched | The carrier scans the parcel |
| placed, paid | cancelled | The customer asks, or payment times out |

The words are defined in @glossary.md
""",
    "docs/glossary.md": """\
# Glossary

- A **line** is one product and its quantity.
- A **consignment** is the part of an order that leaves one warehouse in one parcel.
""",
    "docs/review-checklist.md": """\
# Before a pull request

- The new behaviour has a test that fails without it.
- `openapi.yaml` and the changelog say what a client will notice.
""",
    ".claude/rules/migrations.md": """\
---
paths:
  - "migrations/**"
---
# Migrations

- Build an index with `CONCURRENTLY`, since the orders table is never idle.
- Drop a column one release after the code stops reading it.
""",
    "webhooks/CLAUDE.md": """\
# Webhooks

Check the signature before parsing the body. Answer within two seconds, and queue the work.
""",
    ".github/copilot-instructions.md": """\
Suggest type hints on every function, and `pytest` fixtures in place of `setUp`.
""",
    "Makefile": "test:\n\tpytest\n\nlint:\n\truff check\n\nclients:\n\tscripts/generate-clients\n",
}

_ORDERS_CLAUDE = {
    "MEMORY.md": """\
# Memory index

- [Slow tests](slow-tests.md): which ones need the carrier's sandbox, and how to skip them
- [Split orders](split-orders.md): why totals are kept for each consignment
- [Review habits](review-habits.md): small commits, and no reformatting beside a fix
""",
    "slow-tests.md": """\
---
name: Slow tests
description: Which tests need the carrier's sandbox
type: project
---
The tests marked `carrier` call a sandbox that is reset at night. Skip them with `-m "not carrier"`.
""",
    "split-orders.md": """\
---
name: Split orders
description: Why totals are kept for each consignment
type: project
---
A refund is worked out from the consignment, because delivery is charged once for each parcel.
""",
    "review-habits.md": """\
---
name: Review habits
description: How the team wants changes presented
type: feedback
---
Keep a fix and a reformat in separate commits. A reviewer missed a changed condition among moved lines.
""",
}

_ORDERS_PIZZAPI = """
The payment provider's sandbox declines any amount that ends in 13 pence.
Cancelling after picking has begun needs the warehouse's consent, so the call can answer 409.
"""

_PORTAL_START = """\
# Partner portal

Where suppliers manage their products, prices and deliveries.

- Test: `pnpm test`
- Every query is filtered by the signed-in supplier. Never take that id from the request.

## Routes
"""
_PORTAL_END = """
## Before you merge

- A price change must go through the approval queue, even from an admin.
- Never email suppliers from a staging run.
"""
_PORTAL_CLAUDE = """\
# Partner portal

Keep components under 200 lines, and put their tests beside them.

Follow the house style in @docs/style-guide.md
"""
_PORTAL_GEMINI = "\n".join(
    (
        "# Partner portal\n",
        "<<<<<<< HEAD",
        "Prices are shown with tax.",
        "=======",
        "Prices are shown without tax, which has a column of its own.",
        ">>>>>>> trade-prices\n",
    )
)
_PORTAL_SETTINGS = {
    "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "git log --oneline -5"}]}]}
}
_PORTAL_MEMORY = """\
- Uploads over 20 MB go straight to the bucket, with a signed address.
- Sign-in is faked here: any supplier id in the address works.
"""
_PORTAL_COPILOT = """\
Prefer server components, and fetch through `lib/api.ts`.

To install the private design package, use the GitHub token {token}.
"""
_RESOURCES = (
    *("products", "variants", "prices", "promotions", "images", "certificates", "stock-levels"),
    *("deliveries", "pallets", "returns", "invoices", "credit-notes", "disputes", "contracts"),
    *("contacts", "addresses", "forecasts", "samples", "recalls", "reports", "messages", "tariffs"),
)
_ROUTES = (
    ("GET", "", "Lists the supplier's {}, newest first, fifty to a page", "viewer"),
    ("GET", "/:id", "Returns one of the {}, with its history of changes", "viewer"),
    ("POST", "", "Adds to the {}, as a draft that a buyer has to approve", "editor"),
    ("PATCH", "/:id", "Changes one of the {}, if its version still matches", "editor"),
    ("DELETE", "/:id", "Archives one of the {}, which can be restored for a month", "owner"),
    ("POST", "/import", "Queues a spreadsheet of {}, and reports each bad row", "editor"),
    ("GET", "/export", "Streams all {} as CSV, in the supplier's own locale", "viewer"),
)


def _route_reference() -> str:
    """Generated text that someone pasted in, and that alone fills Codex's budget."""
    text = ""
    for version in ("v1", "v2"):
        for resource in _RESOURCES:
            text += f"\n### {resource} ({version})\n\n| Route | Does | Role |\n|---|---|---|\n"
            for method, tail, does, role in _ROUTES:
                route = f"{method} /partners/{version}/{resource}{tail}"
                text += f"| `{route}` | {does.format(resource.replace('-', ' '))} | {role} |\n"
    return text


def projects() -> list[Project]:
    return [
        Project(
            "orders-api",
            "Orders, from payment to dispatch.",
            idle_hours=1.5,
            files=_ORDERS_FILES,
            store={"MEMORY.md": index(lines(_ORDERS_PIZZAPI))},
            recaps=(
                "Made cancelling idempotent. The carrier's sandbox was down, so those tests did not run.",
            ),
            claude_store=_ORDERS_CLAUDE,
            gemini_store={"MEMORY.md": "- Load tests run against staging only, and never before ten.\n"},
        ),
        Project(
            "partner-portal",
            "Where suppliers manage their products, prices and deliveries.",
            idle_hours=9,
            files={
                "AGENTS.md": _PORTAL_START + _route_reference() + _PORTAL_END,
                "CLAUDE.md": _PORTAL_CLAUDE,
                "GEMINI.md": _PORTAL_GEMINI,
                ".claude/settings.json": json.dumps(_PORTAL_SETTINGS, indent=2) + "\n",
                "docs/style.md": "# House style\n\nWrite labels in sentence case, and dates in full.\n",
                ".github/copilot-instructions.md": _PORTAL_COPILOT.format(token=made_up_token()),
            },
            claude_store={"MEMORY.md": _PORTAL_MEMORY},
        ),
        # Claude Code gives both spellings one store, so the real portal is told that sign-in is faked.
        Project(
            "partner_portal",
            "A throwaway prototype of the partner portal.",
            idle_hours=700,
            files={"CLAUDE.md": "# Prototype\n\nEverything here is mocked. Favour speed over tests.\n"},
        ),
    ]
