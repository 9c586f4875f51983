// The place where one piece of work shows its progress, or says why it failed.

import { fill, h, say } from "../base/dom.js";
import { button, icon } from "../base/icons.js";
import { explain } from "../base/problems.js";
import { clock } from "../base/words.js";

const PATIENCE_SECONDS = 3;

export class Status {
  node = h("div.status");
  #running = null;

  /**
   * Run `work({signal, progress})` in place of any earlier work, and say whether it succeeded.
   * `remedy(error)` may give a button to show beside a failure. Work that changes the store is
   * not `cancellable`, since the server would finish it anyway.
   */
  async run(label, work, { remedy, cancellable = true } = {}) {
    this.clear();
    const running = (this.#running = new AbortController());
    const again = button("Try again", () => this.run(label, work, { remedy, cancellable }));
    const cancel = () => {
      this.clear();
      fill(this.node, h("div.working", h("span", "Cancelled."), again));
    };
    const bar = h("progress", { "aria-label": label });
    const text = h("span", { role: "status" }, `${label}…`);
    const elapsed = h("span.elapsed");
    const stop = cancellable && button("Cancel", cancel, { kind: "quiet" });
    fill(this.node, h("div.working.busy", text, elapsed, stop, bar));

    const began = performance.now();
    const timer = setInterval(() => {
      const seconds = (performance.now() - began) / 1000;
      if (seconds >= PATIENCE_SECONDS) say(elapsed, clock(seconds));
    }, 1000);
    const progress = (sent) => {
      say(text, sent < 1 ? "Sending…" : `${label}…`);
      if (sent < 1) bar.value = sent;
      else bar.removeAttribute("value");
    };
    try {
      await work({ signal: running.signal, progress });
      if (!running.signal.aborted) fill(this.node);
      return !running.signal.aborted;
    } catch (error) {
      if (running.signal.aborted) return false;
      if (error.name === "AbortError") fill(this.node);
      else if (error.code === "bad_token") fill(this.node, again);
      else this.fail(error, explain(error).passing ? again : remedy?.(error));
      return false;
    } finally {
      clearInterval(timer);
    }
  }

  fail(error, action) {
    const { sentence, detail } = explain(error);
    const words = h("div", h("p", sentence), detail && h("p.detail", detail), action);
    fill(this.node, h("div.notice.problem", { role: "alert" }, icon("warning"), words));
  }

  succeed(sentence) {
    fill(this.node, h("p.notice.success", { role: "status" }, sentence));
  }

  /** Abandon the work in hand, and show nothing. */
  clear() {
    this.#running?.abort();
    fill(this.node);
  }
}
