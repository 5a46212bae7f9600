// Keeps the parts of a page that are marked `data-live` up to date.
import { isNavigating, show } from "./navigation.js";
import { phrase, tell, withdraw } from "./notice.js";
import { followInsight } from "./insight.js";
import { announceChange, fetchPage, hasUnsentInput, replace } from "./page.js";
import { askToSignIn } from "./session.js";

const POLL_MS = 4000;
const HURRIED_POLL_MS = 700; // while a file loads
const SLOWEST_POLL_MS = 30_000;
const TIMEOUT_MS = 60_000; // or a server that hangs would freeze the board without a word
const IDLE_POLLS = 8; // edits and deliveries do not show in the status, so look anyway now and then
let lastStatus = "";
let idlePolls = 0;
const sources = new WeakMap(); // of each region, as the server sent it

const isHurried = () => document.querySelector("[data-hurried]");

async function poll() {
  if (document.hidden || isNavigating()) return;
  if (document.querySelector("[data-retries]")) return show(location, { entry: "replace" });
  if (!document.querySelector("[data-live]")) return;
  const status = await (await fetch("/api/status", { signal: AbortSignal.timeout(TIMEOUT_MS) })).text();
  if (status !== lastStatus || ++idlePolls >= IDLE_POLLS || isHurried()) {
    const mayBeOlder = await refresh();
    [lastStatus, idlePolls] = [mayBeOlder ? "" : status, 0];
  }
}

async function refresh() {
  const [page, address] = [document.getElementById("page"), location.href];
  const { fresh, status, isShared } = await fetchPage(location, AbortSignal.timeout(TIMEOUT_MS), !isHurried());
  if (!page.isConnected || location.href !== address || isNavigating()) return;
  if (status === 401 && hasUnsentInput(page) && askToSignIn()) return;
  if (status === 401 || status === 404) return show(location, { entry: "replace" });
  if (status !== 200) throw new Error(`Status ${status}`); // the last good board is worth more than an error page
  for (const old of page.querySelectorAll("[data-live]")) {
    const region = fresh.getElementById(old.id);
    if (!region || region.outerHTML === (sources.get(old) ?? old.outerHTML) || isInUse(old)) continue;
    sources.set(region, region.outerHTML);
    replace(old, region);
  }
  document.title = fresh.title;
  followInsight(fresh);
  withdraw("trouble");
  announceChange();
  return isShared;
}

function isInUse(region) {
  const selection = getSelection();
  const isBeingSet = region.querySelector("input:active, input[type=datetime-local]:focus, .menu[open]") || hasUnsentInput(region);
  return isBeingSet || (!selection.isCollapsed && region.contains(selection.anchorNode));
}

async function keepPolling() {
  const started = performance.now();
  try {
    await poll();
  } catch {
    lastStatus = "";
    tell("trouble", phrase("unreachable"));
  }
  // A server that answers slowly is asked less often, since it shares its processor with the tracker.
  pollAfter(Math.min(Math.max(isHurried() ? HURRIED_POLL_MS : POLL_MS, 4 * (performance.now() - started)), SLOWEST_POLL_MS));
}

let timer;
function pollAfter(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(keepPolling, milliseconds);
}

document.addEventListener("pagechange", () => isHurried() && pollAfter(HURRIED_POLL_MS));
pollAfter(isHurried() ? HURRIED_POLL_MS : POLL_MS);
