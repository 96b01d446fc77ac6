// Builds elements. Strings only ever become text nodes and attribute values.

/** @typedef {Node | string | false | undefined} Child */
/** @typedef {Record<string, string | number | boolean | (() => void)>} Attributes A function is the click handler. */

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child[]} children */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, String(value));
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} tag @param {Attributes} attributes @param {...Child} children */
export const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Attributes} attributes @param {...Child} children */
export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} id */
export const $ = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** Leaves equal text alone, so that it stays selected and is not announced again.
 * @param {Element} element @param {string} text */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/** Rebuilds an element when its data has changed, and gives focus back to the child with the same data-key.
 * @param {HTMLElement} element @param {unknown} data @param {() => Child[]} build */
export function show(element, data, build) {
  const key = JSON.stringify(data);
  if (shown.get(element) === key) return;
  shown.set(element, key);
  const focused = element.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  const top = element.scrollTop;
  element.replaceChildren();
  fill(element, {}, build());
  element.scrollTop = top;
  const again = focused && element.querySelector(`[data-key="${CSS.escape(focused)}"]`);
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
}

/** A path that, where it does not fit, loses its start and keeps the file's name. @param {string} path */
export const pathName = (path) => h("code", { class: "path", title: path }, h("bdi", { dir: "ltr" }, path));

/** A command with a button that copies it. @param {string} text */
export function command(text) {
  const code = h("code", {}, text);
  const button = h("button", { type: "button", "aria-label": `Copy ${text}`, "data-key": text, click: copy }, "Copy");
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      getSelection()?.selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  }
  return h("div", { class: "command" }, code, button);
}

/** @param {Step[]} list */
export const steps = (list) =>
  list.length > 0 &&
  h("div", { class: "steps" }, ...list.map((s) => h("div", {}, h("span", { class: "muted" }, s.purpose), s.command && command(s.command))));

/** Shows lines near a point of the window; none hides them. @param {string[]} lines */
export function tip(lines = [], x = 0, y = 0) {
  const box = $("tip");
  show(box, lines, () => lines.map((line) => line && h("div", {}, line)));
  box.style.left = `${Math.max(4, Math.min(x + 12, innerWidth - box.offsetWidth - 20))}px`;
  box.style.top = `${y + 20 + box.offsetHeight > innerHeight ? y - box.offsetHeight - 12 : y + 16}px`;
}

/** An amount, marked if some usage went unreported. @param {string} amount @param {boolean | undefined} incomplete */
export const spending = (amount, incomplete) => (incomplete ? h("span", { title: "Incomplete: some usage went unreported" }, amount + "?") : h("span", {}, amount));
