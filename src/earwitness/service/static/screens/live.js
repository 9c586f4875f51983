// Who is at the microphone, while they speak.

import { people } from "../base/api.js";
import { fill, h, say } from "../base/dom.js";
import { button } from "../base/icons.js";
import { openStream } from "../base/stream.js";
import { amount, clock } from "../base/words.js";
import { Level } from "../parts/level.js";
import { Scale } from "../parts/scale.js";
import { Status } from "../parts/status.js";
import { Trace } from "../parts/trace.js";
import { headline } from "../parts/verdict.js";
import { openMicrophone } from "../sound/microphone.js";
import { emptyState, screen } from "./layout.js";

const MOST_EVENTS = 20;

/** An update's heading and sentence. `claimed` is the person being checked, if there is one. */
function describe({ decision, speaker, speech, final }, claimed) {
  if (decision === "same") return [`Sounds like ${speaker}`, "The voice matches their voiceprint."];
  if (decision === "different") {
    return claimed
      ? [`Does not sound like ${claimed}`, "The voice does not match their voiceprint."]
      : ["Sounds like nobody who is enrolled", "The voice matches none of the voiceprints."];
  }
  if (!final)
    return speech
      ? ["Not sure yet", "Keep talking."]
      : ["Listening", "Say a few sentences, about anything."];
  return speech
    ? ["Not enough evidence to tell", "Try again with more speech, in a quiet place."]
    : ["No speech was heard", "Check that the right microphone is in use, and try again."];
}

export class LiveScreen {
  #status = new Status();
  #whom = h("select");
  #action = h("div.row");
  #start = button("Start listening", () => this.#listen(), {
    kind: "primary.large",
    picture: "microphone",
  });
  #controls = h(
    "section.card.controls",
    { "aria-label": "Microphone", hidden: true },
    h("label.field", "Listen for", this.#whom),
    this.#action,
  );
  #empty = h(
    "section.card",
    { hidden: true },
    emptyState(
      "live",
      "Enrol somebody first",
      h("p.muted", "Earwitness can only recognise voices that it has heard before."),
      h("a.button.primary", { href: "#people" }, "Go to People"),
    ),
  );
  #headline = h("div", { role: "status" });
  #scale = new Scale();
  #trace = new Trace();
  #heard = h("p.muted");
  #events = h("ol.events");
  #answer = h(
    "section.card.answer",
    { "aria-label": "Answer", hidden: true },
    this.#headline,
    this.#scale.node,
    h(
      "div.columns",
      h("section", h("h3", "The evidence so far"), this.#trace.node),
      h("section", h("h3", "What was heard"), this.#heard, this.#events),
    ),
  );

  constructor() {
    fill(this.#action, this.#start);
    this.node = screen(
      "Who is speaking?",
      "Talk into the microphone, and watch the evidence grow.",
      this.#empty,
      this.#controls,
      this.#status.node,
      this.#answer,
    );
  }

  entered() {
    this.#answer.hidden = true;
    this.#status.run("Loading", async (job) => {
      const names = (await people(job)).map(({ name }) => name).sort((a, b) => a.localeCompare(b));
      const chosen = this.#whom.value;
      fill(
        this.#whom,
        h("option", { value: "" }, "Anybody who is enrolled"),
        names.map((name) => h("option", { value: name, selected: name === chosen }, name)),
      );
      this.#empty.hidden = names.length > 0;
      this.#controls.hidden = !names.length;
    });
  }

  #listen() {
    this.#status.run("Waiting for the microphone", async ({ signal }) => {
      const [claimed, level] = [this.#whom.value || null, new Level()];
      const onChunk = (chunk) => {
        level.push(chunk);
        stream.send(chunk);
      };
      const stop = () => {
        microphone.close();
        stream.stop();
        stopButton.ariaDisabled = "true";
        stopButton.onclick = null;
      };
      const stopButton = button("Stop", null, { kind: "large", picture: "stop" });
      const microphone = await openMicrophone({ onChunk, onLost: stop, signal });
      const onUpdate = (update) => this.#show(update, claimed);
      const stream = openStream({ speaker: claimed, rate: microphone.rate, onUpdate });
      stream.ended
        .catch((error) => {
          this.#answer.hidden = true; // Its last verdict would pass for a present one.
          this.#status.fail(error);
        })
        .finally(() => {
          microphone.close();
          this.#setAction(this.#start);
        });

      stopButton.onclick = stop;
      this.#setAction(stopButton, level.node);
      this.#trace.clear();
      fill(this.#events);
      onUpdate({ decision: "inconclusive", llr: 0, threshold: Math.LN10, seconds: 0, speech: 0 });
      this.#answer.hidden = false;
    });
  }

  #setAction(action, beside) {
    this.#whom.disabled = action !== this.#start;
    fill(this.#action, beside, action);
    action.focus({ preventScroll: true });
  }

  #show(update, claimed) {
    const { event, decision, llr, threshold, seconds, speech, candidates } = update;
    const [title, sentence] = describe(update, claimed);
    const note = (words) => {
      this.#events.prepend(h("li", h("span.clock", clock(seconds)), h("span", words)));
      this.#events.children[MOST_EVENTS]?.remove();
    };
    if (event === "speaker_changed") note("Another voice took over");
    if (this.#headline.querySelector("h2")?.textContent !== title) {
      fill(this.#headline, headline(decision, title, sentence));
      if (decision !== "inconclusive") note(title);
    }
    if (update.final) note("Stopped listening");
    this.#scale.show(speech ? llr : null, threshold);
    this.#trace.add(update);
    const closest =
      candidates?.length && decision === "inconclusive"
        ? ` The closest is ${candidates[0].speaker}.`
        : "";
    say(this.#heard, `${amount(speech)} of speech.${closest}`);
  }
}
