"""The showcase: a busy project whose index has outgrown PizzaPi's cap, and lost its newest correction."""

from memoryhub.demo.project import Project, index, lines, mingle

_FIRST = """
Install with `pnpm install --frozen-lockfile`; npm rewrites the lockfile and breaks CI.
Deploy with `make deploy-prod` from main once CI is green (see deploys.md)
Prices are integer minor units everywhere. Only `formatMoney` may divide by 100.
Checkout is a state machine; never set `order.status` directly (see checkout.md)
Sessions are signed cookies, and a guest's basket merges at sign-in (see auth.md)
The CDN keys on path, locale and currency, and on nothing else (see caching.md)
Run one browser test with `pnpm e2e --grep`; the whole suite takes 14 minutes (see testing.md)
"""

_LEARNED = """
`pnpm dev` needs the catalogue stub on port 4010. Start it with `make stubs`.
Generated GraphQL types are committed. Run `pnpm codegen` after touching any `.graphql` file.
A sold-out product returns 200 with a notice. Only a withdrawn one returns 410.
Stock counts can be 90 seconds old, so reserve at payment and not at add-to-basket.
Gift cards are a way to pay, not a discount: they apply after tax.
Percentage discounts round per line, half to even, to match the invoices from billing.
The image service accepts only the widths in `imageSizes.ts`; any other gives a 400.
Importing from `@ui/icons` pulls in all 600 icons. Import each by its own path.
Never read `window` during render. Hydration errors show only in the production build.
Redirects live in `config/redirects.csv`, and the build fails on a chain longer than one hop.
Postcode lookup has a 2 s timeout and must fall back to the manual address form.
Returns follow the policy table, not the product's category (see returns.md)
Analytics may load only after consent. Queue earlier events with `trackLater`.
Migrations run before the new code starts, so each must work with the previous release.
Create indexes on `orders` concurrently; a plain one locked checkout for four minutes.
SKUs are case-sensitive and may contain a slash. Encode them in URLs.
Delivery estimates use the warehouse's time zone, with a 14:00 cut-off.
The basket holds at most 50 lines, because the tax service rejects more.
Search suggestions wait 150 ms and cancel the request before them.
Safari drops the basket cookie inside the payment iframe. Pass the order id in the return URL.
Email templates are MJML. Preview with `pnpm mail`, and never edit `dist/mail`.
A bundle has no stock of its own: it is available when all its parts are.
Logs may hold an order id but never an address or an email.
Size charts come from the CMS and can be missing. Hide the link when they are.
Do not upgrade the payment SDK until 2024-11-30.
Use `Intl.PluralRules` for counts; Polish has forms that `count === 1` misses.
Filtered category pages are `noindex`, with the unfiltered page as canonical.
The sitemap is rebuilt at 03:00 UTC and split at 40,000 URLs.
Pre-orders are charged at dispatch, so their authorisation is renewed every six days.
Opening the basket drawer must move focus into it, and closing it must give focus back.
Preview builds share the staging database. Do not run destructive seeds from a branch.
`useBasket` is optimistic: roll back on a 409 and show the server's quantity.
Always take components from the design system before you write new ones.
A sale price needs the lowest price of the last 30 days beside it in EU markets.
Fonts are self-hosted and subset. Adding a language means running `make fonts`.
Click and collect skips the address step but still needs a billing country.
The health check must not touch the database, or a slow query restarts every pod.
Translation keys are never reused. Change the meaning, change the key.
Postcode lookup has a 5 s timeout and must fall back to the manual address form.
Voucher codes are compared in upper case with spaces removed.
Gas canisters cannot go by air, so they remove express delivery from the whole basket.
Logs may hold an order id, but never an address or an email.
Use cursor pagination for order history. Offsets timed out for trade accounts.
Source maps go to the error tracker and are left out of the public bundle.
SKUs are case-sensitive and may contain a slash. Encode them in URLs.
"""

