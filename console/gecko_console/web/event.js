// One event: its picture with its box, and the dialog that plays its clip.

import { h, percent, put, s, when } from "./dom.js";

const CLIP_TRIES = 15;

export function title({ type, data }) {
  const what = type.replace("video.gecko.", "").replace(".", " ");
  return [data.label, what, data.zone ?? data.line].filter(Boolean).join(" ");
}

export function picture({ type, data }) {
  const frame = h("span", { class: "frame" });
  if (!data.snapshot) return h("span", { class: "frame" }, data.reason ?? "No picture");
  const onerror = () => put(frame, h("span", {}, "The picture is no longer kept"));
  const [x1, y1, x2, y2] = data.box ?? [];
  const box = data.box && s("svg", { viewBox: `0 0 ${data.width} ${data.height}` }, s("rect", { class: type.endsWith("disappeared") ? "box gone" : "box", x: x1, y: y1, width: x2 - x1, height: y2 - y1 }));
  put(frame, h("img", { src: `v1/snapshots/${data.snapshot}`, alt: "", loading: "lazy", onerror }), box, data.clip && h("span", { class: "has-clip" }, "▶ clip"));
  return frame;
}

export function open(event, root) {
  const { data } = event;
  const facts = {
    Time: when(event.time),
    "In the file": data.seconds != null && `${data.seconds.toFixed(1)} s`,
    Camera: `${data.namespace}/${data.camera}`,
    Query: `${data.query} (${data.rule})`,
    Score: data.score && percent(data.score),
    Count: data.count?.toString(),
    Direction: data.direction,
    Lasted: data.durationSeconds && `${data.durationSeconds} s`,
    Speed: data.speedKmh != null && `${data.speedKmh} km/h`,
    Reason: data.reason,
    Model: data.model,
    Track: data.track,
  };
  const stage = h("div", { class: "stage" }, picture(event));
  const dialog = h(
    "dialog",
    { onclose: () => dialog.remove(), onclick: (click) => click.target === dialog && dialog.close() },
    h("div", { class: "heading" }, h("h2", {}, title(event)), h("button", { onclick: () => dialog.close() }, "Close")),
    stage,
    h("dl", {}, Object.entries(facts).filter(([, value]) => value).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)])),
  );
  root.append(dialog);
  dialog.showModal();
  if (data.clip) addClip(stage, `v1/clips/${data.clip}`, Date.now() - Date.parse(event.time) < 60e3 ? CLIP_TRIES : 1);
}

// A fresh event's clip is still being recorded.
async function addClip(stage, url, tries) {
  const place = h("div", { class: "clip" }, h("p", {}, "Waiting for the clip…"));
  stage.append(place);
  while (!(await fetch(url, { headers: { Range: "bytes=0-0" } })).ok) {
    if (--tries <= 0 || !stage.isConnected) return put(place, h("p", {}, "The clip is not kept."));
    await new Promise((wake) => setTimeout(wake, 2000));
  }
  const download = h("a", { class: "button", href: url, download: true }, "Download the clip");
  const cannot = () => put(place, h("p", {}, "This browser cannot play the camera’s codec."), download);
  const video = h("video", { src: url, controls: true, autoplay: true, loop: true, playsinline: true, onerror: cannot, onloadedmetadata: () => video.videoWidth || cannot() });
  video.muted = true;
  put(place, video, download);
}
