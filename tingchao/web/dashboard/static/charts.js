// Asks the page's own address for its charts, each laid out for the width that its place turned out to have.
const config = JSON.parse(document.body.dataset.plotlyConfig);
const hasMouse = matchMedia("(pointer: fine)").matches;
const drawn = new WeakMap();
let plotly = null;
let pending = null;

const holders = () => [...document.querySelectorAll(".chart")];

export async function drawCharts() {
  pending?.abort();
  const charts = holders();
  if (!charts.length) return;
  const request = (pending = new AbortController());
  const url = new URL(location);
  const widths = charts.map((chart) => chart.clientWidth);
  charts.forEach((chart, i) => url.searchParams.append("draw", `${chart.dataset.chart}:${widths[i]}`));
  try {
    const [response] = await Promise.all([fetch(url, { signal: request.signal }), loadPlotly()]);
    if (!response.ok) throw new Error(`Status ${response.status}`);
    const figures = await response.json();
    for (const [i, chart] of charts.entries()) {
      if (!request.signal.aborted) await draw(chart, figures[chart.dataset.chart], widths[i]);
    }
  } catch {
    if (!request.signal.aborted) charts.forEach((chart) => chart.classList.add("failed"));
  }
}

/** Only when a page has charts: an alert's link should open at once on a phone. */
function loadPlotly() {
  return (plotly ??= new Promise((onload, reject) => {
    const onerror = () => {
      plotly = null;
      reject(new Error("Plotly did not load"));
    };
    document.head.append(Object.assign(document.createElement("script"), { src: "/assets/plotly.min.js", onload, onerror }));
  }));
}

async function draw(chart, { data, layout }, width) {
  const isNew = !chart.dataset.width;
  const figure = JSON.stringify([data, layout, width]);
  chart.classList.remove("failed");
  if (drawn.get(chart) === figure) return; // a redraw would close a tooltip
  drawn.set(chart, figure);
  const selects = hasMouse && chart.closest("[data-selects]") && data.length;
  const dragging = selects ? { dragmode: "select", selectdirection: "h" } : {};
  // With a constant `uirevision`, a line that the reader has hidden stays hidden through updates.
  const annotations = layout.annotations?.map((label) => ({ ...label, captureevents: Boolean(label.name) }));
  await Plotly.react(chart, data, { ...layout, ...dragging, annotations, width, uirevision: location.href }, config);
  chart.dataset.width = width;
  makeLinks(chart);
  if (isNew) {
    chart.on("plotly_afterplot", () => makeLinks(chart));
    chart.on("plotly_clickannotation", ({ annotation }) => choose(annotation.name));
    chart.addEventListener("keydown", ({ key, target }) => key === "Enter" && choose(target.dataset.address));
    chart.on("plotly_click", (click) => openSubject(chart, click.points));
    chart.on("plotly_selected", (selection) => selectPeriod(chart, selection?.range?.x));
  }
}

/** A label whose name is an address leads there, by mouse, finger or keyboard. */
function makeLinks(chart) {
  for (const label of chart.querySelectorAll(".annotation")) {
    const [{ name } = {}, text] = [chart.layout.annotations[label.dataset.index], label.querySelector(".cursor-pointer")];
    if (!name || !text) continue;
    for (const pair of Object.entries({ role: "link", tabindex: 0, "data-address": name })) text.setAttribute(...pair);
  }
}

const choose = (address) => address && document.dispatchEvent(new CustomEvent("subjectchosen", { detail: address }));

/** A touch shows a tooltip, and so does a click on several curves at once. */
function openSubject(chart, points) {
  if (!hasMouse || points.length !== 1 || chart.closest("[data-selects]")) return;
  const [{ data, pointNumber, customdata: topic }] = points;
  const story = data.meta?.[pointNumber];
  choose(story ? `/stories/${story}` : topic && `/topics/${topic}`);
}

function selectPeriod(chart, range) {
  if (!range) return;
  const form = document.getElementById(chart.closest("[data-selects]").dataset.selects);
  // Plotly leaves out the parts of a time that are zero.
  const toMinute = (time) => (time + "0000-00-00 00:00".slice(time.length)).slice(0, 16).replace(" ", "T");
  const [since, until] = range.map(toMinute).sort();
  if (since === until) return;
  [form.elements.since.value, form.elements.until.value] = [since, until];
  form.requestSubmit();
}

let resizing;
new ResizeObserver(() => {
  clearTimeout(resizing);
  const isStale = (chart) => chart.dataset.width && chart.clientWidth !== Number(chart.dataset.width);
  resizing = setTimeout(() => holders().some(isStale) && drawCharts(), 200);
}).observe(document.body); // and not the window, which a scroll bar that appears does not resize
