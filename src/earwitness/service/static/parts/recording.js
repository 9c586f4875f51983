// A recording with its voices, from which the user may choose one, or a stretch.

import { diarize } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { button, icon, iconButton } from "../base/icons.js";
import { Problem } from "../base/problems.js";
import { amount } from "../base/words.js";
import { Headcount } from "./headcount.js";
import { Player } from "./player.js";
import { Status } from "./status.js";
import { StretchFields } from "./stretch.js";
import { voiceClass } from "./waveform.js";

let made = 0;

export class Recording {
  /** Those of the chosen stretch, or null until they are found. */
  voices = null;
  #stretch = null;
  #talker = null;
  #headcount = new Headcount(() => this.#findVoices());
  #group = `voices-${made++}`;
  #choices = h("div.voices");
  #status = new Status();
  #fields = new StretchFields((stretch) => this.#useStretch(stretch));
  #options;
  #stretchButton = button("", () => this.#toggleStretch(), { kind: "quiet" });

  /**
   * `onChange` is called whenever `choices` or `ready` may have changed. `anyVoice` says whether
   * the user may leave several voices unchosen. Colours start from the index `firstColour`.
   */
  constructor(file, { onChange, onRemove, anyVoice, firstColour = 0 }) {
    this.file = file;
    this.#options = { onChange, onRemove, anyVoice, firstColour };
    this.player = new Player(file, { onRemove, onStretch: (stretch) => this.#useStretch(stretch) });
    this.#showFields(null);
    this.player.tools.append(this.#stretchButton);
    this.#fields.node.addEventListener("fault", onChange);
    this.node = h(
      "div.recording",
      this.player.node,
      this.#fields.node,
      h("div.cast", this.#choices, this.#headcount.node),
      this.#status.node,
    );
    // Once the owner holds this recording, it can be told of changes.
    queueMicrotask(() => this.#findVoices());
  }

  get ready() {
    if (!this.voices || this.#fields.faulty) return false;
    return this.#options.anyVoice || this.voices.length === 1 || this.#talker !== null;
  }

  /** The length of the turns of the one voice that is meant, if that is settled. */
  get seconds() {
    const meant = this.voices?.filter(({ name }) => name === (this.#talker ?? name));
    return meant?.length === 1 ? meant[0].seconds : 0;
  }

  /** The fields that tell the server which speech to use. */
  get choices() {
    const range = this.#stretch?.map((time) => time.toFixed(2)).join("-");
    return { range, voices: this.#headcount.value, talker: this.#talker };
  }

  /** Use the voice of this name alone, or with null any of them. */
  choose(name) {
    this.#talker = name;
    for (const input of this.#choices.querySelectorAll("input")) {
      input.checked = input.value === (name ?? "");
    }
    this.player.show({ chosen: name });
    this.#options.onChange();
  }

  /** The colour and label of the voice with this name. */
  tag(name) {
    return h(`span.tag.${this.#colour(name)}`, `Voice ${name}`);
  }

  listenButton(voice) {
    const listen = () => this.player.playback.play(voice.turns);
    return (
      this.player.playback.playable && iconButton("play", `Listen to voice ${voice.name}`, listen)
    );
  }

  close() {
    this.#status.clear();
    this.player.playback.close();
  }

  #colour(name) {
    return voiceClass(this.#options.firstColour + Number(name) - 1);
  }

  #showFields(stretch) {
    this.#fields.show(stretch, this.player.duration);
    fill(this.#stretchButton, stretch ? "Use all of it" : [icon("stretch"), "Choose a stretch"]);
  }

  #toggleStretch() {
    if (!this.#fields.node.hidden) return this.#useStretch(null);
    this.#showFields([0, this.player.duration]);
    this.#fields.focus();
  }

  #useStretch(stretch) {
    this.#stretch = stretch;
    this.player.mark(stretch);
    this.#showFields(stretch);
    // The server numbers the voices within the stretch, so they are found again.
    this.#findVoices();
  }

  #findVoices() {
    this.voices = null;
    fill(this.#choices);
    this.player.show({ voices: [] });
    this.choose(null);
    const another = () =>
      !this.#stretch && !this.#headcount.value && button("Choose another", this.#options.onRemove);
    const work = async (job) => {
      const { duration, voices } = await diarize(this, job);
      if (!voices.length) throw new Problem("no_speech");

      this.voices = voices;
      const { firstColour } = this.#options;
      this.player.show({ voices, firstColour, ...(!this.#stretch && { duration }) });
      this.#offerVoices();
      this.choose(null);
    };
    this.#status.run("Finding the voices", work, { remedy: another });
  }

  #offerVoices() {
    const option = (name, ...label) => {
      const onchange = () => this.choose(name);
      return h(
        "label",
        h("input", { type: "radio", name: this.#group, value: name ?? "", onchange }),
        label,
      );
    };
    const several = this.voices.length > 1;
    const list = () =>
      h(
        "fieldset",
        h("legend", `${this.voices.length} people speak. Which do you mean?`),
        this.#options.anyVoice && h("div.chip", option(null, "Anyone")),
        this.voices.map((voice) =>
          h(
            `div.chip.${this.#colour(voice.name)}`,
            option(voice.name, `Voice ${voice.name}`, h("small", `(${amount(voice.seconds)})`)),
            this.listenButton(voice),
          ),
        ),
      );

    fill(this.#choices, several ? list() : h(`span.tag.${this.#colour("1")}`, "One voice"));
  }
}
