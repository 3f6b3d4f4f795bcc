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
    // Plotly's own dragging would keep a finger from scrolling the page.
    const isTouched = matchMedia("(pointer: coarse)").matches;
    if (isTouched) figure.layout.dragmode = false;
    const config = isTouched ? { ...CONFIG, displayModeBar: false } : CONFIG;
    if (figure.lanes) await drawTimeline(chart, figure, config);
    else await Plotly.newPlot(chart, figure.data, figure.layout, config);
    if (isTouched) zoomByTouch(chart);
    chart.on("plotly_click", ({ points: [{ customdata }] }) => customdata && followRequest(chart, customdata));
    chart.dataset.state = "drawn";
  }
}

// A finger that drags sideways zooms, and two taps go back. One that drags up or down is left to the browser.
function zoomByTouch(chart) {
  const band = Object.assign(document.createElement("div"), { className: "selection" });
  const whole = chart.layout.xaxis.autorange ? { "xaxis.autorange": true } : { "xaxis.range": [...chart.layout.xaxis.range] };
  const place = (event) => event.clientX - chart.getBoundingClientRect().left;
  let from = null;
  let lastTap = -Infinity;
  chart.addEventListener("pointerdown", (event) => (from = place(event)));
  chart.addEventListener("pointermove", (event) => {
    if (from === null) return;
    band.style.left = `${Math.min(from, place(event))}px`;
    band.style.width = `${Math.abs(from - place(event))}px`;
    chart.append(band);
  });
  for (const type of ["pointerup", "pointercancel"]) {
    chart.addEventListener(type, (event) => {
      const ends = [from, place(event)].sort((a, b) => a - b);
      const axis = chart._fullLayout.xaxis;
      band.remove();
      from = null;
      if (type === "pointercancel") return;
      if (ends[1] - ends[0] > 12) Plotly.relayout(chart, { "xaxis.range": ends.map((x) => axis.p2r(x - axis._offset)) });
      else if (event.timeStamp - lastTap < 400) Plotly.relayout(chart, structuredClone(whole));
      else lastTap = event.timeStamp;
    });
  }
}

// Takes the timeline of the same scenario to a request whose dot was clicked.
function followRequest(chart, request) {
  const charts = (chart.closest("details") ?? document).querySelectorAll(".chart");
  [...charts].find((each) => each.follow)?.follow(request);
}

// A table that is too large scrolls. Many browsers hide their scroll bars, so a note beneath it says so.
function fitTables() {
  for (const sheet of document.querySelectorAll(".sheet:not(details:not([open]) *)")) {
    const isWide = sheet.scrollWidth > sheet.clientWidth + 1;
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
