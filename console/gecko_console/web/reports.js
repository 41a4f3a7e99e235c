// Reports: one camera's or all cameras' measurements over time. The choices live in the address.

import { address, get } from "./api.js";
import { chart } from "./chart.js";
import { empty, h, percent, put } from "./dom.js";
import { heatMap } from "./heat.js";
import { KINDS, summarise } from "./summary.js";

const DAY_MS = 86400e3;
const EVERY = { "1m": "Minute", "5m": "5 minutes", "15m": "15 minutes", "1h": "Hour", "1d": "Day", "1w": "Week", "1mo": "Month" };
const COMPARE = { "": "Nothing", before: "Days before", 7: "A week earlier", 28: "Four weeks earlier", 364: "A year earlier" };
const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

const dayOf = (date) => new Date(date - 60e3 * date.getTimezoneOffset()).toISOString().slice(0, 10);

function midnight(day, daysLater) {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + daysLater);
  return date.toISOString();
}

export async function reports({ root, parameters, signal }) {
  const places = await get("places");
  if (!places.length) return put(root, empty("Nothing is measured yet", "Every VideoQuery measures its line or zone, once it has analysed a frame."));
  const lastDay = dayOf(new Date(1000 * places.reduce((last, each) => Math.max(last, each.lastS), 0)));
  const chosen = { every: "1h", from: lastDay, to: lastDay, ...parameters };
  if (!Object.hasOwn(KINDS, chosen.kind)) chosen.kind = "counts";
  const [namespace, camera] = chosen.camera?.split("/") ?? [];
  const asked = (daysEarlier) => ({ namespace, camera, query: chosen.query, since: midnight(chosen.from, -daysEarlier), until: midnight(chosen.to, 1 - daysEarlier) });
  const report = (daysEarlier) => ({ ...asked(daysEarlier), place: chosen.place, every: chosen.every, timeZone: ZONE });
  const body = h("div", { class: "report" });
  put(root, form(chosen, places), body);

  const days = Math.round((Date.parse(chosen.to) - Date.parse(chosen.from)) / DAY_MS) + 1;
  if (!(days > 0)) return put(body, empty("No days are chosen", "The first day must not be after the last."));
  const back = chosen.compare === "before" ? days : Number(chosen.compare);
  const path = `reports/${chosen.kind}`;
  const [rows, earlier] = await Promise.all([get(path, report(0)), back ? get(path, report(back)) : null]);
  if (signal.aborted) return;
  const kind = KINDS[chosen.kind];
  if (!rows.some((row) => row.coverage)) return put(body, empty(rows.length ? "Nothing was watched on these days" : `No ${chosen.kind} were measured`, rows.length ? `The last figures are from ${lastDay}.` : kind.hint));

  const [now, then] = [summarise(kind, rows), earlier && summarise(kind, earlier)];
  const plot = h("div", { class: "card graph", role: "img", "aria-label": `${kind.title} over time. The table below has the totals.` });
  // A name that every row has goes into the heading, which leaves a phone room for the figures.
  const varies = kind.names.map(([, name]) => rows.some((row) => row[name] !== rows[0][name]) || chosen.kind === "movements" && ["origin", "place"].includes(name));
  const heading = [kind.title, ...kind.names.map(([, name], index) => !varies[index] && rows[0][name])].filter(Boolean).join(" · ");
  const cameras = new Map(rows.map((row) => [`${row.namespace}/${row.camera}`, { namespace: row.namespace, name: row.camera }]));
  put(
    body,
    h("div", { class: "heading" }, h("h1", {}, heading), h("div", { class: "actions" }, h("a", { class: "button", href: address(`${path}.csv`, report(0)), download: true }, "Download CSV"), h("button", { onclick: () => print() }, "Print"))),
    h("p", { class: "more" }, `${chosen.from}${days > 1 ? ` to ${chosen.to}` : ""}, in the time of ${ZONE}. Shaded periods were not wholly watched.`),
    plot,
    h("div", { class: "beside" }, table(kind, varies, now, then), cameras.size === 1 ? heatMap([...cameras.values()][0], await get("traces", asked(0)), signal) : h("p", { class: "more" }, "Choose one camera to see its heat map.")),
  );
  await chart(plot, kind, now, then, signal);
}

function table(kind, varies, now, then) {
  const varying = (names) => names.filter((_, index) => varies[index]);
  const figure = (value) => h("td", { class: "number" }, value == null ? "–" : value.toLocaleString([], { maximumFractionDigits: 2 }));
  const share = (value) => h("td", { class: "number" }, value > 0 && value < 0.005 ? "<1%" : percent(value ?? 0));
  const titles = [...kind.columns.map(([title]) => title), "Watched", ...(then ? [`Earlier ${kind.columns[0][0].toLowerCase()}`, "Earlier watched"] : [])];
  const line = (name, { names, values, coverage }) => {
    const before = then?.totals.get(name);
    return h("tr", {}, varying(names).map((each) => h("td", {}, each || "–")), values.map(figure), share(coverage), then && [figure(before?.values[0]), share(before?.coverage)]);
  };
  const head = h("tr", {}, varying(kind.names).map(([title]) => h("th", {}, title)), titles.map((each) => h("th", { class: "number" }, each)));
  return h("div", { class: "card totals", tabindex: 0 }, h("table", {}, h("thead", {}, head), h("tbody", {}, [...now.totals].map((each) => line(...each)))));
}

function form(chosen, places) {
  const field = (label, control) => h("label", {}, h("span", {}, label), control);
  const choice = (label, name, options) =>
    field(label, h("select", { name }, options.map(([value, text]) => h("option", { value, selected: value === (chosen[name] ?? "") }, text))));
  const any = (values, text = (value) => value) => [["", "All"], ...[...new Set(values)].filter(Boolean).map((each) => [each, text(each)])];
  const key = (each) => `${each.namespace}/${each.camera}`;
  const ofCamera = places.filter((each) => !chosen.camera || key(each) === chosen.camera);
  const oneNamespace = new Set(places.map((each) => each.namespace)).size === 1;
  const onchange = ({ target, currentTarget }) => {
    if (target.type === "date" && !(target.value >= "1970")) return; // its year is still being typed
    const narrower = { camera: ["query", "place"], query: ["place"] }[target.name] ?? [];
    const given = [...new FormData(currentTarget)].filter(([name, value]) => value && !narrower.includes(name));
    location.hash = `/reports?${new URLSearchParams(given)}`;
  };
  return h(
    "form",
    { class: "filters", onchange, onsubmit: (event) => event.preventDefault() },
    choice("Report", "kind", Object.entries(KINDS).map(([name, each]) => [name, each.title])),
    choice("Camera", "camera", any(places.map(key), (each) => (oneNamespace ? each.split("/")[1] : each))),
    choice("Query", "query", any(ofCamera.map((each) => each.query))),
    choice("Place", "place", any(ofCamera.filter((each) => !chosen.query || each.query === chosen.query).map((each) => each.place))),
    field("First day", h("input", { type: "date", name: "from", value: chosen.from })),
    field("Last day", h("input", { type: "date", name: "to", value: chosen.to })),
    choice("Period", "every", Object.entries(EVERY)),
    choice("Compare with", "compare", Object.entries(COMPARE).sort(([a], [b]) => (Number(a) || 0) - (Number(b) || 0))),
  );
}
