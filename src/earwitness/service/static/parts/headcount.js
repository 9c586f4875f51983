// How many people a recording holds, for a user who knows better than the server.

import { h } from "../base/dom.js";

const MOST_PEOPLE = 10;

export class Headcount {
  #select;

  constructor(onchange) {
    const numbers = Array.from({ length: MOST_PEOPLE }, (_, index) => h("option", `${index + 1}`));
    this.#select = h("select", { onchange }, h("option", { value: "" }, "Work it out"), numbers);
    this.node = h("label.headcount", "Number of people", this.#select);
  }

  /** Null if the server is to find it. */
  get value() {
    return this.#select.value || null;
  }
}
