// The lanes of the timeline, drawn again for each zoom: single commands where few are in view, else their number.
// lanes.py describes the data. All text in it is already escaped for Plotly.
"use strict";

const MOST_BARS = 1200; // in a lane
const MOST_BARS_IN_ALL = 4000;
const BINS = 400;
const STATES = ["", "failed", "never completed"];
const STAMPS = ["QUEUED", "SUBMIT", "START", "END", "COMPLETE"];

function unitOf(ns) {
  return [["s", 1e9], ["ms", 1e6], ["us", 1e3]].find(([, size]) => ns >= size) ?? ["ns", 1];
}

function duration(ns) {
  const [unit, size] = unitOf(ns);
  return `${Number((ns / size).toPrecision(4))} ${unit}`;
}

// Gives a function that writes times to the nanosecond, all in the unit that suits the latest.
function exactTimes(latest) {
  const [unit, size] = unitOf(latest);
  return (ns) => `${Number((ns / size).toFixed(9))} ${unit}`;
}

function number(value) {
  return value.toLocaleString("en", value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
}

function restoreStamps(lane) {
  for (const column of [lane.id, lane.parent, lane.thread, lane.buffer, lane.request, lane.start]) {
    for (let k = 1; k < column.length; k++) column[k] += column[k - 1];
  }
  lane.queued = lane.start.map((start, k) => start - lane.wait[k]);
  lane.end = lane.start.map((start, k) => start + lane.run[k]);
  lane.complete = lane.end.map((end, k) => end + lane.tail[k]);
}

// Gives each command in view the first row that is free. Null if there are too many, or they need too many rows.
function arrange(from, to, [low, high], mostBars, mostRows) {
  const shown = [];
  for (let k = 0; k < from.length; k++) {
    if (from[k] <= high && to[k] >= low && shown.push(k) > mostBars) return null;
  }
  shown.sort((a, b) => from[a] - from[b]);
  const freeAt = [];
  const rows = shown.map((k) => {
    const free = freeAt.findIndex((time) => time <= from[k]);
    const row = free < 0 ? freeAt.length : free;
    freeAt[row] = to[k];
    return row;
  });
  return freeAt.length > mostRows ? null : { shown, rows, count: freeAt.length };
}

function describe(lane, k, { names, places, streams }) {
  const lines = [`<b>${names[lane.name[k]]}</b> #${lane.id[k]}`];
  if (lane.state[k]) lines.push(`<b>${STATES[lane.state[k]]}</b>`);
  if (lane.critical[k]) lines.push("on the critical path");
  if (lane.stream[k] >= 0) lines.push(`request ${number(lane.request[k])} of ${streams[lane.stream[k]]}`);
  const host = lane.thread[k] > 0 && lane.stream[k] < 0 ? `thread ${lane.thread[k]} of the host` : "the host";
  lines.push(`from ${lane.parent[k] < 0 ? host : `#${lane.parent[k]}`}`);
  if (places[lane.place[k]]) lines.push(places[lane.place[k]]);
  if (lane.buffer[k] >= 0) lines.push(`in the command buffer that begins with #${lane.buffer[k]}`);
  if (lane.groups[k]) lines.push(`work-groups: ${number(lane.groups[k])}`);
  const times = [lane.queued[k], lane.queued[k] + lane.submit[k], lane.start[k], lane.end[k], lane.complete[k]];
  const exactly = exactTimes(lane.complete[k]);
  STAMPS.forEach((name, n) => lines.push(lane.reached[k] & (1 << n) ? `${name} at ${exactly(times[n])}` : `no ${name}`));
  if (lane.state[k]) return lines.join("<br>");
  const reported = (time, more) => duration(time) + (more ? ` (reported as ${duration(time + more)})` : "");
  lines.push(
    `START-QUEUED: ${duration(lane.wait[k])}`,
    `END-START: ${reported(lane.run[k], lane.run_bias[k])}`,
    `COMPLETE-START: ${reported(lane.run[k] + lane.tail[k], lane.whole_bias[k])}`,
  );
  return lines.join("<br>");
}

// While a request is followed, the commands of the others fade.
function isFaded(lane, k, { followed }) {
  return followed && (lane.stream[k] !== followed[0] || lane.request[k] !== followed[1]);
}

function bars(lane, figure, { shown, rows, count }, phases) {
  const pitch = Math.min(lane.height / count, 20);
  const texts = shown.map((k) => describe(lane, k, figure));
  const thickness = pitch > 3 ? pitch * 0.78 : pitch;
  const opacity = shown.map((k) => (isFaded(lane, k, figure) ? 0.18 : 1));
  const phase = (from, to, width, marker) => ({
    type: "bar",
    orientation: "h",
    base: shown.map((k) => from[k] / figure.unit),
    x: shown.map((k) => (to[k] - from[k]) / figure.unit),
    y: rows.map((row) => lane.top + (row + 0.5) * pitch),
    width,
    marker: { ...marker, opacity },
    hovertext: texts,
    hoverinfo: "text",
  });
  const looks = (k) => figure.looks[lane.family[k]];
  const colours = shown.map((k) => (lane.state[k] ? figure.alarm : looks(k).colour));
  // An outline keeps a short command visible, and parts it from the next.
  const line = {
    color: shown.map((k, n) => (lane.critical[k] ? figure.ink : pitch > 3 ? looks(k).edge : colours[n])),
    width: shown.map((k) => (lane.critical[k] ? 1.5 : 0.5)),
  };
  const waits = { color: shown.map((k) => (lane.state[k] ? figure.alarm : figure.waiting)) };
  return [
    phases > 2 && phase(lane.queued, lane.start, Math.max(1, thickness / 5), waits),
    phases > 1 && phase(lane.end, lane.complete, thickness, { color: shown.map((k) => looks(k).pale) }),
    phase(lane.start, lane.end, thickness, { color: colours, line }),
  ].filter(Boolean);
}

// For each bin, the mean number of commands that are between two stamps.
function meanCounts(lane, from, to, [low, high]) {
  const steps = new Float64Array(BINS + 2);
  const step = (time, change) => {
    const at = Math.min(Math.max(((time - low) / (high - low)) * BINS, 0), BINS);
    steps[Math.floor(at)] += change * (1 - (at % 1));
    steps[Math.floor(at) + 1] += change * (at % 1);
  };
  for (let k = 0; k < from.length; k++) {
    step(from[k], lane.weight[k]);
    step(to[k], -lane.weight[k]);
  }
  let sum = 0;
  return Array.from(steps.subarray(0, BINS), (change) => ((sum += change) < 1e-6 ? 0 : sum));
}

function areas(lane, figure, view) {
  const queued = meanCounts(lane, lane.queued, lane.start, view);
  const running = meanCounts(lane, lane.start, lane.end, view);
  const open = meanCounts(lane, lane.start, lane.complete, view);
  const peak = Math.max(...open);
  const time = (bin) => view[0] + ((view[1] - view[0]) * bin) / BINS;
  const x = [0, ...open.map((_, bin) => bin + 0.5), BINS].map((bin) => time(bin) / figure.unit);
  const floor = lane.top + lane.height;
  const area = (counts, fillcolor) => ({
    type: "scatter",
    mode: "none",
    fill: "toself",
    fillcolor,
    x: [x[0], ...x, x.at(-1)],
    y: [0, counts[0], ...counts, counts.at(-1), 0].map((count) => floor - (lane.height * count) / (peak || 1)),
    hoverinfo: "skip",
  });
  const texts = open.map((_, bin) =>
    [
      `<b>${lane.title}</b> at ${duration(Math.max(0, time(bin + 0.5)))}`,
      `queued: ${number(queued[bin])}`,
      `running: ${number(running[bin])}`,
      `ended, not complete: ${number(Math.max(0, Math.round((open[bin] - running[bin]) * 1e3) / 1e3))}`,
    ].join("<br>"),
  );
  const hovers = {
    type: "scatter",
    mode: "markers",
    x: x.slice(1, -1),
    y: open.map(() => floor - lane.height / 2),
    marker: { size: lane.height, color: "rgba(0,0,0,0)", maxdisplayed: 1 },
    hovertext: texts,
    hoverinfo: "text",
  };
  const { running: mostRunning, open: mostOpen } = lane.peaks;
  const more = mostOpen > mostRunning ? `, ${number(mostOpen)} started and not complete` : "";
  const note = `mean counts; at the run's peak ${number(mostRunning)} running at once${more}`;
  return [[area(open, lane.pale), area(running, lane.colour), hovers], note];
}

// The fullest picture that stays legible, and a note on what it is.
function drawLane(lane, figure, view) {
  const most = Math.min(MOST_BARS, MOST_BARS_IN_ALL / figure.lanes.length);
  const whole = arrange(lane.queued, lane.complete, view, most, lane.height / 2);
  if (whole) return [bars(lane, figure, whole, 3), ""];
  if (figure.followed) {
    const queued = lane.queued.map((time, k) => (isFaded(lane, k, figure) ? Infinity : time));
    const own = arrange(queued, lane.complete, view, most, lane.height / 2);
    if (own?.shown.length) return [bars(lane, figure, own, 3), "this request alone"];
  }
  const started = arrange(lane.start, lane.complete, view, most, lane.height);
  if (started) return [bars(lane, figure, started, 2), "from START"];
  const running = arrange(lane.start, lane.end, view, most, lane.height / 2);
  if (running?.shown.length && view[1] - view[0] < figure.length) return [bars(lane, figure, running, 1), "START to END"];
  return areas(lane, figure, view);
}

// Repeats the ticks of the time axis in a strip above the chart, which stays in view as the page scrolls.
function drawRuler(ruler, chart, unitName) {
  const left = chart.getBoundingClientRect().left;
  const ticks = [...chart.querySelectorAll(".xtick text")].map((text) => {
    const box = text.getBoundingClientRect();
    const tick = Object.assign(document.createElement("span"), { textContent: `${text.textContent} ${unitName}` });
    tick.style.left = `${box.left + box.width / 2 - left}px`;
    return tick;
  });
  ruler.replaceChildren(...ticks);
}

async function drawTimeline(chart, figure, config) {
  const { data, layout, lanes } = figure;
  lanes.forEach(restoreStamps);
  const draw = () => {
    const view = layout.xaxis.range.map((time) => time * figure.unit);
    if (view[1] - view[0] > 1.004 * figure.length) figure.followed = null;
    caption.textContent = figure.followed ? `Following request ${number(figure.followed[1])}. Double-click to see all.` : "";
    const traces = lanes.flatMap((lane, k) => {
      const [drawn, note] = drawLane(lane, figure, view);
      const sampled = lane.stride > 1 ? `a sample of 1 in ${lane.stride}` : "";
      layout.annotations[k].text = [`<b>${lane.title}</b>`, lane.about, note, sampled].filter(Boolean).join(" · ");
      return drawn;
    });
    return Plotly.react(chart, [...traces, ...data], layout, config);
  };
  const caption = document.createElement("figcaption");
  chart.before(caption);
  await draw();
  chart.follow = async ([stream, request, arrived, done]) => {
    const margin = (done - arrived) * 0.05 + 1;
    figure.followed = lanes.some((lane) => lane.stream.includes(stream)) ? [stream, request] : null;
    await Plotly.relayout(chart, { "xaxis.range": [(arrived - margin) / figure.unit, (done + margin) / figure.unit] });
    caption.scrollIntoView();
  };
  const ruler = Object.assign(document.createElement("div"), { className: "ruler", ariaHidden: "true" });
  chart.before(ruler);
  drawRuler(ruler, chart, figure.unit_name);
  chart.on("plotly_afterplot", () => drawRuler(ruler, chart, figure.unit_name));
  chart.on("plotly_relayout", (change) => Object.keys(change).some((key) => key.startsWith("xaxis")) && draw());
}
