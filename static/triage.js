// Ticking and keys in the audit's lists. Every form works without this.
"use strict";

(() => {
  const results = document.getElementById("results"); // A filter replaces all that is inside it.
  const one = (selector) => results.querySelector(selector);
  const ticks = () => [...results.querySelectorAll("[name=ticked]")];
  const ticked = () => ticks().filter((tick) => tick.checked);

  function tally() {
    const all = one("[name=matching]");
    if (!all) return;
    const count = all.checked ? Number(all.value) : ticked().reduce((sum, tick) => sum + Number(tick.dataset.size), 0);
    one("[data-tally]").textContent = count ? `${count.toLocaleString("en")} ticked` : "";
    const page = one("[data-tick-page]");
    if (page) page.checked = ticked().length > 0 && ticked().length === ticks().length;
  }

  let previous;
  results.addEventListener("click", ({ target, shiftKey }) => {
    if (target.matches("[name=matching], [data-tick-page]")) {
      for (const tick of ticks()) tick.checked = target.checked;
    } else if (target.matches("[name=ticked]")) {
      const [from, to] = [previous, target].map((tick) => ticks().indexOf(tick)).sort((a, b) => a - b);
      if (shiftKey && from >= 0) for (const tick of ticks().slice(from, to + 1)) tick.checked = target.checked;
      previous = target;
    } else return;
    // A row that is not ticked must never be swept up with all that match.
    if (!target.checked) one("[name=matching]").checked = false;
    tally();
  });

  // With nothing ticked, a key acts on the row that has the focus.
  function press(key) {
    const button = one(`[data-key="${key}"]`);
    const isAnyTicked = () => ticked().length || one("[name=matching]").checked;
    if (button && !isAnyTicked()) current()?.querySelector("[name=ticked]")?.click();
    if (button && isAnyTicked()) button.click();
  }

  const { current } = rowKeys(results, () => true, {
    ...Object.fromEntries([..."fwra"].map((key) => [key, () => press(key)])),
    o: () => current()?.querySelector("[data-open]").click(),
    // Only the action that the page has just announced, so that a stray key undoes nothing old.
    u: () => document.querySelector('[data-key="u"]')?.click(),
  });

  function prepare() {
    one("[data-tick-page]")?.parentElement.removeAttribute("hidden");
    one(".inbox-keys")?.removeAttribute("hidden");
    tally();
  }
  results.addEventListener("htmx:afterSwap", prepare);
  window.addEventListener("pageshow", prepare);
  prepare();
})();
