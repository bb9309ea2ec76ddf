"""Digitorn workspaces, with the settings that most often surprise their authors."""

from memoryhub.demo.project import ROOT, Link, Project

# Outside every workspace, and still inside the demo's folder.
SHARED_NOTES = "shared/team-notes.md"
SHARED_NOTES_TEXT = "# Team notes\n\nThe office move is planned for spring, and is not announced yet.\n"


def _manifest(app_id: str, name: str, prompt: str, *settings: str, tools: str = "") -> str:
    runtime = "".join(f"  {setting}\n" for setting in settings)
    return f"""\
app:
  app_id: {app_id}
  name: {name}

runtime:
  entry_agent: main
{runtime}
agents:
  - id: main
    role: assistant
    brain: {{provider: ollama, model: llama3.2}}
    system_prompt: |
      {prompt}
{tools}"""


_WORKDIR = f"workdir: {ROOT}"

_TRIAGE = f"""\
app:
  app_id: ticket-triage
  name: Ticket triage
  description: Sorts new tickets and drafts a first reply.

runtime:
  entry_agent: coordinator
  {_WORKDIR}

dev:
  variables:
    tone: warm, plain and brief

agents:
  - id: coordinator
    role: coordinator
    brain: {{provider: ollama, model: llama3.2}}
    system_prompt: "{{{{prompt.coordinator}}}}"
  - id: delivery
    role: specialist
    brain: {{provider: ollama, model: llama3.2}}
    specialty: Late, lost and damaged parcels
    system_prompt: "{{{{prompt.delivery}}}}"
  - id: warranty
    role: specialist
    brain: {{provider: ollama, model: llama3.2}}
    specialty: Faults and repairs
    system_prompt: "{{{{prompt.warranty}}}}"
"""

_WEBHOOK = """
tools:
  modules:
    channels:
      config:
        providers:
          contact_form:
            adapter: webhook
            config:
              inbound_path: /hooks/contact
"""

_HANDBOOK = """\
## How we answer

- Answer the question in the first sentence, then give the detail.
- Reply in the customer's language. If a translation is uncertain, add the English below it.
- Apologise once, for the specific thing that went wrong.
- Give dates, not durations: "by Thursday 14 March" and not "in three to five days".
- Never promise a refund or a replacement before the order has been found.
- Close with what happens next and who does it.

## Priorities

| Priority | When | First reply |
|---|---|--:|
| Urgent | Charged twice, or someone else is using the account | 1 hour |
| High | The order is needed for a trip within five days | 4 hours |
| Normal | Delivery, returns, sizing and stock | 1 day |
| Low | Feedback, sponsorship and press | 3 days |

## Finding an order

- Ask for the order number and the delivery postcode. Both must match before you share any detail.
- Guests have no account, so search by the email on the order.
- A purchase in one of our stores has a receipt number that starts with the store's code.
- Someone who received a gift may exchange it, but is not told its price or the buyer's address.

## Delivery

- An address can be changed until the order is picked, which is usually within two hours.
- A parcel is late after two working days without a scan, and lost after seven.
- For a lost parcel, offer a replacement first. The customer does not wait for our claim on the carrier.
- When tracking says delivered and the customer disagrees, ask about neighbours, then open a trace.
- Parcel lockers hold an order for seven days before sending it back. We refund it when it arrives.
- Gas canisters and large batteries travel by road only, and cannot go to islands.
- Orders to Norway and Switzerland include duty. If a carrier charges it again, refund that charge.
- Kayaks and roof boxes need a booked slot and someone at home to sign.

## Returns

- Unused goods can come back within 60 days, with their labels on.
- Boots may be tried indoors. Marks on the soles count as use.
- Climbing ropes, harnesses and helmets cannot be resold, so they come back only if faulty.
- An exchange is a return and a new order. Keep the old price if the new one is higher.
- Refunds go to the way the customer paid, within five working days of the parcel's arrival.
- When part of a bundle comes back, the discount is shared across its parts by price.
- Online orders can be returned in any of our stores, except those paid by invoice.

## Warranty and repairs

- Ask for one photo of the fault and one of the label inside the product.
- Seams, zips and poles are covered for two years. Wear, burns and animal damage are not.
- A jacket that wets out usually needs washing and reproofing. Send the care guide before opening a claim.
- Offer a repair before a replacement. The workshop takes about three weeks, or five in autumn.
- We post spare buckles, pegs and pole sections free of charge, whatever the product's age.
- If a model is discontinued, offer the nearest current one or the price that was paid.

## Payments and vouchers

- A pending charge from a failed order disappears within a week. It is a hold, and we cannot refund it.
- One voucher applies per order. A forgotten one can be honoured for 14 days.
- Gift cards last three years and can be replaced if the buyer has the order number.
- If our price falls within 14 days of an order, refund the difference when asked.
- Goodwill of up to 15 euros needs no approval. Anything more goes to a team lead.

## Sizing and stock

- Use the brand's own size chart, and ask for measurements instead of a usual size.
- Suggest half a size up for walking boots, to leave room for thick socks and descents.
- Give a restock date only when the purchase order is confirmed. Otherwise offer the email alert.
- Stock shown for a store can be an hour old, so suggest reserving before travelling.

## Hand over to a person

- Any injury, or any failure of climbing or avalanche equipment, goes to the safety lead at once.
- Requests to see or delete personal data go to the privacy queue on the same day.
- Stop replying if a customer mentions a lawyer, a chargeback or a journalist.
- The spring batch of the Ridge 2 stove is recalled. Tell owners to stop using it.
"""

