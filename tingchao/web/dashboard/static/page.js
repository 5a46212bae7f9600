// Fetches a page and puts it, or parts of it, in place of what is shown.

/** With it the server words a refusal for the reader, and leaves what to do about it to these scripts. */
export const OWN_HEADERS = { "X-Tingchao-Dashboard": "1" };

const REFRESH = "X-Tingchao-Refresh";

/** With `mayShare`, the page may be one that was made a few seconds ago for another reader. */
export async function fetchPage(url, signal, mayShare = false) {
  const response = await fetch(url, { headers: { Accept: "text/html", ...OWN_HEADERS, ...(mayShare && { [REFRESH]: "1" }) }, signal });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!fresh.getElementById("page")) throw new Error(`Status ${response.status}`); // as from a proxy
  return { fresh, status: response.status, isShared: response.headers.get(REFRESH) === "shared" };
}

/** Focus stays on the same control, and unfolded lists stay open. With `keepsCharts`, so do the old drawings until the new ones come. */
export function replace(old, fresh, keepsCharts = true) {
  const active = old.contains(document.activeElement) ? document.activeElement : null;
  const focused = active && selectorOf(active);
  for (const chart of old.querySelectorAll(".chart")) {
    const place = keepsCharts && fresh.querySelector(`#${chart.id}`);
    if (place && chart.dataset.width) place.replaceWith(chart);
    else window.Plotly?.purge(chart);
  }
  for (const fold of old.querySelectorAll("details[id][open]")) fresh.querySelector(selectorOf(fold))?.toggleAttribute("open", true);
  const twin = focused && fresh.querySelector(focused);
  if (twin && active.type === "datetime-local") return replaceAround(old, fresh, active, twin);
  old.replaceWith(fresh);
  twin?.focus({ preventScroll: true });
}

/** A time field that is moved or replaced forgets which of its parts is being typed. So it stays, and all around it changes. */
function replaceAround(old, fresh, field, twin) {
  if (old === field) return;
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  const [kept, nodes] = [[...old.children].find((child) => child.contains(field)), [...fresh.childNodes]];
  const place = nodes.findIndex((node) => node.contains(twin));
  if ((kept === field) !== (nodes[place] === twin)) return old.replaceChildren(...nodes); // it is another page
  for (const node of [...old.childNodes]) if (node !== kept) node.remove();
  kept.before(...nodes.slice(0, place));
  kept.after(...nodes.slice(place + 1));
  replaceAround(kept, nodes[place], field, twin);
}

export const announceChange = () => document.dispatchEvent(new Event("pagechange"));

/** Whether the reader has typed something there, or has a dialog open. */
export function hasUnsentInput(region) {
  const fields = region.querySelectorAll("textarea, input:not([type=range], [type=hidden], [type=file], [data-submits])");
  const isTyped = (field) => field.value !== field.defaultValue && !field.closest("dialog");
  return region.matches("dialog[open], :has(dialog[open])") || [...fields].some(isTyped);
}

function selectorOf(element) {
  if (element.id) return `#${CSS.escape(element.id)}`;
  return element.href ? `[href="${CSS.escape(element.getAttribute("href"))}"]` : null;
}
