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

// In a table that is too wide, each row's name moves above its figures, and those wrap. A table without names scrolls.
// Many browsers hide their scroll bars, so a note beneath it says so.
function fitTables() {
  for (const sheet of document.querySelectorAll(".sheet:not(details:not([open]) *)")) {
    const overflows = () => sheet.scrollWidth > sheet.clientWidth + 1;
    sheet.classList.remove("stacked", "wide");
    sheet.classList.toggle("stacked", overflows() && sheet.querySelector("th").matches(".text"));
    const isWide = overflows();
    const isLong = sheet.scrollHeight > sheet.clientHeight + 1;
    const rows = sheet.querySelectorAll("tbody tr").length;
    const notes = [isLong && `Scroll down for all ${rows} rows.`, isWide && "Scroll sideways for more columns."];
    sheet.classList.toggle("wide", isWide);
    sheet.nextElementSibling.textContent = notes.filter(Boolean).join(" ");
  }
}

addEventListener("resize", fitTables);
document.addEventListener("toggle", fitTables, true);
fitTables();

// A long table opens at its answer.
for (const cell of document.querySelectorAll(".sheet td.good:first-child")) {
  cell.closest(".sheet").scrollTop = cell.offsetTop - 200;
}

document.addEventListener("toggle", drawCharts, true);
document.addEventListener("click", ({ target }) => {
  if (target.hash) document.getElementById(target.hash.slice(1)).open = true;
});
drawCharts();
