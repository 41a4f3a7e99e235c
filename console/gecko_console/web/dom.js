// Builds elements. Strings always become text, so nothing that users name can become markup.

const SVG = "http://www.w3.org/2000/svg";

export const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
export const s = (tag, attributes, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...shown(children));
  return element;
}

export const put = (element, ...children) => element.replaceChildren(...shown(children));
const shown = (children) => children.flat(Infinity).filter((each) => each || each === 0);

export const empty = (title, hint) => h("div", { class: "empty" }, h("strong", {}, title), h("p", {}, hint));

export const badge = (health) =>
  h("span", { class: `badge ${health.ready ? "good" : "bad"}`, title: health.message }, health.reason);

export const percent = (share) => `${Math.round(100 * share)}%`;
export const plural = (count, word) => `${count.toLocaleString()} ${word}${count === 1 ? "" : "s"}`;

export function when(time) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], today ? { timeStyle: "medium" } : { dateStyle: "medium", timeStyle: "short" });
}

// The namespace is left out where there is only one.
export const namer = (items) => {
  const several = new Set(items.map((each) => each.namespace)).size > 1;
  return (namespace, name) => (several ? `${namespace}/${name}` : name);
};

// Map.groupBy is too new for many phones.
export function groupBy(items, key) {
  const groups = new Map();
  for (const each of items) (groups.get(key(each)) ?? groups.set(key(each), []).get(key(each))).push(each);
  return groups;
}
