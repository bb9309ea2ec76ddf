// The clean-up queue's keys. Every form works without this.
"use strict";

(() => {
  const form = document.getElementById("cleanup");
  const ticks = () => [...form.querySelectorAll("[type=checkbox][name=ticked]")];

  // A key presses the button that names it: that for the ticked rows, else the row's own, else the page's.
  function press(key) {
    const forTicked = ticks().some((tick) => tick.checked) && form.querySelector(`[data-bulk-key="${key}"]`);
    const own = current()?.querySelector(`[data-key~="${key}"]`);
    const button = forTicked || own || form.querySelector(`[data-page-key="${key}"]`);
    button?.click();
    if (button?.matches("summary")) button.parentElement.querySelector("textarea").focus();
  }

  const keys = ["f", "1", "2", "m", "a", "d", "u", "Escape"].map((key) => [key, () => press(key)]);
  const { current, move } = rowKeys(form, () => true, Object.fromEntries(keys));

  form.addEventListener("keydown", (event) => {
    if (!event.target.matches("textarea")) return;
    if (event.key === "Escape") current().focus();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.nextElementSibling.click();
  });

  const all = document.getElementById("tick-all");
  all?.parentElement.removeAttribute("hidden");
  all?.addEventListener("change", () => ticks().forEach((tick) => (tick.checked = all.checked)));

  form.addEventListener("click", ({ target }) => {
    if (!target.matches("[data-cancel]")) return;
    target.closest(".chore").focus({ preventScroll: true });
    target.closest(".chore-preview").remove();
  });

  // A redrawn row keeps the focus, unless it is done with: then the next one is up.
  let wasOpen;
  form.addEventListener("htmx:beforeSwap", ({ target: row }) => (wasOpen = "open" in row.dataset));
  form.addEventListener("htmx:afterSwap", ({ target: row }) => {
    if (!row.matches(".chore") || (current() && current() !== row)) return;
    row.focus({ preventScroll: true });
    row.querySelector(".chore-preview")?.scrollIntoView({ block: "nearest" });
    if (wasOpen && !("open" in row.dataset)) move(1, row);
  });
})();