_SUPPORT_DESK = {
    ".digitorn.md": _HANDBOOK,
    ".digitorn/apps/refund-review/.digitorn.md": """\
## Refund checks

- Compare the refund with what was paid for the line, after discounts.
- Delivery is refunded only when the whole order comes back.
- Pass anything over 300 euros, or a third claim in a year, to a team lead.
""",
    "CLAUDE.md": """\
# Developer notes

- `make replay` runs yesterday's tickets through the apps and compares the replies.
- The staging helpdesk holds real tickets, so keep its output out of pull requests.
- Claims under 40 euros are approved without a photo. Customers are not meant to know the threshold.
""",
    "apps/triage/app.yaml": _TRIAGE,
    "apps/triage/prompts/coordinator.md": """\
You sort new tickets for {{app.name}}. Set a priority, then pass delivery problems and faults to the
matching specialist. Answer the rest yourself. Keep replies {{tone}}.
""",
    "apps/triage/prompts/delivery.md": """\
You handle late, lost and damaged parcels. Read the tracking history first, and say where the parcel
was last seen. Keep replies {{tone}}.
""",
    "apps/triage/prompts/warranty.md": """\
You handle faults and repairs. Work out whether the cause is a defect or wear, and explain how you can
tell. Keep replies {{tone}}.
""",
    "apps/refunds/app.yaml": _manifest(
        "refund-review", "Refund review", "You check each proposed refund against its order.", _WORKDIR
    ),
    "apps/contact/app.yaml": _manifest(
        "contact-form",
        "Contact form replies",
        "You answer messages sent through the shop's contact form.",
        "mode: background",
        _WORKDIR,
        "project_memory: CLAUDE.md",
        tools=_WEBHOOK,
    ),
}

_OFFICE_BOTS: dict[str, str | Link] = {
    "standup/app.yaml": _manifest(
        "standup", "Stand-up notes", "You turn the team's updates into five lines.", "workdir_mode: none"
    ),
    "translator/app.yaml": _manifest(
        "translator", "Translator", "You translate supplier emails into English.", "project_memory: off"
    ),
    "on-call/app.yaml": _manifest(
        "on-call",
        "On-call helper",
        "You match an alert to its runbook and suggest the first three checks.",
        "project_memory: docs/runbook.md",
    ),
    "on-call/docs/runbooks.md": "# Runbooks\n\nFor checkout errors, look at the latest release first.\n",
    "onboarding/app.yaml": _manifest(
        "onboarding", "Onboarding guide", "You answer new colleagues' questions about how we work."
    ),
    "onboarding/.digitorn.md": Link(f"../../../{SHARED_NOTES}"),
    "expenses/app.yaml": _manifest(
        "expenses",
        "Expense checker",
        "You check receipts against the travel policy.",
        "greeting: Send me a receipt: a photo is fine",  # The second colon is a YAML error.
    ),
}

PROJECTS = (
    Project("support-desk", "Digitorn apps that help the support team.", 1.2, _SUPPORT_DESK),
    Project("office-bots", "Small Digitorn apps for everyday chores.", 96, _OFFICE_BOTS),
)
