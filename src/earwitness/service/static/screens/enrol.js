// The form that enrols a person, or adds recordings to one.

import { enrol, measureSpeech, service } from "../base/api.js";
import { h, say } from "../base/dom.js";
import { button } from "../base/icons.js";
import { Gauge } from "../parts/gauge.js";
import { acceptDrops, Intake } from "../parts/intake.js";
import { Recording } from "../parts/recording.js";
import { Status } from "../parts/status.js";

const MEASURE_EVERY_MS = 1500;

export class EnrolForm {
  /** Each recording, with its {seconds} of speech. */
  #recordings = new Map();
  /** The seconds of speech in the recording being spoken, and when it is next measured. */
  #spoken = null;
  #name = h("input", { autocomplete: "off", maxlength: 200, oninput: () => this.#changed() });
  #known = h("p.muted");
  #list = h("div.stack");
  #intake = new Intake({
    multiple: true,
    onFiles: (files) => this.#add(files),
    onSound: (soFar) => this.#hear(soFar),
  });
  #gauge = new Gauge();
  #save = h("button.primary", "Enrol");
  #lacking = h("span.muted");
  #status = new Status();
  #fields = h("fieldset.stack");
  #options;

  /**
   * `find(name)` gives the enrolled person of that name, if any.
   * `onSaved` gets the person, and whether all of the recordings were saved.
   */
  constructor({ name = "", find, onSaved, onCancel }) {
    this.#options = { find, onSaved };
    this.#name.value = name;
    this.#fields.append(
      h("div", h("label.field", "Name", this.#name), this.#known),
      this.#list,
      this.#intake.node,
      this.#gauge.node,
      h("div.row", this.#save, button("Cancel", onCancel, { kind: "quiet" }), this.#lacking),
    );
    const onsubmit = (event) => {
      event.preventDefault();
      this.#enrol();
    };
    this.node = h(
      "form.card",
      { "aria-label": "Enrol a person", onsubmit },
      h("h2", name ? "Add recordings" : "Enrol a person"),
      h(
        "p.muted",
        "Have them talk naturally, about their day for instance. The audio is not kept, but a " +
          "voiceprint is. That is personal data, so ask them first.",
      ),
      this.#fields,
      this.#status.node,
    );
    acceptDrops(this.node, (files) => this.#fields.disabled || this.#add(files));
    this.#changed();
  }

  focus() {
    if (this.#name.value) this.#intake.focus();
    else this.#name.focus();
  }

  close() {
    this.#intake.discard();
    for (const recording of this.#recordings.keys()) recording.close();
  }

  #add(files) {
    for (const file of files) {
      const onRemove = () => {
        this.#status.clear();
        this.#drop(recording);
        this.#intake.focus();
      };
      const recording = new Recording(file, { onChange: () => this.#measure(recording), onRemove });
      this.#recordings.set(recording, { seconds: 0 });
      this.#list.append(recording.node);
    }
  }

  #drop(recording) {
    recording.close();
    recording.node.remove();
    this.#recordings.delete(recording);
    this.#changed();
  }

  async #measure(recording) {
    const speech = { seconds: 0 };
    this.#recordings.set(recording, speech);
    this.#changed();
    if (!recording.ready) return;
    // Turns hold pauses too, so their length serves only if the speech cannot be measured.
    speech.seconds = (await measureSpeech(recording).catch(() => recording)).seconds;
    this.#changed();
  }

  /** Measure the speech so far now and then, until there is enough. */
  async #hear(soFar) {
    const began = !this.#spoken;
    this.#spoken =
      soFar && (this.#spoken ?? { seconds: 0, due: performance.now() + MEASURE_EVERY_MS });
    const spoken = this.#spoken;
    if (began || !spoken) return this.#changed();
    if (performance.now() < spoken.due || this.#seconds() >= service.speech.ample_seconds) return;
    spoken.due = Infinity;
    // A failure here leaves the gauge as it was. It is reported when the recording is added.
    const measured = await measureSpeech({ file: soFar(), choices: {} }).catch(() => spoken);
    Object.assign(spoken, { seconds: measured.seconds, due: performance.now() + MEASURE_EVERY_MS });
    this.#changed();
  }

  #person() {
    return this.#options.find(this.#name.value);
  }

  #seconds() {
    const added = [...this.#recordings.values()].reduce((sum, { seconds }) => sum + seconds, 0);
    return (this.#person()?.seconds ?? 0) + added + (this.#spoken?.seconds ?? 0);
  }

  #changed() {
    const [recordings, person] = [[...this.#recordings.keys()], this.#person()];
    const lacking = [
      [this.#intake.recording, "Stop the recording first."],
      [!recordings.length, "Add a recording."],
      [
        recordings.some(({ voices, ready }) => voices?.length > 1 && !ready),
        "Choose whose voice to enrol.",
      ],
      [recordings.some(({ ready }) => !ready), "Every recording must be usable."],
      [!this.#name.value.trim(), "Enter a name."],
    ].find(([applies]) => applies);
    this.#save.disabled = Boolean(lacking);
    say(this.#lacking, lacking?.[1] ?? "");
    say(
      this.#known,
      person ? `${person.name} is already enrolled, and will gain these recordings.` : "",
    );
    this.#gauge.show(this.#seconds());
  }

  #enrol(force = false) {
    const remedy = ({ code }) =>
      code === "different_voice" && button("It is them: add it anyway", () => this.#enrol(true));
    const work = async (job) => {
      if (this.#save.disabled) return;
      // A request has one set of choices. Recordings that share theirs are checked together.
      // Only the first group, which is the one that was refused, is ever forced.
      const groups = Map.groupBy(this.#recordings.keys(), ({ choices }) => JSON.stringify(choices));
      const name = this.#person()?.name ?? this.#name.value.trim();
      let person;
      this.#fields.disabled = true;
      try {
        for (const group of groups.values()) {
          const files = group.map(({ file }) => file);
          person = await enrol(name, files, { ...group[0].choices, force: force && !person }, job);
          group.forEach((recording) => this.#drop(recording));
        }
      } finally {
        this.#fields.disabled = false;
        if (person) this.#options.onSaved(person, { whole: !this.#recordings.size });
      }
    };
    this.#status.run("Saving the voiceprint", work, { remedy, cancellable: false });
  }
}
