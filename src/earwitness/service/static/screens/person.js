// One enrolled person in the list, who opens to show their recordings.

import { person, removePerson, removeRecording } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { button, iconButton } from "../base/icons.js";
import { amount, count } from "../base/words.js";
import { confirmRemoval } from "../parts/confirm.js";
import { Status } from "../parts/status.js";

const BANDS = { full: "full quality", telephone: "telephone quality" };

/** `onRemoved` gets a sentence that says what was erased. */
export function personRow({ name, recordings, seconds }, { onAdd, onRemoved }) {
  const [list, status] = [h("ul.enrolments"), new Status()];

  async function remove(id) {
    const question = id
      ? ["Remove this recording of ", h("bdi", name), "?"]
      : ["Remove ", h("bdi", name), "?"];
    const last = !id || list.children.length === 1;
    const consequence = last
      ? "Their voiceprint will be erased, and they will no longer be recognised. This cannot be undone."
      : "Their voiceprint will be made from their other recordings. This cannot be undone.";
    if (!(await confirmRemoval(question, consequence))) return;
    const work = async (job) => {
      const { removed } = await (id ? removeRecording(name, id, job) : removePerson(name, job));
      onRemoved(removed ? `${name} was removed.` : `A recording of ${name} was removed.`);
    };
    status.run("Removing", work, { cancellable: false });
  }

  function enrolment({ id, added, seconds, band, audio }, index) {
    const when =
      added && new Date(added).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const facts = seconds === null ? ["damaged"] : [`${amount(seconds)} of speech`, BANDS[band]];
    return h(
      "li",
      h(
        "div",
        when ?? "Date unknown",
        h("small", [...facts, ...(audio ? ["audio kept"] : [])].join(" · ")),
      ),
      iconButton("remove", `Remove recording ${index + 1}`, () => remove(id)),
    );
  }

  function ontoggle({ target }) {
    if (!target.open) return;
    status.run("Loading", async (job) =>
      fill(list, (await person(name, job)).recordings.map(enrolment)),
    );
  }

  const summary = h(
    "summary",
    h("span.initial", { "aria-hidden": "true" }, [...name][0].toUpperCase()),
    h(
      "div",
      h("bdi", name),
      h("small", `${count(recordings, "recording")} · ${amount(seconds)} of speech`),
    ),
  );
  const actions = h(
    "div.row",
    button("Add recordings", onAdd, { picture: "plus" }),
    button("Remove person", () => remove(null), { kind: "quiet.grave" }),
  );
  return h("details.person", { ontoggle }, summary, h("div.inside", list, status.node, actions));
}
