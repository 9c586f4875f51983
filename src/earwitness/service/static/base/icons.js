// Line drawings on a grid of 24, and the buttons that carry them.

import { h, svg } from "./dom.js";

const PATHS = {
  compare: "M3 10v4M6.5 6v12M10 9v6M14 9v6M17.5 4v16M21 10v4",
  people:
    "M9 11a3.5 3.5 0 1 0 0-7a3.5 3.5 0 0 0 0 7M2.5 20c0-7.5 13-7.5 13 0M16 4.5c3.5 1 3.5 5 0 6M18.5 15c2 1 3 2.5 3 5",
  live: "M12 11a1 1 0 1 0 0 2a1 1 0 0 0 0-2M8 8c-2 2-2 6 0 8M16 8c2 2 2 6 0 8M5 5c-4 4-4 10 0 14M19 5c4 4 4 10 0 14",
  timeline: "M3 6h7M15 6h3M9 12h7M3 18h3M14 18h7",
  microphone: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21",
  upload: "M12 15V4M7.5 8.5L12 4l4.5 4.5M4 15v5h16v-5",
  download: "M12 4v11M7.5 10.5L12 15l4.5-4.5M4 15v5h16v-5",
  play: "M8 5.5v13l10.5-6.5z",
  pause: "M7.5 6h2v12h-2zM14.5 6h2v12h-2z",
  stop: "M7 7h10v10H7z",
  close: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  remove: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13",
  stretch: "M8 5H5v14h3M16 5h3v14h-3M12 9v6",
  same: "M6 9h12M6 15h12",
  different: "M6 9h12M6 15h12M15.5 5l-7 14",
  inconclusive: "M8.5 9a3.5 3.5 0 1 1 5.5 2.9c-1.3.9-2 1.4-2 2.6M12 18.5v.1",
  warning: "M12 3.5L2.5 20h19zM12 10v4M12 17v.1",
};

export function icon(name) {
  const attributes = { viewBox: "0 0 24 24", "aria-hidden": "true" };
  return svg(`svg.icon.icon-${name}`, attributes, svg("path", { d: PATHS[name] }));
}

/** `kind` is "primary", "quiet" or "danger". */
export function button(label, onclick, { kind, picture, ...attributes } = {}) {
  const selector = kind ? `button.${kind}` : "button";
  return h(selector, { type: "button", onclick, ...attributes }, picture && icon(picture), label);
}

/** A button that shows only its picture. */
export function iconButton(picture, label, onclick) {
  const attributes = { type: "button", onclick, title: label, "aria-label": label };
  return h("button.quiet.round", attributes, icon(picture));
}
