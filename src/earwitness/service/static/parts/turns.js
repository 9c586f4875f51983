// Voices' turns, as lanes under a waveform and as a list that plays them.

import { h, percent, svg } from "../base/dom.js";
import { icon } from "../base/icons.js";
import { amount, clock } from "../base/words.js";
import { voiceClass } from "./waveform.js";

const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200];
const MOST_TICKS = 6;
const BREATH_SECONDS = 2;

/** The server numbers the voices that it cannot name. A person's name may be a number too. */
function tag({ name }, index) {
  const label = name === `${index + 1}` ? `Voice ${name}` : name;
  return h(`span.tag.${voiceClass(index)}`, h("bdi", label));
}

export function lanes(voices, duration) {
  const total = voices.reduce((sum, { seconds }) => sum + seconds, 0);
  const rows = voices.map((voice, index) => {
    const d = voice.turns.map(([start, end]) => `M${start} 0H${end}V1H${start}z`).join("");
    const share = `${amount(voice.seconds)} · ${Math.round((100 * voice.seconds) / total)}%`;
    return h(
      `div.lane.${voiceClass(index)}`,
      h("p", tag(voice, index), h("small", share)),
      svg("svg", { viewBox: `0 0 ${duration} 1`, preserveAspectRatio: "none" }, svg("path", { d })),
    );
  });
  const step = TICK_SECONDS.find((each) => duration / each <= MOST_TICKS) ?? duration;
  const ticks = Array.from({ length: Math.ceil((0.9 * duration) / step) }, (_, index) =>
    h("span", { style: { left: percent((index * step) / duration) } }, clock(index * step)),
  );
  return [rows, h("div.ruler", ticks)];
}

export class TurnList {
  #turns = [];

  /** `onPlay` gets a turn's [start, end]. A short pause does not end a turn. */
  constructor(voices, onPlay) {
    const all = voices.flatMap(({ turns }, index) =>
      turns.map(([start, end]) => ({ index, start, end })),
    );
    for (const turn of all.sort((a, b) => a.start - b.start)) {
      const last = this.#turns.at(-1);
      if (last?.index === turn.index && turn.start - last.end < BREATH_SECONDS) last.end = turn.end;
      else this.#turns.push(turn);
    }
    for (const turn of this.#turns) {
      const { index, start, end } = turn;
      turn.node = h(
        "button.turn",
        {
          type: "button",
          tabindex: turn === this.#turns[0] ? 0 : -1,
          onclick: () => onPlay([start, end]),
        },
        icon("play"),
        h("span.clock", `${clock(start)} – ${clock(end)}`),
        tag(voices[index], index),
      );
    }
    const items = this.#turns.map(({ node }) => h("li", node));
    this.node = h("ol.turns", { onkeydown: (event) => this.#press(event) }, items);
  }

  get length() {
    return this.#turns.length;
  }

  /** Mark the turns that are being heard. */
  follow(time) {
    for (const { start, end, node } of this.#turns) {
      const current = time > 0 && start <= time && time < end ? "true" : null;
      if (node.ariaCurrent !== current) node.ariaCurrent = current;
    }
  }

  /** Arrow keys move within the list, so that Tab can pass it in one step. */
  #press(event) {
    const item = event.target.parentNode;
    const next = { ArrowUp: item.previousSibling, ArrowDown: item.nextSibling }[event.key]
      ?.firstChild;
    if (!next) return;
    event.preventDefault();
    for (const { node } of this.#turns) node.tabIndex = node === next ? 0 : -1;
    next.focus();
  }
}
