// Working a list of `.change` rows by keyboard, for the inbox and the clean-up queue.
"use strict";

// `isStop` says which rows j and k stop at, and `actions` what the page's own keys do.
function rowKeys(form, isStop, actions) {
  const rows = () => [...form.querySelectorAll(".change")];
  const current = () => document.activeElement.closest(".change");

  function move(step, from = current()) {
    const all = step > 0 ? rows() : rows().reverse();
    const next = all.slice(all.indexOf(from) + 1).find(isStop);
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: next.offsetHeight > innerHeight * 0.8 ? "start" : "nearest" });
  }

  const keys = {
    j: () => move(1),
    k: () => move(-1),
    x: () => current()?.querySelector("[type=checkbox][name=ticked]")?.click(),
    ...actions,
  };
  document.querySelector(".inbox-keys")?.removeAttribute("hidden");
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("textarea, select, input:not([type=checkbox])");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    // A key that is held down must not act on rows that nobody has read.
    if (!event.repeat || "jk".includes(event.key)) keys[event.key]();
  });
  return { rows, current, move };
}
