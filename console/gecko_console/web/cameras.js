// Each camera, with a recent picture and its health.

import { showFrame } from "./api.js";
import { badge, empty, h, namer, plural, put } from "./dom.js";

const PAGE = 60;
const REFRESH_MS = 15000;

export async function cameras(page) {
  const grid = h("section", { class: "grid" });
  const search = h("input", { type: "search", "aria-label": "Find a camera", placeholder: "Find by name, label or state", oninput: () => draw() });
  const [cards, more] = [new Map(), h("div", { class: "more" })];
  let all = [];

  function draw() {
    const words = (each) => [each.namespace, each.name, each.health.reason, ...Object.values(each.labels)].join(" ").toLowerCase();
    const matching = all.filter((each) => words(each).includes(search.value.toLowerCase()));
    const name = namer(all);
    const shown = matching.slice(0, PAGE).map((camera) => {
      const key = `${camera.namespace}/${camera.name}`;
      if (!cards.has(key)) cards.set(key, card());
      return cards.get(key)(camera, name(camera.namespace, camera.name));
    });
    if (shown.length !== grid.children.length || shown.some((each, index) => each !== grid.children[index])) put(grid, shown);
    search.hidden = all.length < 7;
    put(more, !all.length ? empty("No cameras", "Apply a Camera, or make many with “gecko import cameras.csv”.") : matching.length > PAGE && `${matching.length - PAGE} more: narrow the search.`);
  }

  put(page.root, search, grid, more);
  search.hidden = true;
  page.every(2, async () => {
    all = (await page.site()).cameras;
    draw();
  });
}

function card() {
  const [image, frame, text] = [h("img", { alt: "" }), h("div", { class: "frame" }), h("div", { class: "caption" })];
  const element = h("article", { class: "card camera" }, frame, text);
  let [asked, shownMs, drawn] = [false, 0, ""];

  async function fetchPicture(camera) {
    if (Date.now() < shownMs + REFRESH_MS || !(await showFrame(image, camera).catch(() => false))) return;
    shownMs = Date.now();
    put(frame, image);
  }

  return function update(camera, name) {
    const where = new URLSearchParams({ namespace: camera.namespace, camera: camera.name });
    if (camera.queries || asked) fetchPicture(camera);
    const state = JSON.stringify([camera, name, asked]);
    if (state === drawn) return element;
    drawn = state;
    const ask = () => ((asked = true), update(camera, name));
    if (!shownMs) put(frame, camera.queries || asked ? h("span", {}, camera.health.ready ? "Waiting for a picture…" : "No picture") : h("button", { onclick: ask }, "Show a picture"));
    put(
      text,
      h("div", { class: "heading" }, h("strong", {}, name), badge(camera.health)),
      h("span", {}, [camera.resolution, camera.queries === 1 ? "1 query" : `${camera.queries} queries`, camera.spec.zones && plural(camera.spec.zones.length, "zone")].filter(Boolean).join(" · ")),
      !camera.health.ready && h("span", { class: "problem" }, camera.health.message),
      h("div", { class: "actions" }, h("a", { href: `#/events?${where}` }, "Events"), h("a", { href: `#/editor?${where}` }, "Zones and lines")),
    );
    return element;
  };
}
