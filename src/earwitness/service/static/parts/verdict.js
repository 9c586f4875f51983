// One comparison's answer: in words, on a scale, and with what moved it.

import { h, percent } from "../base/dom.js";
import { icon } from "../base/icons.js";
import { amount, times } from "../base/words.js";
import { Scale } from "./scale.js";

const HEADLINES = {
  same: "Sounds like the same person",
  different: "Sounds like different people",
  inconclusive: "Not enough evidence to tell",
};
const NOTABLE = Math.log(1.05);

/** An answer's badge, heading and sentences. */
export function headline(decision, title, ...sentences) {
  const words = h(
    "div",
    h("h2", { tabindex: -1 }, title),
    sentences.map((each) => each && h("p", each)),
  );
  return h(`div.headline.${decision}`, h("span.badge", icon(decision)), words);
}

/** `sides` are the two `Recording`s. */
export function verdictView(verdict, sides) {
  const { decision, words } = verdict;
  if (verdict.identical) {
    const why = "The two hold the same audio. To compare a voice, use recordings of two occasions.";
    return headline(decision, "This is one recording, twice", why);
  }
  return [
    headline(decision, HEADLINES[decision], words.statement, words.guarded),
    notes(verdict, sides).map((note) => h("p.notice", note)),
    new Scale().show(verdict.llr, verdict.threshold).node,
    h(
      "div.columns",
      h("section", h("h3", "What moved the answer"), factors(verdict)),
      h("section", h("h3", "What was heard"), heard(verdict, sides)),
    ),
    h(
      "details",
      h("summary", "How to read this"),
      h(
        "p",
        "The number says how much better one explanation fits these recordings than the other. " +
          "It is not the chance that they are one person: that also depends on what else you " +
          "know, such as how many people it could have been.",
      ),
      h(
        "p",
        "Each bar shows how far the number would move without that kind of evidence. The kinds " +
          "overlap, so their figures do not multiply to the number.",
      ),
      h(
        "p",
        `Earwitness says “the same person” from ${times(verdict.threshold)} in favour, and ` +
          "“different people” from 10× against. It can be wrong, most of all with short or noisy " +
          "recordings, and it cannot tell a replayed or cloned voice from a real one.",
      ),
    ),
  ];
}

function notes({ decision, shared, matched, voices, advice }, sides) {
  const lengths = shared.map((spans) => spans.reduce((sum, [start, end]) => sum + end - start, 0));
  const common = Math.max(...lengths);
  const matches = sides.map((side, index) => {
    if (voices[index].length < 2) return null;
    const tag = side.tag(matched[index]);
    const where = `in the ${index ? "second" : "first"} recording`;
    return decision === "same"
      ? ["The match is ", tag, ` ${where}.`]
      : [`Of the people ${where}, `, tag, " comes closest."];
  });
  const setAside = `Both recordings hold the same ${amount(common)} of audio, such as a recorded greeting. `;
  return [common && `${setAside}It was not used to compare them.`, ...matches, advice].filter(
    Boolean,
  );
}

function factors({ contributions, words }) {
  const shares = Object.entries(contributions)
    .filter(([, share]) => Math.abs(share) > NOTABLE)
    .sort(([, a], [, b]) => Math.abs(b) - Math.abs(a));
  if (!shares.length)
    return h("p.muted", "No single kind of evidence: without any one, the rest give this answer.");
  const widest = Math.max(Math.abs(shares[0][1]), Math.LN10);
  const rows = shares.map(([name, share]) => {
    const [kind, system] = words.systems[name].split(/(?= \()/);
    const side = share > 0 ? "same" : "different";
    const bar = h("i", { style: { width: percent(Math.abs(share) / widest / 2) } });
    return h(
      `li.${side}`,
      h("span.kind", kind, h("small", system)),
      h("span.pull", bar),
      h("span.figure", `${times(share)} ${side}`),
    );
  });
  return h("ul.factors", rows);
}

function heard({ quality, band }, sides) {
  const rows = quality.map(({ seconds, snr }, index) => [
    h("dt", h("bdi", sides[index].file.name)),
    h("dd", `${amount(seconds)} of speech, ${Math.round(snr)} dB above the noise`),
  ]);
  return [
    h("dl.heard", rows),
    band === "telephone" && h("p.muted", "They were compared at telephone quality."),
  ];
}
