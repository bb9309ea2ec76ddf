// The inbox's keys, and word of new changes. Every form works without this.
"use strict";

(() => {
  const POLL_MS = 2000;
  const form = document.getElementById("inbox");
  if (!form) return;
  const { rows: cards, current, move } = rowKeys(form, (card) => card.dataset.version, { a: accept });

  function accept() {
    if (form.querySelector("[name=ticked]:checked")) document.getElementById("accept-ticked").click();
    else current()?.querySelector("[name=one]")?.click();
  }

  // A revert leaves every row where it is, or a second click would land on another line.
  form.addEventListener("htmx:beforeSwap", ({ detail }) => {
    const button = detail.requestConfig.elt;
    if (detail.isError || !button.matches("[name=line], [name=undo]")) return;
    detail.shouldSwap = false;
    const card = button.closest(".change");
    const fresh = new DOMParser().parseFromString(detail.serverResponse, "text/html").querySelector(".change");
    const notice = fresh.querySelector(":scope > .notice");
    card.querySelector(":scope > .notice")?.remove();
    htmx.process(card.appendChild(notice));
    card.focus({ preventScroll: true });
    if (notice.matches(".error")) return;
    if (button.name === "line") card.lastReverted = button;
    markReverted(card.lastReverted, button.name === "line", notice.matches(".success") ? "Reverted" : "Pending");
    follow(card, fresh);
  });

  // The rows still name the version that was drawn, so the server must know which of them are gone.
  form.addEventListener("htmx:configRequest", ({ detail: { elt, parameters } }) => {
    const struck = elt.matches("[name=line]") ? [...elt.closest(".change").querySelectorAll(".revert:disabled")] : [];
    if (struck.length) parameters.reverted = struck.flatMap((button) => button.value.split("-").slice(2)).join("-");
  });

  function markReverted(button, isReverted, word) {
    button.disabled = isReverted;
    button.textContent = isReverted ? word : "Revert";
    button.closest(".line").classList.toggle("reverted", isReverted);
  }

  function follow(card, fresh) {
    const isSettled = !fresh.dataset.version;
    const controls = card.querySelectorAll("header :is(input, button)");
    for (const control of controls) control.disabled = isSettled;
    for (const item of card.querySelectorAll(".change-findings li")) {
      const link = item.querySelector("a").getAttribute("href");
      item.classList.toggle("reverted", !fresh.querySelector(`.change-findings a[href="${link}"]`));
    }
    card.classList.toggle("is-reverted", isSettled);
    // Accept may cover the new version only if this revert is all that it adds to the rows shown.
    const [before, now] = fresh.dataset.follows?.split("-") ?? [];
    if (before !== card.dataset.version) return;
    card.dataset.version = now;
    for (const control of controls) control.value = now;
  }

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
      const { count, looking } = await response.json();
      if (!looking && form.querySelector("[data-looking]")) location.reload();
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
