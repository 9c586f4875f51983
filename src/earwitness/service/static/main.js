// Starts the page, and shows the screen that the address names.

import { connect } from "./base/api.js";
import { h } from "./base/dom.js";
import { icon } from "./base/icons.js";
import { takeTokenFromLink } from "./base/token.js";
import { Status } from "./parts/status.js";
import { CompareScreen } from "./screens/compare.js";
import { LiveScreen } from "./screens/live.js";
import { PeopleScreen } from "./screens/people.js";
import { TimelineScreen } from "./screens/timeline.js";
import { unlockForm } from "./screens/unlock.js";
import { silence } from "./sound/playback.js";

const SCREENS = [
  { id: "compare", title: "Compare", Screen: CompareScreen },
  { id: "people", title: "People", Screen: PeopleScreen },
  { id: "live", title: "Live", Screen: LiveScreen },
  { id: "timeline", title: "Who spoke when", Screen: TimelineScreen },
];

const main = document.querySelector("main");
const nav = document.querySelector("nav");
const status = new Status();
const opened = new Map(); // Screens keep their recordings while another one is shown.
let shown = null;

function show(screen) {
  if (screen === shown) return;
  silence();
  dispatchEvent(new Event("screenchange"));
  shown = screen;
  nav.hidden = !screen.entered;
  main.replaceChildren(screen.node);
  screen.entered?.();
}

function route() {
  const entry = SCREENS.find(({ id }) => location.hash === `#${id}`) ?? SCREENS[0];
  if (!opened.has(entry)) opened.set(entry, new entry.Screen());
  for (const link of nav.children) link.ariaCurrent = link.hash === `#${entry.id}` ? "page" : null;
  document.title = `${entry.title} · Earwitness`;
  show(opened.get(entry));
}

async function start() {
  takeTokenFromLink();
  show(status);
  await status.run("Connecting", async () => {
    await connect();
    route();
  });
}

nav.append(...SCREENS.map(({ id, title }) => h("a", { href: `#${id}` }, icon(id), title)));
addEventListener("locked", () => show({ node: unlockForm(start) }));
addEventListener("hashchange", () => {
  if (nav.hidden || location.hash.startsWith("#token=")) return start();
  route();
  main.querySelector("h1").focus();
});
// A file dropped beside its target would replace the page, and lose what is on it.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
start();