_NEWEST = """
The payment sandbox is reset every Sunday night, which removes its saved cards.
Product videos load on click; autoplay cost 600 ms of LCP on mobile.
Store opening hours now come from the CMS, and `stores.json` is gone.
Trade accounts see prices without VAT, so their pages must bypass the CDN.
The Node 22 upgrade needs `sharp` rebuilt. Clear the CI cache if images fail.
Refunds to a gift card go back to that card, even after it has expired.
Freeze: nothing ships to checkout during the winter sale without a second reviewer.
CORRECTION: do not run `make deploy-prod` any more. It skips migrations. Use `make release`.
"""

# Name, route, seconds in the CDN, KB of script, owning team.
_PAGES = (
    ("home", "/", 300, 110, "growth"),
    ("category", "/c/[slug]", 120, 140, "discovery"),
    ("product", "/p/[slug]", 60, 165, "discovery"),
    ("search", "/search", 30, 150, "discovery"),
    ("basket", "/basket", 0, 120, "checkout"),
    ("delivery", "/checkout/delivery", 0, 135, "checkout"),
    ("payment", "/checkout/payment", 0, 190, "checkout"),
    ("confirmation", "/checkout/done", 0, 95, "checkout"),
    ("account", "/account", 0, 105, "accounts"),
    ("orders", "/account/orders", 0, 115, "accounts"),
    ("returns", "/account/returns", 0, 125, "accounts"),
    ("wishlist", "/wishlist", 0, 100, "growth"),
    ("stores", "/stores", 3600, 175, "retail"),
    ("guides", "/guides/[slug]", 1800, 80, "content"),
    ("brands", "/brands/[slug]", 600, 130, "content"),
    ("gift-cards", "/gift-cards", 900, 90, "checkout"),
    ("sale", "/sale", 45, 145, "growth"),
    ("compare", "/compare", 90, 155, "discovery"),
    ("repairs", "/repairs", 7200, 85, "retail"),
)

# Country, locale, currency, carrier, free delivery from, way to pay, address quirk.
_MARKETS = (
    ("the UK", "en-GB", "GBP", "Royal Mail", 50, "cards", "need a space in the postcode"),
    ("Ireland", "en-IE", "EUR", "An Post", 70, "cards", "may leave the Eircode empty"),
    ("Germany", "de-DE", "EUR", "DHL", 60, "invoice", "can name a Packstation in place of a street"),
    ("Austria", "de-AT", "EUR", "DPD", 75, "EPS", "often add staircase and door after slashes"),
    ("France", "fr-FR", "EUR", "Colissimo", 60, "Cartes Bancaires", "in Corsica get no express delivery"),
    ("Belgium", "nl-BE", "EUR", "bpost", 55, "Bancontact", "have a separate box number"),
    ("the Netherlands", "nl-NL", "EUR", "PostNL", 50, "iDEAL", "are looked up by postcode and number"),
    ("Denmark", "da-DK", "DKK", "GLS", 500, "MobilePay", "put floor and side after the number"),
    ("Sweden", "sv-SE", "SEK", "PostNord", 700, "Swish", "need a mobile number for pickup"),
    ("Norway", "nb-NO", "NOK", "Bring", 900, "Vipps", "keep the postcode's leading zero"),
    ("Finland", "fi-FI", "EUR", "Posti", 80, "bank transfer", "in Åland are outside the VAT area"),
    ("Poland", "pl-PL", "PLN", "InPost", 300, "BLIK", "are usually a parcel locker's code"),
    ("Spain", "es-ES", "EUR", "Correos", 65, "Bizum", "in the Canaries need a customs form"),
    ("Italy", "it-IT", "EUR", "BRT", 70, "cards", "need a two-letter province"),
    ("Switzerland", "de-CH", "CHF", "Swiss Post", 120, "TWINT", "also cover Liechtenstein"),
)

