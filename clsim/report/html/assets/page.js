// Draws the charts one after another, top first. Those in a closed fold wait until it opens.
"use strict";

const CONFIG = {
  responsive: true,
  displaylogo: false,
  showTips: false,
  doubleClick: "reset",
  // Named one by one, since Plotly's own choice may offer to upload the chart.
  modeBarButtons: [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]],
};

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (char) => char.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function drawCharts() {
  for (const chart of document.querySelectorAll(".chart")) {
    if (chart.dataset.state || chart.closest("details:not([open])")) continue;
    chart.dataset.state = "drawing";
    const figure = await unpack(chart.nextElementSibling.textContent);
    // A finger that drags should scroll the page. The chart's buttons still zoom.
    if (matchMedia("(pointer: coarse)").matches) figure.layout.dragmode = false;
    if (figure.lanes) await drawTimeline(chart, figure, CONFIG);
    else await Plotly.newPlot(chart, figure.data, figure.layout, CONFIG);
    chart.dataset.state = "drawn";
  }
}

document.addEventListener("toggle", drawCharts, true);
document.addEventListener("click", ({ target }) => {
  if (target.hash) document.getElementById(target.hash.slice(1)).open = true;
});
drawCharts();
