// Diffs and logs, coloured.
import { h, pathName } from "page/dom.js";

/** @param {string} line */
const isOmission = (line) => line.startsWith("[… ");

/** Splits two lines into what they share at each end and what differs. @param {string} a @param {string} b */
function difference(a, b) {
  const [x, y] = [a, b].map((line) => line.match(/\w+|[^]/gu) ?? []), most = Math.min(x.length, y.length);
  let head = 0, tail = 0;
  while (head < most && x[head] === y[head]) head++;
  while (head + tail < most && x.at(-1 - tail) === y.at(-1 - tail)) tail++;
  return [x, y].map((words) => [words.slice(0, head).join(""), h("mark", {}, words.slice(head, words.length - tail).join("")), words.slice(words.length - tail).join("")]);
}

/** A path without git's quoting. Control characters stay escaped. @param {string} path */
function unquote(path) {
  if (!path.startsWith('"')) return path;
  return path.slice(1, -1).replace(/\\(["\\])|(?:\\[23][0-7]{2})+/g, (escapes, sign) => {
    const text = sign ?? new TextDecoder().decode(Uint8Array.from(escapes.slice(1).split("\\"), (octal) => parseInt(octal, 8)));
    return /[\p{Cc}\p{Bidi_C}\uFFFD]/u.test(text) ? escapes : text;
  });
}

/** @param {string} header a file's, from "diff --git" on */
function fileName(header) {
  const [, from, to] = /^rename from (.*)\nrename to (.*)/m.exec(header) ?? [];
  if (from) return `${unquote(from)} → ${unquote(to)}`;
  // The line has the same path twice, and the path may hold " b/".
  const paths = header.split("\n", 1)[0].slice("diff --git ".length);
  return unquote(paths.slice(0, (paths.length - 1) / 2)).slice("a/".length);
}

/** Says how a file's line ends have changed, which its lines do not show. @param {string[]} lines */
function lineEnds(lines) {
  const [before, after] = ["-", "+"].map((sign) =>
    [...new Set(lines.filter((line, i) => line[0] === sign && lines[i + 1]?.[0] !== "\\").map((line) => (line.endsWith("\r") ? "CRLF" : "LF")))].sort().join(" and "));
  return before && after && before !== after ? `Line ends change from ${before} to ${after}.` : "";
}

/** A row for each line of a file's hunks. @param {string[]} lines @param {boolean} showEnds */
function rows(lines, showEnds) {
  /** @type {HTMLElement[]} */ let removed = [];
  /** @type {HTMLElement[]} */ let added = [];
  let before = 0, after = 0;
  // Lines that replace as many others are marked where they differ.
  function pair() {
    if (removed.length === added.length) {
      removed.forEach((old, i) => {
        const parts = difference(old.textContent ?? "", added[i].textContent ?? "");
        old.replaceChildren(...parts[0]);
        added[i].replaceChildren(...parts[1]);
      });
    }
    [removed, added] = [[], []];
  }
  const all = lines.map((raw) => {
    const sign = raw[0], line = raw.replace(/\r$/, showEnds ? "␍" : ""), hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (sign !== "+" && (sign !== "-" || added.length)) pair();
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    if (!"+- ".includes(sign)) return h("div", { class: isOmission(line) ? "omitted" : "hunk" }, line);
    const code = h("span", {}, line.slice(1));
    if (sign !== " ") (sign === "+" ? added : removed).push(code);
    return h("div", { class: sign === "+" ? "line add" : sign === "-" ? "line del" : "line" },
      h("i", {}, sign !== "+" && String(before++)), h("i", {}, sign !== "-" && String(after++)), h("i", {}, sign), code);
  });
  pair();
  return all;
}

/** Rows come in blocks of this many, and the browser lays out only the blocks in sight. */
const blockRows = 100;

/** @param {string} patch one file's */
function file(patch) {
  const start = patch.search(/\n@@ |$/), header = patch.slice(0, start), lines = patch.slice(start).split("\n").filter(Boolean);
  const remarks = header.split("\n").filter((line) => line && !/^(diff|index|---|\+\+\+|rename|similarity) /.test(line));
  const name = patch.startsWith("diff --git ") ? fileName(header) : "", ends = lineEnds(lines), all = rows([...remarks, ...lines], ends !== "");
  const section = h("section", {}, name && h("h3", {}, pathName(name)), ends && h("div", { class: "omitted" }, ends));
  for (let at = 0; at < all.length; at += blockRows) {
    const block = section.appendChild(h("div", { class: "block" }, ...all.slice(at, at + blockRows)));
    block.style.setProperty("--rows", String(block.childElementCount));
  }
  return { name, section };
}

/** @param {string} patch */
export function diff(patch) {
  const files = patch.split(/\n(?=diff --git )/).map(file), all = h("div", { class: "diff" });
  if (files.length > 1) {
    const index = all.appendChild(h("nav", { "aria-label": "Files" }));
    for (const { name, section } of files) index.append(h("button", { type: "button", class: "link", click: () => section.scrollIntoView() }, pathName(name)));
  }
  for (const { section } of files) all.append(section);
  return all;
}

/** An attempt's log, with a heading for the agent and for each gate. @param {string} text */
export function log(text) {
  const all = h("div", { class: "log" });
  for (const part of text.trimEnd().split(/^(==> .*|\[… .*)\n?/m)) {
    if (part.startsWith("==> ")) all.append(h("h3", {}, part.slice(4)));
    else if (part) all.append(isOmission(part) ? h("div", { class: "omitted" }, part) : h("pre", {}, part));
  }
  return all;
}