_FLAGS = """
`basket_drawer` is on for everyone; the old basket page stays for visitors without JavaScript.
`express_pay` is at 25% and must stay off when the basket holds a pre-order.
`size_advisor` covers footwear only, because jackets have too little returns data.
`new_facets` changes the query string, so purge category pages when it flips.
`store_stock` calls the till system, which is offline between 02:00 and 02:30.
`split_shipments` is staff-only until the confirmation email can list two parcels.
`loyalty_points` shows a balance but cannot spend it yet.
`passkeys` needs the production domain and does nothing in preview builds.
`back_in_stock` sends at most one email per product and customer each week.
`recently_viewed` uses local storage and so waits for consent.
`rental_gear` has its own tax code and cannot share a basket with gift cards.
`queue_page` is the emergency brake for launches. Only the on-call engineer turns it on.
`avif_images` saves a third of the bytes, but emails must keep JPEG.
`guest_returns` looks an order up by number and postcode, five tries an hour.
`address_autocomplete` is billed per keystroke, so it starts at the fourth character.
`price_alerts` lost its experiment and can be removed with its table.
`trade_portal` is set per account, never by percentage.
`gift_wrap` adds an order line with no SKU, which the warehouse export must skip.
`review_photos` holds uploads for moderation and strips their location data.
`low_stock_badge` appears under five units and never for bundles.
`delivery_slots` applies to kayaks and other two-person deliveries.
"""

_TOPICS = {
    "deploys.md": """
# Deploys

Main goes to staging on every merge. Production is a manual step, on weekdays before 16:00.

| Environment | Trigger | Database | Pods |
|---|---|---|--:|
| Preview | Every pull request | Staging's | 1 |
| Staging | Merge to main | Anonymised copy, refreshed weekly | 2 |
| Production | By hand | Primary and two replicas | 12 |

## Rolling back

```sh
make releases            # the last ten, newest first
make rollback TO=r1482   # about 90 seconds
```

A rollback does not undo migrations. If the release changed page markup, purge the CDN too
(see caching.md).
""",
    "checkout.md": """
# Checkout

An order moves only through `transition(order, event)`, which also writes the audit row.

```text
basket -> addressed -> authorising -> paid -> dispatched
                           |
                           +-> declined -> addressed
```

1. Reserve stock **before** asking for payment.
   - A reservation lasts 15 minutes.
   - A 3-D Secure challenge extends it once.
2. Send the order id as the idempotency key, so that a double click charges once.
3. Wait for the webhook. The customer's redirect can arrive first, or never.

> The double charges in the spring sale came from a retry with a fresh key.

Guests and members share this flow: [[auth]] says how their baskets merge.
""",
    "auth.md": """
# Sign-in and sessions

- The session cookie is signed, `HttpOnly` and `SameSite=Lax`, and lasts 30 days.
- Changing an email or a saved card asks the customer to sign in again.
- At sign-in the guest's basket merges into the account's. For a SKU in both, the larger quantity wins.
- A password reset link works once and expires after an hour.

Pages that read the session must not be cached: see [Caching](caching.md).
""",
    "caching.md": """
# Caching

| Layer | Holds | Cleared by |
|---|---|---|
| CDN | Public pages | `make purge TAG=<tag>` |
| Redis | Prices and stock | The catalogue's change feed |
| Browser | Hashed assets | Never; the name changes |

Tag each response with the products on it, so that a price change purges only those pages:

```ts
response.headers.set("Cache-Tag", products.map((p) => `product-${p.id}`).join(","));
```

A full purge sends about 40 times the usual load to the origin. Avoid it in trading hours.
""",
    "testing.md": """
# Testing

Unit tests sit beside the code. Browser tests are in `e2e/` and run against the stubs.

```sh
pnpm test --changed
pnpm e2e --grep "guest checkout" --headed
```

## Flaky tests

- [x] Basket drawer: waited for an animation; now waits for focus
- [x] Delivery estimate: failed after 14:00; the clock is now fixed
- [ ] Store finder: map tiles are not stubbed yet
""",
}

_AGENTS = """\
# Working on the storefront

The shop that customers see: TypeScript, React and a thin Node server.

- Run `pnpm check` (types, lint and unit tests) before you say that a change is done.
- Take components from the design system before you write new ones.
- Every string that a customer reads goes through `t()`.
- Ask before adding a dependency; each page has a script budget.
"""

