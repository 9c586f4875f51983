// How much speech there is for an enrolment, and how much is still needed.

import { service } from "../base/api.js";
import { h, percent, say } from "../base/dom.js";
import { amount, count } from "../base/words.js";

export class Gauge {
  #filled = h("i");
  #bar = h("div.bar", { role: "meter", "aria-label": "Seconds of speech" }, this.#filled);
  #amount = h("strong");
  #advice = h("span.muted");
  node = h("div.gauge", h("p", this.#amount, this.#advice), this.#bar);

  show(seconds) {
    const ample = service.speech.ample_seconds;
    const lacking = Math.ceil(ample - seconds);
    this.#filled.style.width = percent(seconds / ample);
    this.#bar.ariaValueMax = ample;
    this.#bar.ariaValueNow = Math.min(seconds, ample).toFixed(1);
    this.node.classList.toggle("full", lacking <= 0);
    say(this.#amount, `${amount(Math.floor(seconds))} of speech`);
    const more = `${count(lacking, seconds ? "more second" : "second")} for a good voiceprint`;
    say(this.#advice, lacking > 0 ? more : "That is enough for a good voiceprint");
  }
}
