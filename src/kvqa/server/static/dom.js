// Building the page. Text always goes in as text nodes, never as markup.

export const element = (id) => document.getElementById(id);

/** `properties.key` lets `redraw` find the element again. Children that are false, null or "" are left out. */
export function make(tag, { key, ...properties } = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  if (key) made.dataset.key = key;
  made.append(...children.flat().filter(Boolean));
  return made;
}

export function button(text, onclick, properties = {}) {
  return make("button", { type: "button", className: "button", onclick, ...properties }, text);
}

/** Replace an element's children. Those with a key keep the focus, and stay open or folded. */
export function redraw(container, ...children) {
  const keyed = () => [...container.querySelectorAll("[data-key]")];
  const before = new Map(keyed().map((each) => [each.dataset.key, each]));
  const focused = document.activeElement;
  container.replaceChildren(...children.flat().filter(Boolean));
  for (const each of keyed()) {
    const earlier = before.get(each.dataset.key);
    if (earlier instanceof HTMLDetailsElement) each.open = earlier.open;
    if (earlier === focused) each.focus({ preventScroll: true });
  }
}

/** If what had the focus is gone, give it to this element. Someone who has moved on meanwhile is left alone. */
export function rescueFocus(id) {
  if (document.activeElement === document.body || document.activeElement.closest("[hidden]")) element(id).focus();
}

/** Say something to screen readers alone. */
export function announce(text) {
  element("announcement").textContent = text;
}

/** Show a problem in the part of the page that it concerns: "question", "photo", "knowledge" or "token". */
export function complain(part, text = "") {
  element(`${part}-error`).textContent = text;
  if (!text) return;
  element(`${part}-error`).closest("details")?.setAttribute("open", "");
  element(`${part}-error`).scrollIntoView({ block: "nearest" });
}

export const megabytes = (bytes) => `${bytes / 1e6} MB`;

/** Sorts by time, and cannot be guessed. `crypto.randomUUID` is missing on plain HTTP. */
export function newId() {
  return [Date.now(), ...crypto.getRandomValues(new Uint32Array(4))].map((number) => number.toString(36)).join("-");
}