_APP = """\
app:
  app_id: product-copy
  name: Product copywriter
  description: Drafts product descriptions from supplier data sheets.

runtime:
  mode: conversation
  entry_agent: writer

agents:
  - id: writer
    role: assistant
    brain: {provider: ollama, model: llama3.2}
    system_prompt: |
      You draft product descriptions for an outdoor shop.
      Use only facts from the data sheet, and list any that are missing.
"""

_APP_MEMORY = """\
## House style

- British spelling, metric units, and weight in grams up to 2 kg.
- Open with what the product is for. Materials come second.
- Say "waterproof" only with a rating of 10,000 mm or more; below that, "water-resistant".
- No environmental claim without a named certificate.
"""


def _entries() -> list[str]:
    caching = [
        f"`{route}` stays in the CDN for {seconds} s; purge it with the tag `{name}`."
        if seconds
        else f"`{route}` is personal, so it must answer with `Cache-Control: no-store`."
        for name, route, seconds, _, _ in _PAGES
    ]
    budgets = [
        (
            f"CI fails when the {name} page ships more than {size} KB of script.",
            f"The {name} page has a {size} KB script budget. Load anything below the fold lazily.",
            f"Check `pnpm size {name}` after changing that page's imports; its limit is {size} KB.",
        )[number % 3]
        for number, (name, _, _, size, _) in enumerate(_PAGES)
    ]
    owners = [
        (
            f"Changes under `app/{name}/` need a review from the {team} team.",
            f"Errors on the {name} page alert the {team} team; tell them before a risky change.",
        )[number % 2]
        for number, (name, _, _, _, team) in enumerate(_PAGES)
    ]
    delivery = [
        f"Orders to {country} go by {carrier}, free from {free} {currency}."
        for country, _, currency, carrier, free, _, _ in _MARKETS
    ]
    payment = [f"Checkout in `{market[1]}` offers {market[5]} first." for market in reversed(_MARKETS)]
    addresses = [f"Addresses in {market[0]} {market[6]}." for market in (*_MARKETS[7:], *_MARKETS[:7])]
    flags = [f"Flag {flag}" for flag in lines(_FLAGS)]
    content = [
        f"Seed data for the {name} page is in `e2e/fixtures/{name}.json`; refresh it with `make fixtures`."
        for name, *_ in _PAGES[1:7]
    ]
    locales = [
        f"Missing `{locale}` strings fall back to `{parent}`, so translate there first."
        for locale, parent in (("de-AT", "de-DE"), ("de-CH", "de-DE"), ("nl-BE", "nl-NL"), ("en-IE", "en-GB"))
    ]
    shots = [
        f"The {name} page has screenshot tests at 390 and 1280 px; update them with `pnpm shots {name}`."
        for name, *_ in _PAGES[::2]
    ]
    groups = (caching, budgets[::-1], owners[9:] + owners[:9], delivery, payment, addresses, flags)
    return [*lines(_FIRST), *mingle(lines(_LEARNED), content, locales, shots, *groups), *lines(_NEWEST)]


def project() -> Project:
    return Project(
        "storefront",
        "The shop that customers see.",
        idle_hours=0.3,
        files={
            "AGENTS.md": _AGENTS,
            "app.yaml": _APP,
            ".digitorn.md": _APP_MEMORY,
            "edge/redirects.csv": "from,to\n/sale,/c/offers\n/cart,/basket\n",
        },
        earlier_names={"edge/redirects.csv": "config/redirects.csv"},
        store={"MEMORY.md": index(_entries()), **_TOPICS},
        recaps=(
            "Moved store opening hours to the CMS and removed stores.json. Holiday hours still need a field.",
            "Upgraded to Node 22. Image tests pass after rebuilding sharp.",
            "Fixed refunds to expired gift cards, with a test for part refunds.",
            "Release r1483 went out without its migration and was rolled back. Saved a correction.",
        ),
    )
