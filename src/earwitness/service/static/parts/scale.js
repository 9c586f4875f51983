// A likelihood ratio's place between "different people" and "same person".

import { h, percent, say } from "../base/dom.js";
import { times } from "../base/words.js";

/** The log-likelihood ratio at either end, a little past "very strong". */
export const REACH = 4.5 * Math.LN10;
/** The log-likelihood ratio from which down the server says "different". */
export const DIFFERENT = -Math.LN10;

const place = (llr) => percent((llr + REACH) / (2 * REACH));

export class Scale {
  #marker = h("div.marker", { hidden: true }, h("span"));
  #unsure = h("div.zone.inconclusive", { style: { left: place(DIFFERENT) } });
  #same = h("div.zone.same");

  constructor() {
    const ticks = [-4, -3, -2, -1, 0, 1, 2, 3, 4].map((power) => {
      const llr = power * Math.LN10;
      return h(
        power % 2 ? "span.minor" : "span",
        { style: { left: place(llr) } },
        power ? times(llr) : "even",
      );
    });
    this.node = h(
      "div.scale",
      { role: "img" },
      h("div.zones", h("div.zone.different"), this.#unsure, this.#same, this.#marker),
      h("div.ticks", ticks),
      h(
        "div.ends",
        h("span.different", "← Different people"),
        h("span.inconclusive", "Cannot tell"),
        h("span.same", "Same person →"),
      ),
    );
  }

  /** `threshold` is where "same" begins. With no `llr` there is no marker. */
  show(llr, threshold = Math.LN10) {
    this.#same.style.left = place(threshold);
    this.#marker.hidden = llr == null;
    this.node.ariaLabel = "A scale from different people to the same person";
    if (llr == null) return this;
    this.#marker.style.setProperty("--place", place(llr));
    say(this.#marker.firstChild, times(llr));
    this.node.ariaLabel += `: ${times(llr)} towards ${llr < 0 ? "different people" : "the same person"}`;
    return this;
  }
}
