// What every screen has in common.

import { h } from "../base/dom.js";
import { icon } from "../base/icons.js";

export function screen(title, introduction, ...content) {
  return h(
    "div.screen",
    h("header", h("h1", { tabindex: -1 }, title), h("p", introduction)),
    content,
  );
}

/** What stands where there is nothing to show yet. */
export function emptyState(picture, title, ...content) {
  return h("div.empty", h("span.emblem", icon(picture)), h("h2", title), content);
}
