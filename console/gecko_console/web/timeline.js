// Counts over time as bars. A click on one narrows the search to its stretch.

import { h, plural, s, when } from "./dom.js";

export function timeline(counts, startMs, endMs, stepS, zoom, summary) {
  const stepMs = 1000 * stepS;
  const first = Math.floor(startMs / stepMs);
  const steps = Math.floor(endMs / stepMs) - first + 1;
  const most = Math.max(...counts.map((each) => each.count));
  const bars = counts.map(({ time, count }) => {
    const from = new Date(time);
    const [x, height] = [Math.round(from / stepMs) - first, Math.max(3, (100 * count) / most)];
    return s(
      "g",
      { onclick: () => zoom(from, new Date(+from + stepMs)) },
      s("title", {}, `${plural(count, "event")} from ${when(from)}`),
      s("rect", { class: "target", x, width: 1, height: 100 }),
      s("rect", { class: "bar", x: x + 0.1, y: 100 - height, width: 0.8, height }),
    );
  });
  return [
    s("svg", { viewBox: `0 0 ${steps} 100`, preserveAspectRatio: "none", role: "img", "aria-label": summary }, bars),
    h("div", { class: "axis" }, h("span", {}, when(startMs)), h("strong", {}, summary), h("span", {}, when(endMs))),
  ];
}
