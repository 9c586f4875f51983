// Who spoke when in one recording.

import { diarize } from "../base/api.js";
import { download, fill, h } from "../base/dom.js";
import { button } from "../base/icons.js";
import { Problem } from "../base/problems.js";
import { count, stem } from "../base/words.js";
import { Headcount } from "../parts/headcount.js";
import { acceptDrops, Intake } from "../parts/intake.js";
import { Player } from "../parts/player.js";
import { Status } from "../parts/status.js";
import { lanes, TurnList } from "../parts/turns.js";
import { screen } from "./layout.js";

const FORMATS = { rttm: "RTTM", textgrid: "TextGrid" };

export class TimelineScreen {
  #file = null;
  #player = null;
  #headcount = null;
  #turns = null;
  #intake = new Intake({ onFiles: ([file]) => this.#open(file) });
  #slot = h("div");
  #status = new Status();
  #result = h("section.card", { "aria-label": "Turns", hidden: true });

  constructor() {
    const card = h(
      "section.card.wide",
      { "aria-label": "Recording" },
      this.#intake.node,
      this.#slot,
      this.#status.node,
    );
    acceptDrops(card, ([file]) => this.#open(file));
    this.node = screen(
      "Who spoke when?",
      "Add a call, an interview or a meeting to see each person’s turns. Enrolled people are named.",
      card,
      this.#result,
    );
  }

  entered() {}

  #open(file) {
    const onRemove = () => {
      this.#open(null);
      this.#intake.focus();
    };
    this.#intake.discard();
    this.#status.clear();
    this.#player?.playback.close();
    this.#file = file;
    this.#player =
      file && new Player(file, { onRemove, onTime: (time) => this.#turns?.follow(time) });
    this.#intake.node.hidden = Boolean(file);
    this.#result.hidden = true;

    fill(this.#slot, this.#player?.node);
    if (!file) return;
    this.#headcount = new Headcount(() => this.#analyse());
    this.#player.tools.append(this.#headcount.node);
    this.#player.focus();
    this.#analyse();
  }

  #analyse() {
    const [file, player, choices] = [
      this.#file,
      this.#player,
      { names: true, voices: this.#headcount.value },
    ];
    this.#result.hidden = true;
    fill(player.lanes);
    player.show({ voices: [] });
    this.#status.run("Finding who speaks when", async (job) => {
      const { duration, voices } = await diarize({ file, choices }, job);
      if (!voices.length) throw new Problem("no_speech");
      player.show({ duration, voices });
      fill(player.lanes, lanes(voices, duration));
      this.#turns = new TurnList(voices, (turn) => player.playback.play([turn]));

      const saving = new Status();
      const saves = Object.entries(FORMATS).map(([format, label]) => {
        const extension = format === "rttm" ? format : label;
        const save = async (job) =>
          download(
            await diarize({ file, choices: { ...choices, format } }, job),
            `${stem(file)}.${extension}`,
          );
        return button(`Download ${label}`, () => saving.run("Writing the file", save), {
          picture: "download",
        });
      });
      fill(
        this.#result,
        h(
          "h2",
          { "aria-live": "polite" },
          `${count(voices.length, "voice")}, ${count(this.#turns.length, "turn")}`,
        ),
        this.#turns.node,
        h(
          "div.foot",
          h("div.row", saves),
          h("p.muted", "RTTM is for speech tools, and TextGrid opens in Praat."),
          saving.node,
        ),
      );
      this.#result.hidden = false;
    });
  }
}
