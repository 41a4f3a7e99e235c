// The models as a family tree, the classes that are defined in words, and each query's accuracy over time.

import { get } from "./api.js";
import { empty, groupBy, h, namer, plural, put, s, when } from "./dom.js";

export async function zoo(page) {
  page.every(5, async () => {
    const [site, points] = await Promise.all([page.site(), get("accuracy")]);
    const name = namer(points);
    const series = groupBy(points, (each) => name(each.namespace, each.query));
    const known = new Set(site.models.map((each) => each.name));
    const children = groupBy(site.models, (each) => (known.has(each.parent) && each.parent !== each.name ? each.parent : null));
    const tree = (parent) => children.has(parent) && h("ul", { class: "tree" }, children.get(parent).map((each) => h("li", {}, model(each, site.streams), tree(each.name))));
    const learning = site.streams.filter((each) => each.learning);
    const described = site.queries.filter((each) => each.descriptions?.length);
    put(
      page.root,
      described.length > 0 && [h("h2", {}, "Classes in words"), described.map((each) => words(each, namer(site.queries)))],
      h("h2", {}, "Accuracy against the golden model"),
      series.size
        ? h("section", { class: "grid" }, [...series].map(([query, own]) => chart(query, own)))
        : empty("Not measured yet", "With a zoo, random frames of live cameras are checked, and each query’s F1 is drawn here."),
      h("h2", {}, "Lineage"),
      tree(null) || empty("No models", "The chart installs the generic one."),
      learning.length > 0 && [h("h2", {}, "Retraining"), h("ul", { class: "card rows" }, learning.map((each) => h("li", {}, h("div", {}, each.camera), h("div", { class: "wide" }, each.learning))))],
    );
  });
}

function words({ namespace, name, health, descriptions, sheet }, named) {
  const states = { NothingFound: "Nothing found" };
  const row = ({ name, state, frames, objects, agreement }) =>
    h(
      "div",
      { class: "heading" },
      h("span", {}, `${name}: ${objects} found in ${plural(frames, "frame")}${agreement == null ? "" : ` · agreement with the teacher ${agreement.toFixed(2)}`}`),
      h("span", { class: `badge ${state === "Learned" ? "good" : state === "Learning" ? "" : "bad"}` }, states[state] ?? state),
    );
  return h(
    "article",
    { class: "card model" },
    h("strong", {}, named(namespace, name)),
    descriptions.map(row),
    descriptions.some((each) => each.state !== "Learned") && h("span", {}, health.message),
    sheet && h("img", { src: `v1/sheets/${sheet}`, alt: `What the teacher found for ${name}` }),
  );
}

function model({ name, stage, learned, health }, streams) {
  const serving = streams.filter((each) => each.model === name).length;
  const classes = learned && [...new Set(learned.checked.flat())].join(", ");
  const cost = learned?.cost ? ` · ${Math.round(100 * learned.cost)}% of the generic model's CPU` : "";
  const isDescribed = Object.keys(learned?.descriptions ?? {}).length > 0;
  const f1 = learned && (isDescribed ? `Agreement with the teacher ${learned.f1.toFixed(2)}` : `F1 ${learned.parentF1.toFixed(2)} → ${learned.f1.toFixed(2)}`);
  const source = learned?.cameras?.length > 1 ? plural(learned.cameras.length, "camera") : learned?.camera;
  const state = !health.ready ? health.reason : serving ? plural(serving, "stream") : (stage ?? "Unused");
  return h(
    "article",
    { class: "card model" },
    h("div", { class: "heading" }, h("strong", {}, name), h("span", { class: `badge ${!health.ready || stage === "RolledBack" ? "bad" : serving ? "good" : ""}`, title: health.message }, state)),
    h("span", {}, learned ? `${f1} on ${learned.heldOutFrames} held-out frames${cost} · ${classes} · from ${source}` : "Not retrained here"),
    stage && stage !== "Promoted" && h("span", {}, health.message),
  );
}

function chart(query, points) {
  const [first, last] = [points[0], points.at(-1)];
  const floor = Math.min(0.5, Math.floor(10 * Math.min(...points.map((each) => each.f1))) / 10);
  const y = (f1) => 100 - (100 * (f1 - floor)) / (1 - floor);
  const line = points.length > 1 ? points.map((each) => [(100 * (each.timeS - first.timeS)) / (last.timeS - first.timeS || 1), y(each.f1)]) : [[0, y(last.f1)], [100, y(last.f1)]];
  return h(
    "article",
    { class: "card chart" },
    h("div", { class: "heading" }, h("strong", {}, query), h("span", { class: "figure" }, `F1 ${last.f1.toFixed(2)} on ${plural(last.frames, "frame")}`)),
    h(
      "div",
      { class: "plot" },
      h("div", { class: "scale" }, h("span", {}, "1.0"), h("span", {}, floor.toFixed(1))),
      s("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": `F1 of ${query}` }, s("polyline", { points: line.join(" ") })),
    ),
    h("div", { class: "axis" }, h("span", {}, when(1000 * first.timeS)), h("span", {}, when(1000 * last.timeS))),
  );
}
