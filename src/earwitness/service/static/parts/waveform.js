// A waveform as bars, each in the colour of the voice that speaks most in it.

import { fill, svg } from "../base/dom.js";

const COLOURS = 8;
const PIXELS_A_BAR = 4;

/** The class that colours the voice with this index. */
export function voiceClass(index) {
  return `voice-${index % COLOURS}`;
}

export class Waveform {
  node = svg("svg.waveform", { preserveAspectRatio: "none", "aria-hidden": "true" });
  #shown = { duration: 0, peaks: null, voices: [], chosen: null, firstColour: 0 };

  constructor() {
    new ResizeObserver(() => this.show()).observe(this.node);
  }

  /** Without `peaks`, speech is drawn at one height. Voices other than a `chosen` name are dim. */
  show(changes = {}) {
    const { duration, peaks, voices, chosen, firstColour } = Object.assign(this.#shown, changes);
    const bars = Math.floor(this.node.clientWidth / PIXELS_A_BAR);
    if (!bars) return;
    const paths = new Map();
    owners(voices, duration, bars).forEach((owner, bar) => {
      const level = peaks ? peak(peaks, bar, bars) : owner < 0 ? 0 : 0.2;
      const half = Math.max(46 * level ** 0.8, 0.1).toFixed(1);
      paths.set(owner, `${paths.get(owner) ?? ""}M${bar + 0.5} -${half}V${half}`);
    });
    this.node.setAttribute("viewBox", `0 -50 ${bars} 100`);
    const drawn = [...paths].map(([owner, d]) => {
      if (owner < 0) return svg("path", { d });
      const dim = chosen && chosen !== voices[owner].name ? ".dim" : "";
      return svg(`path.${voiceClass(firstColour + owner)}${dim}`, { d });
    });
    fill(this.node, drawn);
  }
}

function peak(peaks, bar, bars) {
  const [from, to] = [bar, bar + 1].map((edge) => Math.floor((edge * peaks.length) / bars));
  return Math.max(...peaks.subarray(from, Math.max(to, from + 1)));
}

/** For each bar, the index of the voice that speaks longest in it, or -1. */
function owners(voices, duration, bars) {
  const [owner, longest] = [Array(bars).fill(-1), Array(bars).fill(0)];
  voices.forEach(({ turns }, index) => {
    const spoken = Array(bars).fill(0);
    for (const turn of turns) {
      const [start, end] = turn.map((time) => (time * bars) / duration);
      for (let bar = Math.floor(start); bar < Math.min(end, bars); bar++) {
        spoken[bar] += Math.min(end, bar + 1) - Math.max(start, bar);
        if (spoken[bar] > longest[bar]) [owner[bar], longest[bar]] = [index, spoken[bar]];
      }
    }
  });
  return owner;
}
