// A chart of the evidence as it grows.

import { clamp, fill, h, say, svg } from "../base/dom.js";
import { clock } from "../base/words.js";
import { DIFFERENT, REACH } from "./scale.js";

const LEAST_SECONDS = 20;
const MOST_SECONDS = 120;

const height = (llr) => -clamp(llr, -0.95 * REACH, 0.95 * REACH);

export class Trace {
  #updates = [];
  #plot = svg("svg", {
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": "The evidence over time",
  });
  #times = [h("span"), h("span")];
  node = h(
    "figure.trace",
    h("div", this.#plot, h("span.same", "Same person"), h("span.different", "Somebody else")),
    h("figcaption", this.#times),
  );

  constructor() {
    this.clear();
  }

  clear() {
    this.#updates = [];
    this.add({ seconds: 0, llr: 0, threshold: Math.LN10 });
  }

  add(update) {
    const end = Math.max(update.seconds + 2, LEAST_SECONDS);
    const start = Math.max(end - MOST_SECONDS, 0);
    // The last update before the start is kept, for the line to come in from.
    const first = this.#updates.findLastIndex(({ seconds }) => seconds <= start);
    const updates = (this.#updates = [...this.#updates.slice(Math.max(first, 0)), update]);
    const steps = updates
      .map(({ seconds, threshold }) => `H${seconds}V${height(threshold)}`)
      .join("");
    const line = updates.map(({ seconds, llr }) => `${seconds} ${height(llr)}`);
    const changes = updates.filter(({ event }) => event === "speaker_changed");
    this.#plot.setAttribute("viewBox", `${start} ${-REACH} ${end - start} ${2 * REACH}`);
    fill(
      this.#plot,
      svg("path.zone.same", { d: `M0 ${-REACH}${steps}H${end}V${-REACH}z` }),
      svg("path.zone.different", { d: `M0 ${REACH}V${height(DIFFERENT)}H${end}V${REACH}z` }),
      svg("path.change", {
        d: changes.map(({ seconds }) => `M${seconds} ${-REACH}V${REACH}`).join(""),
      }),
      svg("path.line", { d: `M${line.join("L")}` }),
      updates.length > 1 && svg("path.now", { d: `M${line.at(-1)}h0` }),
    );
    [start, end].forEach((time, index) => say(this.#times[index], clock(time)));
  }
}
