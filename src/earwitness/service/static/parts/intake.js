// Where a recording comes in: dropped, chosen or spoken.

import { service } from "../base/api.js";
import { fill, h, say } from "../base/dom.js";
import { button, icon } from "../base/icons.js";
import { Problem } from "../base/problems.js";
import { clock } from "../base/words.js";
import { openMicrophone } from "../sound/microphone.js";
import { silence } from "../sound/playback.js";
import { wavFile } from "../sound/wav.js";
import { Level } from "./level.js";
import { Status } from "./status.js";

/** Let files be dropped on a node. */
export function acceptDrops(node, onFiles) {
  node.addEventListener("dragover", () => node.classList.add("dropping"));
  node.addEventListener("dragleave", () => node.classList.remove("dropping"));
  node.addEventListener("drop", ({ dataTransfer: { files } }) => {
    node.classList.remove("dropping");
    if (files.length) onFiles([...files]);
  });
}

export class Intake {
  #area = h("div.intake");
  #status = new Status();
  #options;
  node = h("div", this.#area, this.#status.node);
  #end = null;

  /**
   * `onFiles` gets a list of files. While the user speaks, `onSound` gets a function that gives
   * the file so far, and then null.
   */
  constructor({ onFiles, onSound, multiple = false }) {
    this.#options = { onFiles, onSound, multiple };
    this.#offer();
  }

  get recording() {
    return this.#end !== null;
  }

  /** Let go of the microphone, and of anything that it has heard. */
  discard() {
    this.#status.clear();
    this.#end?.();
  }

  focus() {
    this.#area.querySelector("button").focus();
  }

  #offer() {
    const { onFiles, multiple } = this.#options;
    const onchange = () => {
      const files = [...input.files];
      input.value = ""; // so that the same file can be chosen again
      this.#status.clear();
      if (files.length) onFiles(files);
    };
    // No `accept`: the server reads formats that no browser counts as audio.
    const input = h("input", { type: "file", hidden: true, multiple, onchange });
    fill(
      this.#area,
      h("span.emblem", icon("upload")),
      h(
        "p.drop-hint",
        multiple ? "Drop audio or video files here" : "Drop an audio or video file here",
      ),
      h(
        "div.row",
        button(multiple ? "Choose files" : "Choose a file", () => input.click()),
        button("Record", () => this.#record(), { picture: "microphone" }),
      ),
      input,
    );
  }

  #record() {
    silence();
    this.#status.run("Waiting for the microphone", async ({ signal }) => {
      const { onFiles, onSound } = this.#options;
      const [chunks, level, timer] = [[], new Level(), h("span", "0:00")];
      const name = `Recorded at ${new Date().toTimeString().slice(0, 8).replaceAll(":", ".")}.wav`;
      const soFar = () => wavFile(chunks, microphone.rate, name);
      const end = () => {
        microphone.close();
        this.#end = null;
        this.#offer();
        this.focus();
        onSound?.(null);
      };
      const keep = () => {
        end();
        if (chunks.length) onFiles([soFar()]);
        else this.#status.fail(new Problem("empty_audio"));
      };
      const onChunk = (chunk) => {
        chunks.push(chunk);
        level.push(chunk);
        const seconds = (chunks.length * chunk.length) / microphone.rate;
        say(timer, clock(seconds));
        onSound?.(soFar);
        // Stop while the server will still take it, beside another like it.
        const { audio_seconds: longest, upload_bytes: largest } = service.limits;
        if (seconds > longest - 1 || chunks.length * chunk.byteLength > 0.49 * largest) keep();
      };
      const microphone = await openMicrophone({ onChunk, onLost: keep, signal });
      this.#end = end;
      fill(
        this.#area,
        level.node,
        h("p.on-air", "Recording ", timer),
        h(
          "div.row",
          button("Stop", keep, { kind: "primary", picture: "stop" }),
          button("Discard", end, { kind: "quiet" }),
        ),
      );
      this.focus();
    });
  }
}
