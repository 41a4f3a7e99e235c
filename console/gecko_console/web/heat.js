// Where objects spent their time, and some of their paths, over the camera's picture.

import { get, showFrame } from "./api.js";
import { h, s } from "./dom.js";

const [COLUMNS, ROWS] = [32, 18];
const TRIES = 10;

export function heatMap(camera, { heat, paths }, signal) {
  const most = Math.max(...Object.values(heat));
  const cells = Object.entries(heat).map(([cell, seconds]) => {
    const warmth = Math.sqrt(seconds / most);
    return s("rect", { x: cell % COLUMNS, y: Math.floor(cell / COLUMNS), width: 1, height: 1, fill: `hsl(${60 - 60 * warmth} 100% 50%)`, opacity: 0.2 + 0.6 * warmth });
  });
  const lines = paths.map((path) => s("polyline", { points: path.map(([x, y]) => `${x * COLUMNS},${y * ROWS}`).join(" ") }));
  const layers = { "Heat map": s("g", { class: "heat" }, cells), Paths: s("g", { class: "paths" }, lines) };
  const [image, blank] = [h("img", { alt: "" }), h("span", {}, "The camera has no picture now.")];
  const svg = s("svg", { viewBox: `0 0 ${COLUMNS} ${ROWS}`, preserveAspectRatio: "none", role: "img", "aria-label": "Where objects were" }, Object.values(layers));
  const toggle = ([name, layer]) =>
    h("label", {}, h("input", { type: "checkbox", checked: true, onchange: ({ target }) => layer.toggleAttribute("hidden", !target.checked) }), name);
  async function showSnapshot() {
    const events = await get("events", { namespace: camera.namespace, camera: camera.name, limit: 10 });
    const latest = events.findLast((each) => each.data.snapshot);
    if (!latest) return;
    image.onload = () => blank.replaceWith(image);
    image.src = `v1/snapshots/${latest.data.snapshot}`;
  }
  (async () => {
    for (let tries = 0; tries < TRIES && !signal.aborted; tries++) {
      if (await showFrame(image, camera)) return blank.replaceWith(image);
      if (!tries) await showSnapshot();
      await new Promise((wake) => setTimeout(wake, 2000));
    }
  })().catch(() => {}); // the figures stand without the picture
  return h("figure", {}, h("div", { class: "canvas" }, blank, svg), h("figcaption", { class: "actions" }, Object.entries(layers).map(toggle), h("span", {}, "Red is where objects stayed longest.")));
}
