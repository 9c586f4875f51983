// The access token. It comes in the link's fragment, and lasts as long as the tab.

const KEY = "earwitness-token";

export function token() {
  return sessionStorage.getItem(KEY) ?? "";
}

/** Keep a token, or the one in a whole link. */
export function keepToken(text) {
  sessionStorage.setItem(KEY, text.split("#token=").at(-1).trim());
}

/** Take the token out of the address, where it would be bookmarked or passed on. */
export function takeTokenFromLink() {
  if (!location.hash.startsWith("#token=")) return;
  keepToken(location.hash);
  history.replaceState(null, "", location.pathname);
}
