// A row of bars that shows what the microphone has just heard.

import { clamp, h } from "../base/dom.js";

const BARS = 40;
const RANGE_DB = 55;

export class Level {
  node = h(
    "div.level",
    { "aria-hidden": "true" },
    Array.from({ length: BARS }, () => h("i")),
  );

  push(samples) {
    const power = samples.reduce((sum, sample) => sum + (sample / 32768) ** 2, 0) / samples.length;
    const bar = this.node.firstChild;
    bar.style.height = `${100 * clamp(1.15 + (10 * Math.log10(power)) / RANGE_DB, 0, 1) ** 2}%`;
    this.node.append(bar);
  }
}
