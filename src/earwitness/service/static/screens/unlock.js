// Asking for the access token, when the link held none or an old one.

import { h } from "../base/dom.js";
import { keepToken, token } from "../base/token.js";

export function unlockForm(onToken) {
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  const onsubmit = (event) => {
    event.preventDefault();
    keepToken(input.value);
    onToken();
  };
  requestAnimationFrame(() => input.focus());
  return h(
    "form.card.unlock",
    { onsubmit },
    h("h1", "Enter your access token"),
    h(
      "p.muted",
      "Open the link that Earwitness printed when it started, or paste the link or its token here. " +
        "If somebody else runs Earwitness, ask them for it.",
    ),
    token() &&
      h(
        "p.fault",
        { role: "alert" },
        "That token was not accepted. It may have changed when Earwitness restarted.",
      ),
    h("label.field", "Access token", input),
    h("button.primary", "Continue"),
  );
}
