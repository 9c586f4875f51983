// How each voice of one recording compares with each of the other's, when both hold several.

import { h } from "../base/dom.js";
import { times } from "../base/words.js";
import { headline } from "./verdict.js";

/** `sides` are the two `Recording`s, and `onPair` gets the names of the chosen voices. */
export function pairsView({ voices: [firsts, seconds], pairs }, sides, onPair) {
  const cell = (first, second) => {
    const { llr, decision } = pairs.find(
      ({ matched: [a, b] }) => a === first.name && b === second.name,
    );
    const words = { same: "Alike", different: "Unlike", inconclusive: "Unclear" }[decision];
    const attributes = { type: "button", onclick: () => onPair(first.name, second.name) };
    const lean = `${times(llr)} ${llr < 0 ? "different" : "same"}`;
    return h("td", h(`button.pair.${decision}`, attributes, h("strong", words), h("small", lean)));
  };
  const heading = (scope, side, voice) =>
    h("th", { scope }, h("div", side.tag(voice.name), side.listenButton(voice)));
  const table = h(
    "table.pairs",
    h(
      "thead",
      h(
        "tr",
        h("td"),
        h("th.axis", { colspan: seconds.length, scope: "colgroup" }, "Second recording"),
      ),
      h(
        "tr",
        h("th.axis", { scope: "col" }, "First recording"),
        seconds.map((voice) => heading("col", sides[1], voice)),
      ),
    ),
    h(
      "tbody",
      firsts.map((first) =>
        h(
          "tr",
          heading("row", sides[0], first),
          seconds.map((second) => cell(first, second)),
        ),
      ),
    ),
  );
  return [
    headline(
      "inconclusive",
      "Which two voices do you mean?",
      "Several people speak in both recordings, so there is no single answer. The voice that they " +
        "share could be an interviewer or an agent. Listen, and then choose a pair.",
    ),
    h("div.scrolls", table),
  ];
}
