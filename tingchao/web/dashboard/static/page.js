// Fetches a page and puts it, or parts of it, in place of what is shown.

export async function fetchPage(url, signal) {
  const response = await fetch(url, { headers: { Accept: "text/html" }, signal });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!fresh.getElementById("page")) throw new Error(`Status ${response.status}`); // as from a proxy
  return { fresh, status: response.status };
}

/** Focus stays on the same control, and unfolded lists stay open. With `keepsCharts`, so do the old drawings until the new ones come. */
export function replace(old, fresh, keepsCharts = true) {
  const focused = old.contains(document.activeElement) ? selectorOf(document.activeElement) : null;
  for (const chart of old.querySelectorAll(".chart")) {
    const place = keepsCharts && fresh.querySelector(`#${chart.id}`);
    if (place && chart.dataset.width) place.replaceWith(chart);
    else window.Plotly?.purge(chart);
  }
  for (const fold of old.querySelectorAll("details[id][open]")) fresh.querySelector(selectorOf(fold))?.toggleAttribute("open", true);
  old.replaceWith(fresh);
  if (focused) fresh.querySelector(focused)?.focus({ preventScroll: true });
}

export const announceChange = () => document.dispatchEvent(new Event("pagechange"));

function selectorOf(element) {
  if (element.id) return `#${CSS.escape(element.id)}`;
  return element.href ? `[href="${CSS.escape(element.getAttribute("href"))}"]` : null;
}
