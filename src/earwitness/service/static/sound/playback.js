// Playing a file, whole or in parts. One plays at a time.

let sounding = null;

export function silence() {
  sounding?.pause();
}

export class Playback {
  /** False once the browser has failed to play the file. */
  playable = true;
  #audio = new Audio();
  #spans = null;
  #frame = 0;
  #onChange;

  /** `onChange` is called whenever the time or the state moves. */
  constructor(file, onChange) {
    const audio = this.#audio;
    this.#onChange = onChange;
    /** The duration as the browser reads it, or NaN if it cannot. */
    this.loaded = new Promise((resolve) => {
      audio.onloadedmetadata = () => resolve(audio.duration);
      audio.onerror = () => {
        this.playable = false;
        resolve(NaN);
        onChange();
      };
    });
    audio.onplay = audio.onpause = audio.ontimeupdate = () => this.#follow();
    audio.preload = "metadata";
    audio.src = URL.createObjectURL(file);
    audio.load();
  }

  get time() {
    return this.#audio.currentTime;
  }

  get playing() {
    return this.playable && !this.#audio.paused;
  }

  seek(seconds) {
    this.#spans = null;
    this.#audio.currentTime = seconds;
    this.#onChange();
  }

  /** Go on from where it is, or play just these [start, end] pairs. */
  play(spans) {
    if (!this.playable) return;
    if (sounding !== this) silence();
    sounding = this;
    if (spans) {
      this.seek(spans[0][0]);
      this.#spans = [...spans];
    }
    this.#audio.play().catch(this.#onChange); // Refused if it is paused again at once.
  }

  pause() {
    this.#audio.pause();
  }

  close() {
    this.pause();
    URL.revokeObjectURL(this.#audio.src);
  }

  #follow() {
    if (this.#spans && (this.time >= this.#spans[0][1] || this.#audio.ended)) {
      this.#spans.shift();
      if (this.#spans.length) this.#audio.currentTime = this.#spans[0][0];
      else {
        this.#spans = null;
        this.pause();
      }
    }
    this.#onChange();
    cancelAnimationFrame(this.#frame);
    if (this.playing) this.#frame = requestAnimationFrame(() => this.#follow());
  }
}
