// Two recordings, and whether one person speaks in both.

import { example, report, verify } from "../base/api.js";
import { download, fill, h, say } from "../base/dom.js";
import { button } from "../base/icons.js";
import { stem } from "../base/words.js";
import { acceptDrops, Intake } from "../parts/intake.js";
import { pairsView } from "../parts/pairs.js";
import { Recording } from "../parts/recording.js";
import { Status } from "../parts/status.js";
import { verdictView } from "../parts/verdict.js";
import { screen } from "./layout.js";

const EXAMPLES = {
  "one person twice": ["voice-a-1.flac", "voice-a-2.flac"],
  "two people": ["voice-a-1.flac", "voice-b.flac"],
};
// One colour on both sides would suggest one person.
const FIRST_COLOURS = [0, 4];

export class CompareScreen {
  #sides = [null, null];
  #slots = [h("div"), h("div")];
  #intakes = [0, 1].map((index) => new Intake({ onFiles: (files) => this.#take(index, files) }));
  #button = button("Compare", () => this.#compare(), { kind: "primary.large" });
  #hint = h("p.muted");
  #status = new Status();
  #answer = h("section.card.answer", { "aria-label": "Answer", hidden: true });
  #compareWhenReady = false;

  constructor() {
    const cards = ["First recording", "Second recording"].map((title, index) => {
      const card = h(
        "section.card",
        { "aria-label": title },
        h("h2.eyebrow", title),
        this.#intakes[index].node,
        this.#slots[index],
      );
      acceptDrops(card, (files) => this.#take(index, files));
      return card;
    });
    const examples = Object.entries(EXAMPLES).map(([label, names]) =>
      button(label, () => this.#tryExample(names), { kind: "link" }),
    );
    this.node = screen(
      "Is it the same person?",
      [
        "Add two recordings to compare the voices in them, or try an example: ",
        examples[0],
        " or ",
        examples[1],
        ".",
      ],
      h("div.columns", cards),
      h("div.go", this.#button, this.#hint),
      this.#status.node,
      this.#answer,
    );
    this.#changed();
  }

  entered() {}

  /** Two files that are dropped together fill both sides. */
  #take(index, files) {
    this.#compareWhenReady = false;
    if (files.length > 1) [0, 1].forEach((side) => this.#put(side, files[side]));
    else this.#put(index, files[0]);
    this.#sides[index].player.focus();
  }

  #put(index, file) {
    const intake = this.#intakes[index];
    const onRemove = () => {
      this.#compareWhenReady = false;
      this.#put(index, null);
      intake.focus();
    };
    const options = {
      onChange: () => this.#changed(),
      onRemove,
      anyVoice: true,
      firstColour: FIRST_COLOURS[index],
    };
    intake.discard();
    this.#sides[index]?.close();
    this.#sides[index] = file && new Recording(file, options);
    intake.node.hidden = Boolean(file);
    fill(this.#slots[index], this.#sides[index]?.node);
    this.#changed();
  }

  #tryExample(names) {
    this.#status.run("Fetching the examples", async (job) => {
      const files = await Promise.all(names.map((name) => example(name, job)));
      files.forEach((file, index) => this.#put(index, file));
      this.#compareWhenReady = true;
    });
  }

  /** An answer is never shown beside recordings or choices other than its own. */
  #changed() {
    this.#status.clear();
    this.#show(null);
    const ready = this.#sides.every((side) => side?.ready);
    const missing = this.#sides.filter((side) => !side).length;
    this.#button.disabled = !ready;
    say(
      this.#hint,
      ["", "Add one more recording.", "About 15 seconds of speech in each works well."][missing],
    );
    if (ready && this.#compareWhenReady) this.#compare();
  }

  #compare() {
    this.#compareWhenReady = false;
    const sides = [...this.#sides];
    const onPair = (...names) => {
      names.forEach((name, index) => sides[index].choose(name));
      this.#compare();
    };
    this.#status.run("Comparing the voices", async (job) => {
      try {
        this.#show(verdictView(await verify(...sides, job), sides));
      } catch (error) {
        if (error.code !== "several_voices") throw error;
        this.#show(pairsView(error.details, sides, onPair));
      }
    });
  }

  #show(view) {
    this.#answer.hidden = !view;
    this.#button.parentNode.hidden = Boolean(view);
    fill(this.#answer, view && [view, this.#reportButton()]);
    if (!view) return;
    this.#answer.querySelector("h2").focus({ preventScroll: true });
    this.#answer.scrollIntoView({ block: "nearest" });
  }

  #reportButton() {
    const [sides, status] = [[...this.#sides], new Status()];
    const name = `${sides.map(({ file }) => stem(file)).join(" and ")}.html`;
    const save = () =>
      status.run("Writing the report", async (job) => download(await report(...sides, job), name));
    return h(
      "div.foot",
      button("Download the report", save, { picture: "download" }),
      h("p.muted", "It calls the first recording “known”, and the second “questioned”."),
      status.node,
    );
  }
}
