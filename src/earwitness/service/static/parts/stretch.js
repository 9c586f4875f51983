// The start and end of a stretch of a recording, for typing.

import { h, say } from "../base/dom.js";
import { clock, parseClock } from "../base/words.js";

export class StretchFields {
  #inputs = [0, 1].map(() => h("input", { autocomplete: "off", onchange: () => this.#read() }));
  #fault = h("p.fault", { role: "alert" });
  #duration = 0;
  #onStretch;

  /** `onStretch` gets [start, end]. */
  constructor(onStretch) {
    this.#onStretch = onStretch;
    this.node = h(
      "div.stretch",
      { hidden: true },
      h("label", "From", this.#inputs[0]),
      h("label", "To", this.#inputs[1]),
      h("small", "or drag across the sound"),
      this.#fault,
    );
  }

  /** Whether what is typed differs from the stretch in use, because it makes no sense. */
  get faulty() {
    return Boolean(this.#fault.textContent);
  }

  show(stretch, duration) {
    this.#duration = duration;
    this.node.hidden = !stretch;
    say(this.#fault, "");
    stretch?.forEach((time, index) => (this.#inputs[index].value = clock(time, { tenths: true })));
  }

  focus() {
    this.#inputs[0].select();
    this.#inputs[0].focus();
  }

  #read() {
    const [start, typedEnd] = this.#inputs.map(({ value }) => parseClock(value));
    const end = Math.min(typedEnd, this.#duration);
    if (start < end) return this.#onStretch([start, end]);
    const fault = Number.isNaN(start + end)
      ? "Write a time as 1:15, or in seconds as 75."
      : "The stretch must start before it ends, and inside the recording.";
    say(this.#fault, fault);
    this.node.dispatchEvent(new Event("fault"));
  }
}
