// Draws zones, lines and masks on a camera's picture. It saves nothing: the YAML is for Git.

import { showFrame } from "./api.js";
import { empty, h, put, s } from "./dom.js";

const KINDS = { zones: "zone", lines: "line", masks: "mask" };
const NAME = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
const MAX_POINTS = 64;

export async function editor(page) {
  const { namespace, camera: name } = page.parameters;
  const camera = (await page.site()).cameras.find((each) => each.namespace === namespace && each.name === name);
  if (!camera) return put(page.root, empty("No such camera", "It may have been deleted."));
  const shapes = Object.keys(KINDS).flatMap((kind) => (camera.spec[kind] ?? []).map((each) => ({ kind, ...each })));
  const [image, waiting, list, tools, yaml] = [h("img", { alt: "" }), h("span", {}, "Waiting for a picture…"), h("ul", { class: "shapes" }), h("div", { class: "actions" }), h("pre", { id: "yaml" })];
  const overlay = s("svg", { onclick: addPoint });
  let drawing = null;

  function place(event) {
    const bounds = overlay.getBoundingClientRect();
    const share = (offset, size) => Math.round(1000 * Math.min(1, Math.max(0, offset / size))) / 1000;
    return [share(event.clientX - bounds.left, bounds.width), share(event.clientY - bounds.top, bounds.height)];
  }

  function begin(kind) {
    let number = 1;
    while (shapes.some((each) => each.name === `${KINDS[kind]}-${number}`)) number++;
    drawing = { kind, name: `${KINDS[kind]}-${number}`, points: [] };
    draw();
  }

  function addPoint(event) {
    const point = place(event);
    if (!drawing || String(drawing.points.at(-1)) === String(point)) return;
    drawing.points.push(point);
    if (drawing.points.length === (drawing.kind === "lines" ? 2 : MAX_POINTS)) finish();
    else draw();
  }

  function finish() {
    shapes.push(drawing);
    drawing = null;
    draw();
  }

  function drag(event, shape, index) {
    if (drawing) return;
    overlay.setPointerCapture(event.pointerId);
    overlay.onpointermove = (move) => ((shape.points[index] = place(move)), drawShapes());
    overlay.onlostpointercapture = () => (overlay.onpointermove = null);
  }

  function drawShapes() {
    const at = ([x, y]) => ({ x: `${100 * x}%`, y: `${100 * y}%` });
    const marks = [...shapes, drawing].filter((each) => each?.points.length).map((shape) =>
      s(
        "g",
        { class: shape.kind },
        s("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, s("polygon", { points: shape.points.join(" ") })),
        shape.points.map((point, index) => s("circle", { cx: at(point).x, cy: at(point).y, r: 8, onpointerdown: (event) => drag(event, shape, index) })),
        s("text", { ...at(shape.points[0]), dx: shape.points[0][0] > 0.8 ? -12 : 12, dy: shape.points[0][1] < 0.1 ? 22 : -10, "text-anchor": shape.points[0][0] > 0.8 ? "end" : "start" }, shape.kind === "lines" ? `${shape.name} (start)` : shape.name),
      ),
    );
    put(overlay, marks);
    yaml.textContent = problem(shapes) ?? manifest(camera, shapes);
  }

  function draw() {
    const button = (label, onclick, more) => h("button", { onclick, ...more }, label);
    put(
      tools,
      drawing
        ? [
            drawing.kind !== "lines" && button("Finish", finish, { class: "primary", disabled: drawing.points.length < 3 }),
            button("Cancel", () => ((drawing = null), draw())),
            h("span", {}, drawing.kind === "lines" ? "Tap its start, then its end." : "Tap each corner."),
          ]
        : Object.entries(KINDS).map(([kind, word]) => button(`Add a ${word}`, () => begin(kind))),
    );
    put(
      list,
      shapes.map((shape) =>
        h(
          "li",
          { class: shape.kind },
          h("span", {}, KINDS[shape.kind]),
          h("input", { value: shape.name, "aria-label": `Name of the ${KINDS[shape.kind]}`, autocapitalize: "none", oninput: (event) => ((shape.name = event.target.value), drawShapes()) }),
          button("Remove", () => (shapes.splice(shapes.indexOf(shape), 1), draw())),
        ),
      ),
    );
    overlay.classList.toggle("drawing", Boolean(drawing));
    drawShapes();
  }

  const save = () => h("a", { href: URL.createObjectURL(new Blob([yaml.textContent])), download: `${name}.yaml` }).click();
  put(
    page.root,
    h("h1", {}, name),
    h(
      "div",
      { class: "editor" },
      h("section", {}, tools, h("div", { class: "canvas" }, waiting, overlay)),
      h("section", {}, list, yaml, h("div", { class: "actions" }, h("button", { class: "primary", onclick: save }, "Download YAML"), h("span", {}, "Nothing is saved until you apply it."))),
    ),
  );
  draw();
  page.every(2, async () => !image.src && (await showFrame(image, camera)) && waiting.replaceWith(image));
}

function problem(shapes) {
  const wrong = shapes.find((each) => !NAME.test(each.name));
  if (wrong) return `# The name ${JSON.stringify(wrong.name)} must be lower-case letters, digits and hyphens.`;
  const keys = shapes.map((each) => `${KINDS[each.kind]}s are named ${each.name}`);
  const twice = keys.find((each, index) => keys.indexOf(each) < index);
  return twice ? `# Two ${twice}.` : null;
}

// Every value is written as JSON, which YAML reads as it is.
function manifest(camera, shapes) {
  const json = (value) => JSON.stringify(value);
  const rest = Object.entries(camera.spec).filter(([field]) => !(field in KINDS));
  const places = Object.keys(KINDS).flatMap((kind) => {
    const own = shapes.filter((each) => each.kind === kind);
    const items = own.flatMap((each) => [`    - name: ${json(each.name)}`, `      points: ${json(each.points).replaceAll(",", ", ")}`]);
    return own.length ? [`  ${kind}:`, ...items] : camera.spec[kind] ? [`  ${kind}: []`] : [];
  });
  return [
    ...(camera.spec.url ? [] : ["# Merge this into the Camera's manifest, or use it as a Kustomize patch.", "# Its URL is left out, as that may hold a secret."]),
    "apiVersion: gecko.video/v1alpha1",
    "kind: Camera",
    "metadata:",
    `  name: ${json(camera.name)}`,
    `  namespace: ${json(camera.namespace)}`,
    ...(Object.keys(camera.labels).length ? [`  labels: ${json(camera.labels)}`] : []),
    rest.length || places.length ? "spec:" : "spec: {}",
    ...rest.map(([field, value]) => `  ${field}: ${json(value)}`),
    ...places,
    "",
  ].join("\n");
}
