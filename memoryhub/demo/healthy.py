"""Projects in which the audit finds nothing."""

from memoryhub.demo.project import Project, index, lines

_DESIGN_SYSTEM = """
Components take design tokens, never raw colours or pixel values (see tokens.md)
Every change needs a changeset: `pnpm changeset`. A renamed prop is a major release.
Screenshots are compared on Linux. Update them with `make shots`, which uses the CI image.
`Button` renders a link when given `href`; do not wrap it in one.
Dialogs use the native element, so tests need the polyfill in `test/setup.ts`.
Use logical properties such as `margin-inline-start`; the linter rejects left and right.
Icons are drawn on a 24 px grid and inherit `currentColor`.
A component is not done until it works by keyboard (see accessibility.md)
Deprecate for two minor releases before removing anything.
"""

_TOKENS = """
# Design tokens

`tokens/*.json` is the source. `pnpm tokens` builds CSS, Swift and Kotlin from it.

| Tier | Example | Who may use it |
|---|---|---|
| Palette | `green-600` | Only other tokens |
| Meaning | `action-primary` | Components and apps |
| Component | `button-radius` | That component |

The dark theme changes the middle tier and nothing else.
"""

_ACCESSIBILITY = """
# Accessibility checks

1. Reach and work every control with the keyboard alone.
2. Zoom to 200% and look for clipped text.
3. Run `pnpm a11y`, which covers contrast and names but **not** focus order.

Colour never carries meaning alone: pair it with a word or an icon. Pairs that pass are in `tokens.md`.
"""

_MOBILE = """
After changing a native dependency, run `bundle exec pod install` in `ios/`.
The Android emulator reaches the local API through `adb reverse tcp:4010 tcp:4010`.
Releases leave every second Tuesday and roll out over five days (see releases.md)
Old versions stay in use for months. Add API fields; never rename them.
The basket works offline and replays its changes in order (see offline.md)
Ask for notification permission after the first order, not at launch.
Sign-in tokens belong in the keychain or keystore, never in AsyncStorage.
Long lists use `FlashList`; `FlatList` dropped frames on older Android phones.
The barcode scanner needs a real device. Simulators get a text field in its place.
"""

_RELEASES = """
# Releasing the app

```sh
git switch -c release/4.18 main
bundle exec fastlane beta      # both platforms, to internal testers
bundle exec fastlane promote   # after a day without new crashes
```

Halt the rollout if crash-free sessions fall below 99.7%. A store release cannot be withdrawn, so put
anything risky behind a flag.
"""

_OFFLINE = """
# Offline basket

Each change is queued in SQLite with its own id, which the server uses to ignore repeats.

- The server's price always wins, and the customer is told when it differs.
- A line that has sold out stays in the basket, marked as unavailable.
- Checkout needs a connection and an empty queue.
"""

_SEARCH = """
Query the `products` alias, never a dated index (see reindexing.md)
Run `make relevance` before merging a ranking change; nDCG@10 must not fall.
Synonyms apply at query time, so editing `synonyms.txt` needs no reindex.
German needs the decompounder, or "Regenjacke" does not match "Jacke".
An exact SKU match skips ranking and goes straight to the product.
Typo tolerance is off for words under five letters: "tent" was matching "vent".
Sold-out products sink to the end but stay in the results.
Integration tests need `docker compose up opensearch` and about 2 GB of memory.
"""

_REINDEXING = """
# Reindexing without downtime

1. Build a new index beside the live one. It takes about 20 minutes.

   ```sh
   searchctl build --from catalogue
   ```

2. Compare counts with `searchctl diff`. More than 1% apart means that the export was cut short.
3. Move the alias with `searchctl promote`, and keep the old index for a day.
"""

_INFRASTRUCTURE = """
Only CI applies Terraform. Locally, stop at `terraform plan`.
Each environment has its own state; shared modules are pinned by tag.
Rename resources with a `moved` block, or the plan will destroy and recreate them.
Secrets live in the vault and are referred to by path. None belongs in a `.tfvars` file.
Databases have deletion protection, and turning it off takes its own pull request.
Restores are rehearsed on the first Monday of the month (see backups.md)
Lower a DNS record's TTL a day before moving it.
Staging scales to zero from 21:00 to 06:00 UTC, so night-time alerts from it are expected.
"""

