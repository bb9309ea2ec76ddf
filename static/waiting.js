// The navigation's counts. They are asked for after the page has loaded, so that no page waits for them.
"use strict";

const siteNavigation = document.querySelector("[data-waiting]");
let latestAsking = 0;

async function showWaiting() {
  const asking = ++latestAsking;
  // Without an answer there is no count, since an old one could be wrong.
  const waiting = await fetch(siteNavigation.dataset.waiting, { redirect: "manual" })
    .then((response) => (response.ok ? response.json() : {}))
    .catch(() => ({}));
  if (asking !== latestAsking) return;
  for (const link of siteNavigation.querySelectorAll("[data-counts]")) {
    const { count, sentence } = waiting[link.dataset.counts] ?? {};
    link.querySelector(".waiting-count")?.remove();
    link.removeAttribute("title");
    if (!count) continue;
    const badge = Object.assign(document.createElement("span"), { className: "waiting-count", ariaHidden: "true" });
    badge.textContent = count > 99 ? "99+" : count;
    link.append(badge);
    link.title = sentence; // A screen reader reads it as the link's description.
  }
  // The audit's page counts findings, so without this it would not show the number on its link.
  const tile = document.getElementById("waiting-groups");
  if (!tile) return;
  const groups = waiting.audit?.count ?? 0;
  tile.hidden = !groups;
  tile.querySelector("b").textContent = `${groups.toLocaleString("en")} group${groups === 1 ? "" : "s"}`;
}

if (siteNavigation) {
  window.addEventListener("pageshow", showWaiting);
  document.addEventListener("visibilitychange", () => document.hidden || showWaiting());
  // The element that sent a form may be gone once its answer is drawn, and its events with it.
  document.addEventListener("htmx:beforeOnLoad", ({ detail: { requestConfig } }) => {
    const isPressed = ["submit", "click"].includes(requestConfig.triggeringEvent?.type); // A preview is not.
    if (requestConfig.verb !== "get" && isPressed) showWaiting();
  });
}
