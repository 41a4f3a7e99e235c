// Draws a report over time with Plotly, which is fetched only when a report is first shown.

import { h } from "./dom.js";

const COLOURS = ["#1b9e77", "#d95f02", "#7570b3", "#e7298a", "#66a61e", "#e6ab02", "#1f78b4", "#a6761d"];
const MOST_IN_LEGEND = 12;
const MOST_WHOLE = 62;
const PAPER_PX = 720;
const STRIDES = [1, 2, 4, 6, 12, 24, 48, 60, 120, 240, 360];
let library;

function load() {
  return (library ??= new Promise((onload, fail) => {
    const onerror = () => ((library = null), fail(new Error("The chart could not be loaded.")));
    document.head.append(h("script", { src: "plotly.min.js", onload, onerror }));
  }));
}

// Plotly reads some tags in its text, and a model's author names its classes.
const asText = (name) => name.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

export async function chart(element, kind, now, then, signal) {
  await load();
  if (signal.aborted) return;
  // Periods are placed by their number, as the hour that repeats in autumn has the same name twice.
  const x = now.periods.map((_, index) => index);
  const oneDay = now.periods[0].start.slice(0, 10) === now.periods.at(-1).start.slice(0, 10);
  const daily = now.periods.every((each) => each.start.slice(11, 16) === "00:00");
  const names = now.periods.map(({ start }) => start.slice(oneDay && !daily ? 11 : daily ? 0 : 5, daily ? 10 : 16).replace("T", " "));
  const text = now.periods.map((each, index) => `${names[index]}, ${(100 * each.coverage).toFixed(1)}% watched`);
  const common = { x, hovertext: text, hoverinfo: "y+text+name" };
  const form = kind.stacks ? { type: "bar" } : { type: "scatter", mode: "lines+markers" };
  const { color } = getComputedStyle(element);
  const traces = [
    { x, y: now.periods.map((each) => 1 - each.coverage), type: "bar", width: 1, marker: { color: "#8882" }, hoverinfo: "skip", showlegend: false, yaxis: "y" },
    ...now.series.map(([name, y], index) => ({ ...common, ...form, y, yaxis: "y2", name: asText(name || "All"), marker: { color: COLOURS[index % COLOURS.length] } })),
    ...(then ? [{ x, y: then.whole, yaxis: "y2", name: "Earlier", mode: "lines+markers", hoverinfo: "y+name", line: { color, dash: "dot", width: 1.5 }, marker: { size: 4 } }] : []),
  ];
  // A short recording would be a sliver of its day.
  const watched = x.filter((index) => now.periods[index].coverage || then?.periods[index]?.coverage);
  const shown = x.length > MOST_WHOLE ? x.slice(Math.max(0, watched[0] - 1), watched.at(-1) + 2) : x;
  const least = shown.length / (Math.min(element.clientWidth, PAPER_PX) / (oneDay ? 70 : 110));
  const stride = STRIDES.find((each) => each >= least) ?? Math.ceil(least);
  const ticks = shown.filter((index) => index % stride === 0);
  const layout = {
    barmode: "stack",
    font: { color, family: "system-ui, sans-serif" },
    paper_bgcolor: "#0000",
    plot_bgcolor: "#0000",
    margin: { l: 52, r: 16, t: 12, b: 32 },
    showlegend: now.series.length <= MOST_IN_LEGEND,
    legend: { orientation: "h", y: 1, yanchor: "bottom", traceorder: "normal" },
    xaxis: { tickvals: ticks, ticktext: ticks.map((index) => names[index]), tickangle: 0, range: [shown[0] - 0.5, shown.at(-1) + 0.5], fixedrange: true, zeroline: false, showgrid: false },
    yaxis: { visible: false, range: [0, 1], fixedrange: true },
    yaxis2: { overlaying: "y", tickmode: "auto", title: { text: kind.columns[0][0] }, rangemode: "tozero", gridcolor: "#8884", fixedrange: true },
  };
  await Plotly.newPlot(element, traces, layout, { responsive: true, displayModeBar: false });
  const paper = matchMedia("print");
  paper.addEventListener("change", () => Plotly.relayout(element, { width: element.clientWidth, "font.color": getComputedStyle(element).color }), { signal });
  signal.addEventListener("abort", () => Plotly.purge(element));
}
