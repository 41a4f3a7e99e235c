// Signs in, and shows the page that the address names.

import { NotSignedIn, get, signIn } from "./api.js";
import { cameras } from "./cameras.js";
import { cluster } from "./cluster.js";
import { empty, h, put } from "./dom.js";
import { editor } from "./editor.js";
import { events } from "./events.js";
import { reports } from "./reports.js";
import { zoo } from "./zoo.js";

const PAGES = { events, reports, cameras, editor, cluster, zoo };
const notice = document.querySelector("#notice");
let leaving = new AbortController();

function tell(message) {
  notice.hidden = !message;
  notice.textContent = message ?? "";
}

function askToSignIn(cause) {
  leaving.abort();
  const token = h("input", { type: "password", "aria-label": "Token", placeholder: "Or paste a Kubernetes token", required: true });
  const onsubmit = (event) => {
    event.preventDefault();
    signIn(token.value.trim()).then(show, (error) => tell(error.message));
  };
  put(
    document.querySelector("main"),
    empty("Sign in", `Run “gecko console”, or ask for a link from “gecko console --share”. ${cause ?? ""}`),
    h("form", { class: "sign-in", onsubmit }, token, h("button", { class: "primary" }, "Sign in")),
  );
}

// What a page is given: where to draw, its parameters, and ways to wait that end when it is left.
function visit(root, parameters, signal) {
  const attempt = async (work) => {
    try {
      await work();
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof NotSignedIn) askToSignIn(error.message.includes("expired") ? "Yours has expired." : "");
      else tell(error instanceof TypeError ? "The console does not answer." : error.message);
    }
  };
  const every = async (seconds, work) => {
    while (!signal.aborted) {
      if (!document.hidden) await attempt(work);
      await new Promise((wake) => setTimeout(wake, 1000 * seconds));
    }
  };
  const site = async () => {
    const answer = await get("site");
    if (!signal.aborted) tell(answer.fresh ? null : "The operator is away, so this is the last that was known.");
    return answer;
  };
  return { root, parameters, signal, attempt, every, site };
}

async function show() {
  leaving.abort();
  leaving = new AbortController();
  tell(null);
  if (location.hash.startsWith("#token=")) {
    const token = location.hash.slice("#token=".length);
    history.replaceState(null, "", "#/events");
    try {
      await signIn(token);
    } catch {
      return askToSignIn("That link has expired.");
    }
  }
  const [path, search] = location.hash.slice(2).split("?");
  const name = Object.hasOwn(PAGES, path) ? path : "events";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${name === "editor" ? "cameras" : name}` ? "page" : null;
  }
  const root = h("main");
  document.querySelector("main").replaceWith(root);
  const page = visit(root, Object.fromEntries(new URLSearchParams(search)), leaving.signal);
  await page.attempt(() => PAGES[name](page));
}

addEventListener("hashchange", show);
show();
