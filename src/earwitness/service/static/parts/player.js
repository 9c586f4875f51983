// A recording that can be seen and heard: click to listen, drag to mark a stretch.

import { clamp, fill, h, percent, say } from "../base/dom.js";
import { icon, iconButton } from "../base/icons.js";
import { clock } from "../base/words.js";
import { peaksOf } from "../sound/peaks.js";
import { Playback } from "../sound/playback.js";
import { Waveform } from "./waveform.js";

const DRAG_PIXELS = 8;
const KEY_SECONDS = {
  ArrowLeft: -2,
  ArrowDown: -2,
  ArrowRight: 2,
  ArrowUp: 2,
  PageDown: -30,
  PageUp: 30,
  Home: -Infinity,
  End: Infinity,
};

export class Player {
  duration = 0;
  /** Room under the waveform, on the same axis of time, and room beside the clock. */
  lanes = h("div.lanes");
  tools = h("div.tools");
  #waveform = new Waveform();
  #cursor = h("div.cursor");
  #marked = h("div.marked", { hidden: true });
  #clock = h("span.clock");
  #toggle = h("button.play.round", { type: "button", onclick: () => this.#playOrPause() });
  #unplayable = h(
    "p.notice",
    "Your browser cannot play this kind of file. Earwitness can still use it.",
  );
  #stretch = null;
  #options;
  #track;

  /** `onStretch` gets a dragged [start, end], and `onTime` the place as it plays. */
  constructor(file, { onRemove, onStretch, onTime }) {
    this.#options = { onStretch, onTime };
    this.playback = new Playback(file, () => this.#follow());
    const slider = { role: "slider", tabindex: 0, "aria-label": `Place in ${file.name}` };
    const handlers = {
      onkeydown: (key) => this.#press(key),
      onpointerdown: (down) => this.#point(down),
    };
    this.#track = h(
      "div.track",
      { ...slider, ...handlers },
      this.#waveform.node,
      this.lanes,
      this.#marked,
      this.#cursor,
    );
    this.node = h(
      "div.player",
      h(
        "div.file",
        h("bdi", { title: file.name }, file.name),
        iconButton("close", `Remove ${file.name}`, onRemove),
      ),
      this.#track,
      h("div.transport", this.#toggle, this.#clock, this.tools),
      this.#unplayable,
    );
    this.#follow();
    this.playback.loaded.then(async (seconds) => {
      if (Number.isNaN(seconds)) return;
      if (!this.duration && Number.isFinite(seconds)) this.show({ duration: seconds });
      this.show({ peaks: await peaksOf(file, seconds) });
    });
  }

  /** Takes what `Waveform.show` does. A duration says that the server could read the file. */
  show(changes) {
    this.duration = changes.duration ?? this.duration;
    this.#waveform.show(changes);
    this.#follow();
  }

  mark(stretch) {
    this.#stretch = stretch;
    this.#drawMark(stretch);
  }

  focus() {
    this.#track.focus({ preventScroll: true });
  }

  #drawMark(stretch) {
    this.#marked.hidden = !stretch;
    if (!stretch) return;
    this.#marked.style.left = percent(stretch[0] / this.duration);
    this.#marked.style.right = percent(1 - stretch[1] / this.duration);
  }

  #follow() {
    const { time, playing, playable } = this.playback;
    const label = playing ? "Pause" : "Play";
    if (this.#toggle.ariaLabel !== label) {
      this.#toggle.ariaLabel = label;
      fill(this.#toggle, icon(label.toLowerCase()));
    }
    this.#toggle.disabled = !playable;
    this.node.classList.toggle("unread", !playable && !this.duration);
    this.#unplayable.hidden = playable || !this.duration;
    this.#cursor.hidden = !playable || !time;
    this.#cursor.style.left = percent(time / this.duration);
    say(this.#clock, `${clock(time)} / ${clock(this.duration)}`);
    this.#track.ariaValueMax = Math.floor(this.duration);
    this.#track.ariaValueNow = Math.floor(time);
    this.#track.ariaValueText = clock(time);
    this.#options.onTime?.(time);
  }

  #playOrPause() {
    const { playback } = this;
    if (playback.playing) playback.pause();
    else playback.play(this.#stretch && [this.#stretch]);
  }

  #press(event) {
    if (event.key === " " || event.key === "Enter") this.#playOrPause();
    else if (event.key in KEY_SECONDS && !event.altKey) {
      this.playback.seek(clamp(this.playback.time + KEY_SECONDS[event.key], 0, this.duration));
    } else return;
    event.preventDefault();
  }

  #point(down) {
    if (down.button !== 0 || !this.duration) return;
    const track = this.#track;
    const { left, width } = track.getBoundingClientRect();
    const timeAt = ({ clientX }) => clamp((clientX - left) / width, 0, 1) * this.duration;
    const dragged = (event) =>
      this.#options.onStretch && Math.abs(event.clientX - down.clientX) > DRAG_PIXELS;
    const stretchTo = (event) => [timeAt(down), timeAt(event)].sort((a, b) => a - b);
    track.setPointerCapture(down.pointerId);
    track.onpointermove = (event) =>
      this.#drawMark(dragged(event) ? stretchTo(event) : this.#stretch);
    track.onpointerup = track.onpointercancel = (event) => {
      track.onpointermove = track.onpointerup = track.onpointercancel = null;
      this.#drawMark(this.#stretch);
      if (event.type === "pointercancel") return;
      if (dragged(event)) return this.#options.onStretch(stretchTo(event));
      this.playback.seek(timeAt(event));
      this.playback.play();
    };
  }
}
