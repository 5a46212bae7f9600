// The server renders every page. These modules draw its charts, keep it fresh, and send the analyst's changes.
import "./actions.js";
import "./controls.js";
import "./insight.js";
import "./live.js";
import "./upload.js";
import { drawCharts } from "./charts.js";
import { show } from "./navigation.js";

document.addEventListener("pagechange", drawCharts);
document.addEventListener("subjectchosen", (event) => show(event.detail));
drawCharts();
