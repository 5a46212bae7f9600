// Draws each embedded chart in the widest of its layouts that fits, and again when that changes.
const config = JSON.parse(document.getElementById("chart-config").textContent);

function draw(holder) {
  const layouts = JSON.parse(holder.querySelector("script").textContent);
  const plot = document.createElement("div");
  let drawnAt = 0;
  holder.querySelector(".chart-fallback").replaceWith(plot);
  holder.style.overflowX = "auto";
  const redraw = () => {
    const room = holder.clientWidth;
    if (!room || room === drawnAt) return;
    drawnAt = room;
    const { width, figure } = layouts.findLast((layout) => layout.width <= room) ?? layouts[0];
    const { data, layout } = structuredClone(figure);
    Plotly.newPlot(plot, data, { ...layout, width: Math.max(room, width) }, config).then(() => {
      holder.dataset.drawn = room;
    });
  };
  new ResizeObserver(() => requestAnimationFrame(redraw)).observe(holder);
  redraw();
}

document.querySelectorAll(".chart").forEach(draw);
