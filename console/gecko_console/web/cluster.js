// Nodes with their models and streams, queries with their sinks, and each decision with its reason.

import { get } from "./api.js";
import { badge, empty, groupBy, h, namer, percent, put, when } from "./dom.js";

export async function cluster(page) {
  page.every(2, async () => {
    const [site, happenings] = await Promise.all([page.site(), get("happenings")]);
    const name = namer([...site.cameras, ...site.queries]);
    const byNode = groupBy(site.streams, (each) => each.node);
    const waiting = byNode.get(null) ?? [];
    put(
      page.root,
      h("h2", {}, "Nodes"),
      site.nodes.length
        ? h("section", { class: "grid" }, site.nodes.map((each) => node(each, byNode.get(each.name) ?? [], name)))
        : empty("No nodes", "Label one with gecko.video/device-class. With rights to only some namespaces, you see the nodes that serve them."),
      waiting.length > 0 && [h("h2", {}, "Waiting for a place"), rows(waiting.map((each) => [name(each.namespace, each.camera), badge(each.health), each.health.message]))],
      h("h2", {}, "Queries"),
      site.queries.length ? rows(site.queries.map((each) => query(each, name))) : empty("No queries", "Apply a VideoQuery."),
      h("h2", {}, "Decisions"),
      happenings.length
        ? rows(happenings.map((each) => [when(1000 * each.timeS), h("span", { class: `badge ${each.warning ? "bad" : ""}` }, each.reason), `${each.name}: ${each.message}`]))
        : empty("Nothing has moved yet", "Each fork, join, transfer and retraining is listed here with its reason."),
    );
  });
}

const rows = (items) => h("ul", { class: "card rows" }, items.map((cells) => h("li", {}, cells.map((cell) => h("div", {}, cell)))));

function node(node, streams, name) {
  const stream = (each) =>
    h(
      "li",
      {},
      h("span", {}, name(each.namespace, each.camera)),
      each.moving && h("span", { class: "badge" }, each.moving),
      each.health.reason === "Streaming" ? h("span", { class: "figure" }, `${each.analysedFps.toFixed(1)} fps`) : badge(each.health),
    );
  const gauge = (label, value, text) => h("label", { class: "gauge" }, h("span", {}, label), h("progress", { value, max: 1 }), h("span", { class: "figure" }, text));
  const limited = node.maxStreams < 10000;
  return h(
    "article",
    { class: "card node" },
    h("div", { class: "heading" }, h("strong", {}, node.name), h("span", { class: `badge ${node.closed ? "bad" : ""}` }, node.closed ?? node.deviceClass)),
    node.load != null && gauge("Load", node.load, percent(node.load)),
    limited && gauge("Streams", node.streams / node.maxStreams, `${node.streams} of ${node.maxStreams}`),
    [...groupBy(streams, (each) => each.model)].map(([model, own]) => [h("h3", {}, model), h("ul", {}, own.map(stream))]),
  );
}

function query(query, name) {
  const sinks = query.sinks.map((each) => h("div", { class: each.healthy === "False" && "problem" }, `Sink ${each.name}: ${each.healthy === "True" ? "delivering" : each.message}`));
  const summary = `${query.objects.join(", ")} · ${query.rule} · ${query.streaming} of ${query.cameras} cameras`;
  return [name(query.namespace, query.name), badge(query.health), [summary, query.health.reason !== "Streaming" && h("div", { class: "problem" }, query.health.message), sinks]];
}
