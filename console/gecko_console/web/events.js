// Events as a gallery under a timeline. The filters live in the address, so a search can be bookmarked.

import { address, call, get } from "./api.js";
import { empty, h, plural, put, when } from "./dom.js";
import { open, picture, title } from "./event.js";
import { timeline } from "./timeline.js";

const PAGE = 48;
const MOST_SHOWN = 480;
const FIELDS = ["namespace", "camera", "query", "label", "zone"];
const SPANS = { "1h": ["Last hour", 3600], "24h": ["Last 24 hours", 86400], "7d": ["Last 7 days", 604800], "30d": ["Last 30 days", 2592000], all: ["Any time", 0] };
const TYPES = ["appeared", "disappeared", "entered", "left", "dwelled", "crossed", "unattended", "count.above", "count.below", "count.cleared", "camera.offline", "camera.online", "camera.turned", "camera.returned", "speed.above"];

export async function events(page) {
  const { root, parameters, signal } = page;
  const spanS = (SPANS[parameters.span] ?? SPANS["24h"])[1];
  const since = parameters.since ?? (spanS ? new Date(Date.now() - 1000 * spanS).toISOString() : null);
  const wanted = { ...Object.fromEntries([...FIELDS, "type"].map((name) => [name, parameters[name]])), since, until: parameters.until };
  const [chart, gallery, nothing] = [h("section", { class: "timeline" }), h("section", { class: "grid gallery" }), h("div")];
  const older = h("button", { hidden: true, onclick: () => page.attempt(load) }, "Older events");
  const lists = Object.fromEntries(FIELDS.map((name) => [name, h("datalist", { id: `${name}s` })]));
  const suggested = new Set();
  let cursor = null;

  function suggest(name, value) {
    if (!value || suggested.has(`${name} ${value}`)) return;
    suggested.add(`${name} ${value}`);
    lists[name].append(h("option", { value }));
  }

  function card(event) {
    for (const name of FIELDS) suggest(name, event.data[name]);
    suggest("zone", event.data.line);
    const caption = h("span", { class: "caption" }, h("strong", {}, title(event)), h("span", {}, event.data.camera), h("time", {}, when(event.time)));
    return h("button", { class: "card event", onclick: () => open(event, root) }, picture(event), caption);
  }

  async function load() {
    const response = await call("events", { ...wanted, limit: PAGE, cursor });
    gallery.append(...(await response.json()).reverse().map(card));
    cursor = response.headers.get("Gecko-Cursor");
    older.hidden = !cursor;
    return response.headers.get("Gecko-Last-Event-Id");
  }

  put(root, filters(parameters, wanted, lists), chart, nothing, gallery, h("p", { class: "more" }, older));
  const after = await load();
  if (!gallery.children.length) {
    const filtered = Object.keys(parameters).length;
    put(nothing, filtered ? empty("No events match", "Try a longer time, or fewer filters.") : empty("No events in the last 24 hours", "They appear here as soon as a VideoQuery raises one."));
  }
  const feed = new EventSource(address("feed", { ...wanted, after }));
  signal.addEventListener("abort", () => feed.close());
  feed.onmessage = (message) => {
    put(nothing);
    gallery.prepend(card(JSON.parse(message.data)));
    if (gallery.children.length > MOST_SHOWN && !scrollY) {
      gallery.lastChild.remove();
      older.hidden = true; // its cursor would now skip what was dropped
    }
  };
  page.every(10, async () => {
    const endMs = wanted.until ? Date.parse(wanted.until) : Date.now();
    const startMs = since ? Date.parse(since) : endMs - 365 * 86400e3;
    const step = Math.max(1, Math.round((endMs - startMs) / 60e3));
    const counts = await get("counts", { ...wanted, since: new Date(startMs).toISOString(), step });
    const total = counts.reduce((sum, each) => sum + each.count, 0);
    const zoom = (from, to) => go({ ...parameters, span: null, since: from.toISOString(), until: to.toISOString() });
    const lastMs = Math.max(endMs, ...counts.map((each) => Date.parse(each.time))); // a file runs ahead of the clock
    put(chart, total ? timeline(counts, startMs, lastMs, step, zoom, plural(total, "event")) : null);
  });
  get("site").then((site) => {
    for (const each of site.cameras) [["camera", each.name], ["namespace", each.namespace]].forEach((pair) => suggest(...pair));
    for (const each of site.queries) suggest("query", each.name);
  }, () => {});
}

function go(parameters) {
  location.hash = `/events?${new URLSearchParams(Object.entries(parameters).filter(([, value]) => value))}`;
}

function filters(parameters, wanted, lists) {
  const field = (label, control) => h("label", {}, h("span", {}, label), control);
  const choice = (name, chosen, options) =>
    h("select", { name }, options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
  const spans = Object.entries(SPANS).map(([value, [label]]) => [value, label]);
  const apply = (event) => {
    event.preventDefault();
    const given = Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, value.trim()]));
    go({ ...given, ...(given.span ? {} : { since: parameters.since, until: parameters.until }) });
  };
  const form = h(
    "form",
    { class: "filters", onchange: apply, onsubmit: apply },
    field("Time", choice("span", parameters.since ? "" : (parameters.span ?? "24h"), parameters.since ? [["", `From ${when(parameters.since)}`], ...spans] : spans)),
    field("Type", choice("type", parameters.type, [["", "Any"], ...TYPES.map((each) => [each, each])])),
    FIELDS.map((name) =>
      field(name[0].toUpperCase() + name.slice(1), [h("input", { name, type: "search", list: `${name}s`, placeholder: "Any", autocapitalize: "none", value: parameters[name] }), lists[name]]),
    ),
    h("a", { class: "button", href: address("events.csv", wanted), download: true }, "Export CSV"),
  );
  return form;
}
