// Keeps the parts of a page that are marked `data-live` up to date.
import { isNavigating, show } from "./navigation.js";
import { phrase, tell, withdraw } from "./notice.js";
import { announceChange, fetchPage, replace } from "./page.js";

const POLL_MS = 4000;
const IDLE_POLLS = 8; // edits and deliveries do not show in the status, so look anyway now and then
let lastStatus = "";
let idlePolls = 0;

async function poll() {
  if (document.hidden || isNavigating()) return;
  if (document.querySelector("[data-retries]")) return show(location, { entry: "replace" });
  if (!document.querySelector("[data-live]")) return;
  const status = await (await fetch("/api/status")).text();
  if (status !== lastStatus || ++idlePolls >= IDLE_POLLS) {
    await refresh();
    [lastStatus, idlePolls] = [status, 0];
  }
}

async function refresh() {
  const page = document.getElementById("page");
  const { fresh, status } = await fetchPage(location);
  if (!page.isConnected || isNavigating()) return;
  if (status === 401) return show(location, { entry: "replace" });
  if (status !== 200) throw new Error(`Status ${status}`); // the last good board is worth more than an error page
  for (const old of page.querySelectorAll("[data-live]")) {
    const region = fresh.getElementById(old.id);
    if (region && !region.isEqualNode(old) && !isInUse(old)) replace(old, region);
  }
  withdraw("trouble");
  announceChange();
}

function isInUse(region) {
  const selection = getSelection();
  const isBeingSet = region.querySelector("input:active, input[type=datetime-local]:focus");
  return isBeingSet || (!selection.isCollapsed && region.contains(selection.anchorNode));
}

async function keepPolling() {
  try {
    await poll();
  } catch {
    lastStatus = "";
    tell("trouble", phrase("unreachable"));
  }
  setTimeout(keepPolling, POLL_MS);
}

setTimeout(keepPolling, POLL_MS);
