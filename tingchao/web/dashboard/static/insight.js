// Fills in the parts of a page that take a moment to work out. The server has escaped what it sends.
import { OWN_HEADERS } from "./page.js";

const REST_MS = 20_000;
const REST_FACTOR = 30; // times as long as it took
const restsUntil = new WeakMap();

async function fill(place) {
  const [{ fetches: address, failed }, started] = [place.dataset, performance.now()];
  restsUntil.set(place, Infinity);
  try {
    const response = await fetch(address, { headers: OWN_HEADERS });
    if (!response.ok) throw new Error(`Status ${response.status}`);
    place.innerHTML = await response.text();
  } catch {
    place.replaceChildren(Object.assign(document.createElement("p"), { className: "quiet", textContent: failed }));
    place.dataset.posts = "";
  }
  restsUntil.set(place, performance.now() + Math.max(REST_MS, REST_FACTOR * (performance.now() - started)));
}

/** Works each part out again once it has had its rest, if the `fresh` page has other posts. */
export function followInsight(fresh) {
  for (const place of document.querySelectorAll("[data-fetches]")) {
    const { posts, fetches } = fresh.getElementById(place.id)?.dataset ?? place.dataset;
    if (posts === place.dataset.posts || performance.now() < restsUntil.get(place)) continue;
    Object.assign(place.dataset, { posts, fetches });
    fill(place);
  }
}

const fillNew = () => document.querySelectorAll("[data-fetches]").forEach((place) => restsUntil.has(place) || fill(place));

document.addEventListener("pagechange", fillNew);
fillNew();