_BACKUPS = """
# Backups

| Store | Method | Kept | Last rehearsed restore |
|---|---|--:|--:|
| Orders | Continuous archive | 35 days | 38 min |
| Billing | Continuous archive and monthly dump | 10 years | 22 min |
| Product images | Versioned bucket | 90 days | 5 min |

The search index is not backed up: rebuilding it from the catalogue is quicker.
"""

_HELP_APP = """\
app:
  app_id: help-editor
  name: Help centre editor

runtime:
  entry_agent: editor
  workdir_mode: required

context:
  sections:
    - id: conventions
      title: Writing conventions
      file: AGENTS.md
      priority: 10
    - id: memory
      title: What you have learned
      dir: .digitorn/memory
      priority: 20

agents:
  - id: editor
    role: assistant
    system_prompt: You keep the help centre's articles accurate, short and easy to find.
"""

_HELP_FILES = {
    "app.yaml": _HELP_APP,
    "AGENTS.md": """\
# Help centre

- One question per article, with the answer in the first sentence.
- Name buttons exactly as the shop does, in bold.
- Run `make links` before publishing.
""",
    ".digitorn/memory/MEMORY.md": """\
- [Titles](feedback_titles.md): use the customer's words
- [Translations](project_translations.md): English is the source
""",
    ".digitorn/memory/feedback_titles.md": """\
---
name: Titles
description: Use the customer's words
type: feedback
---

Write "Where is my order?" and not "Shipment tracking". Articles that were retitled from real searches
led to fewer tickets.
""",
    ".digitorn/memory/project_translations.md": """\
---
name: Translations
description: English is the source
type: project
---

Translations are exported on Thursdays. An edit to a translated file is overwritten, so change the
English article and mark it `retranslate: true`.
""",
}

PROJECTS = (
    Project(
        "design-system",
        "Components and design tokens for the shop and the app.",
        idle_hours=5,
        files={"AGENTS.md": "# Design system\n\nGive each component a story and a keyboard test.\n"},
        store={
            "MEMORY.md": index(lines(_DESIGN_SYSTEM)),
            "tokens.md": _TOKENS,
            "accessibility.md": _ACCESSIBILITY,
        },
        recaps=(
            "Moved Dialog to the native element and removed the focus trap.",
            "Added the quantity stepper. Its dark theme screenshots are waiting for review.",
        ),
    ),
    Project(
        "mobile-app",
        "The shop for iOS and Android, in React Native.",
        idle_hours=27,
        files={"CLAUDE.md": "# Mobile app\n\nRun `yarn verify`, and try every screen on both platforms.\n"},
        store={"MEMORY.md": index(lines(_MOBILE)), "releases.md": _RELEASES, "offline.md": _OFFLINE},
        recaps=(
            "Fixed doubled basket lines after a reconnect.",
            "Cut release 4.18. It is with internal testers; promote it if no new crashes appear.",
        ),
    ),
    Project(
        "search-service",
        "Product search and suggestions.",
        idle_hours=76,
        store={"MEMORY.md": index(lines(_SEARCH)), "reindexing.md": _REINDEXING},
        recaps=("Turned off typo tolerance for short words. Relevance rose in every locale but Finnish.",),
    ),
    Project(
        "infrastructure",
        "Terraform for every environment.",
        idle_hours=140,
        files={"AGENTS.md": "# Infrastructure\n\nPaste the plan's summary into each pull request.\n"},
        store={"MEMORY.md": index(lines(_INFRASTRUCTURE)), "backups.md": _BACKUPS},
        recaps=("Rehearsed the orders restore in 38 minutes and updated the runbook.",),
    ),
    Project("help-centre", "Help articles, edited with an app on Digitorn's Go runtime.", 50, _HELP_FILES),
)
