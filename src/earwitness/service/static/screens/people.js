// The enrolled people: adding, finding and removing them.

import { people } from "../base/api.js";
import { fill, h, say } from "../base/dom.js";
import { button } from "../base/icons.js";
import { amount, count } from "../base/words.js";
import { Status } from "../parts/status.js";
import { EnrolForm } from "./enrol.js";
import { emptyState, screen } from "./layout.js";
import { personRow } from "./person.js";

const PAGE = 50;

const tidy = (name) => name.normalize().trim().replace(/\s+/g, " ").toLowerCase();
const unaccented = (name) => tidy(name).normalize("NFD").replace(/\p{M}/gu, "");

export class PeopleScreen {
  #everyone = [];
  #form = null;
  #formSlot = h("div");
  #status = new Status();
  #news = new Status();
  #search = h("input", {
    type: "search",
    placeholder: "Search by name",
    "aria-label": "Search by name",
    oninput: () => this.#list(),
  });
  #add = button("Enrol a person", () => this.#openForm(), { kind: "primary", picture: "plus" });
  #tally = h("p.muted", { role: "status" });
  #rows = h("div.people");
  #card = h("section.card", { "aria-label": "Enrolled people", hidden: true });

  constructor() {
    this.node = screen(
      "People",
      "Enrol people once, and Earwitness can recognise them live and name them in recordings.",
      this.#formSlot,
      this.#news.node,
      this.#status.node,
      this.#card,
    );
  }

  entered() {
    this.#news.clear();
    this.#load();
  }

  #load() {
    return this.#status.run("Loading", async (job) => {
      this.#everyone = (await people(job)).sort((a, b) => a.name.localeCompare(b.name));
      this.#draw();
    });
  }

  #draw() {
    const anybody = this.#everyone.length > 0;
    this.#card.hidden = Boolean(this.#form);
    const invitation = h("p.muted", "It takes a name and a few sentences of their speech.");
    fill(
      this.#card,
      anybody
        ? [h("div.row.search", this.#search, this.#add), this.#tally, this.#rows]
        : emptyState("people", "Nobody is enrolled yet", invitation, this.#add),
    );
    this.#list();
  }

  #list(most = PAGE) {
    const sought = unaccented(this.#search.value);
    const found = this.#everyone.filter(({ name }) => unaccented(name).includes(sought));
    const all = count(this.#everyone.length, "person", "people");
    const matching = found.length
      ? `${found.length} of ${all}`
      : `No name contains “${this.#search.value}”.`;
    say(this.#tally, sought ? matching : all);
    const row = (person) =>
      personRow(person, {
        onAdd: () => this.#openForm(person.name),
        onRemoved: (news) => this.#tell(news),
      });
    const more = () => {
      this.#list(most + PAGE);
      this.#rows.children[most].firstChild.focus();
    };
    fill(
      this.#rows,
      found.slice(0, most).map(row),
      found.length > most && button("Show more", more),
    );
  }

  async #tell(news) {
    this.#news.succeed(news);
    await this.#load();
    this.#add.focus();
  }

  #openForm(name) {
    const find = (typed) => this.#everyone.find((person) => tidy(person.name) === tidy(typed));
    const onSaved = (person, { whole }) => {
      if (whole) this.#setForm(null);
      this.#search.value = "";
      this.#tell(`${person.name} is enrolled, with ${amount(person.seconds)} of speech.`);
    };
    this.#news.clear();
    this.#setForm(new EnrolForm({ name, find, onSaved, onCancel: () => this.#setForm(null) }));
  }

  #setForm(form) {
    this.#form?.close();
    this.#form = form;
    fill(this.#formSlot, form?.node);
    this.#draw();
    (form ?? this.#add).focus();
  }
}
