// Asking before something is erased.

import { h } from "../base/dom.js";
import { button } from "../base/icons.js";

export function confirmRemoval(question, consequence) {
  return new Promise((resolve) => {
    const onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "remove");
    };
    const dialog = h(
      "dialog.card",
      { "aria-labelledby": "question", onclose },
      h("h2", { id: "question" }, question),
      h("p.muted", consequence),
      h(
        "div.row.end",
        button("Keep", () => dialog.close(), { autofocus: true }),
        button("Remove", () => dialog.close("remove"), { kind: "danger" }),
      ),
    );
    document.body.append(dialog);
    dialog.showModal();
  });
}
