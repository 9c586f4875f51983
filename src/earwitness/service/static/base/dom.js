// Making elements. Strings only ever become text nodes or attribute values, never markup.

/** `h("p.note", {id: "x", onclick: f}, "text", child)`. The attributes may be left out. */
export function h(selector, ...rest) {
  return build((tag) => document.createElement(tag), selector, rest);
}

export function svg(selector, ...rest) {
  const create = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  return build(create, selector, rest);
}

/** Replace a node's children. Lists are flattened, and null, false and "" are left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
}

/** Set text only if it differs, since a screen reader repeats a live region at every change. */
export function say(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function percent(fraction) {
  return `${100 * clamp(fraction, 0, 1)}%`;
}

export function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const node = create(tag);
  if (classes.length) node.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  fill(node, rest);
  return node;
}
