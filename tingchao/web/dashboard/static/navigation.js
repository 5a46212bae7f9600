// Follows links and forms without a reload, so that Plotly is parsed once and a slow answer can say that it is coming.
import { complain, phrase, tell, withdraw } from "./notice.js";
import { announceChange, fetchPage, hasUnsentInput, replace } from "./page.js";
import { askToSignIn } from "./session.js";

const PATIENCE_MS = 700;
let pending = null;
let shown = new URL(location);

export const isNavigating = () => pending !== null;

/** `entry` says what becomes of the history: "push", "replace", or "pop" when the browser has moved already. */
export async function show(address, { entry = "push", toTop = false, form = null } = {}) {
  const url = new URL(address, location);
  pending?.abort();
  const request = (pending = new AbortController());
  const slow = setTimeout(() => tell("busy", phrase("loading")), PATIENCE_MS);
  document.body.ariaBusy = "true";
  try {
    const { fresh, status } = await fetchPage(url, request.signal);
    if (entry === "push" && [400, 422].includes(status)) return complain(form, phrase("refused") + fresh.getElementById("cause").textContent);
    if (status === 401 && form && hasUnsentInput(form) && askToSignIn(() => show(url, { form }))) return;
    if (entry === "push" && url.href !== location.href) {
      history.replaceState({ scrollY }, "");
      history.pushState(null, "", url);
    }
    const isSameView = url.pathname === shown.pathname;
    const keepsCharts = isSameView && fresh.documentElement.lang === document.documentElement.lang;
    const was = scrollY;
    shown = url;
    document.title = fresh.title;
    document.documentElement.lang = fresh.documentElement.lang;
    replace(document.getElementById("page"), fresh.getElementById("page"), keepsCharts);
    if (!isSameView) document.getElementById("main").focus({ preventScroll: true });
    if (!isSameView) withdraw("undoable");
    scrollTo(0, entry === "pop" ? (history.state?.scrollY ?? 0) : isSameView && !toTop ? was : 0);
    if (url.hash && entry === "push") document.getElementById(url.hash.slice(1))?.scrollIntoView({ block: "nearest" });
    withdraw("trouble", "refusal");
    announceChange();
  } catch {
    if (!request.signal.aborted) tell("trouble", phrase("unreachable"));
  } finally {
    clearTimeout(slow);
    if (pending === request) {
      pending = null;
      document.body.ariaBusy = null;
      withdraw("busy");
    }
  }
}

/** With `data-keeps-query`, a form changes only the parameters that it has fields for. */
function addressOf(form, submitter) {
  const url = new URL(form.getAttribute("action") ?? location.pathname, location);
  if ("keepsQuery" in form.dataset) {
    url.search = location.search;
    for (const name of ["page", "ignored", ...[...form.elements].map((field) => field.name)]) url.searchParams.delete(name);
  }
  for (const [name, value] of new FormData(form, submitter)) if (value) url.searchParams.append(name, value);
  if (submitter?.name && !url.searchParams.has(submitter.name)) url.searchParams.set(submitter.name, submitter.value);
  return url;
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  if (!link || !isPlain || link.origin !== location.origin || link.matches("[download], [target], [href^='#']")) return;
  event.preventDefault();
  show(link.href, { toTop: "toTop" in link.dataset });
});

document.addEventListener("submit", (event) => {
  if (event.target.dataset.send || event.submitter?.dataset.send) return;
  event.preventDefault();
  show(addressOf(event.target, event.submitter), { form: event.target });
});

addEventListener("popstate", () => {
  if (location.pathname + location.search !== shown.pathname + shown.search) show(location, { entry: "pop" });
});
