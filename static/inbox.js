// The inbox's keys, and word of new changes. Every form works without this.
"use strict";

(() => {
  const POLL_MS = 2000;
  const form = document.getElementById("inbox");
  if (!form) return;
  const cards = () => [...form.querySelectorAll(".change")];
  const current = () => document.activeElement.closest(".change");

  function move(step, from = current()) {
    const all = step > 0 ? cards() : cards().reverse();
    const next = all.slice(all.indexOf(from) + 1).find((card) => card.dataset.version);
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: next.offsetHeight > innerHeight * 0.8 ? "start" : "nearest" });
  }

  function accept() {
    if (form.querySelector("[name=ticked]:checked")) document.getElementById("accept-ticked").click();
    else current()?.querySelector("[name=one]")?.click();
  }

  const keys = {
    j: () => move(1),
    k: () => move(-1),
    x: () => current()?.querySelector("[name=ticked]")?.click(),
    a: accept,
  };
  document.querySelector(".inbox-keys")?.removeAttribute("hidden");
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("textarea, select, input:not([type=checkbox])");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    // A key that is held down must not accept files that nobody has read.
    if (!event.repeat || "jk".includes(event.key)) keys[event.key]();
  });

  // A redrawn card keeps the focus, unless it is done with: then the next one is up.
  form.addEventListener("htmx:afterSwap", ({ target: card }) => {
    if (!card.matches(".change") || (current() && current() !== card)) return;
    card.focus({ preventScroll: true });
    if (!card.dataset.version && !card.querySelector("[name=undo]")) move(1, card);
  });

  // Not by htmx: a failed poll would raise the page's error notice, and scroll to it.
  async function poll() {
    const link = document.getElementById("news");
    const shown = cards().flatMap(({ dataset }) => (dataset.version ? `&shown=${dataset.version}` : []));
    let text;
    try {
      const response = await fetch(form.dataset.news + shown.join(""), { redirect: "error" });
      const { count } = await response.json();
      text = count ? `Show ${count} new change${count === 1 ? "" : "s"}` : "";
    } catch {
      text = "Not live: reload";
    }
    if (link.textContent !== text) link.textContent = text;
    link.hidden = !text;
  }

  async function watch() {
    if (!document.hidden) await poll();
    setTimeout(watch, POLL_MS);
  }
  if (form.dataset.news) setTimeout(watch, POLL_MS);
})();
