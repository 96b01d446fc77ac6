// Diffs and logs, coloured.
import { h } from "page/dom.js";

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

/** @param {string} patch */
export function diff(patch) {
  const all = h("div", { class: "diff" });
  /** @type {HTMLElement[]} */ let removed = [];
  /** @type {HTMLElement[]} */ let added = [];
  let file = all, inHunk = false, before = 0, after = 0;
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
  for (const line of patch.split("\n")) {
    const sign = line[0], hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (sign !== "+" && (sign !== "-" || added.length)) pair();
    if (line.startsWith("diff --git ")) {
      const [, from, to] = /^diff --git "?a\/(.*?)"? "?b\/(.*?)"?$/.exec(line) ?? [line, line, line];
      file = all.appendChild(h("section", {}, h("h3", {}, from === to ? to : `${from} → ${to}`)));
      inHunk = false;
    } else if (hunk) {
      [inHunk, before, after] = [true, Number(hunk[1]), Number(hunk[2])];
      file.append(h("div", { class: "hunk" }, line));
    } else if (inHunk && (sign === "+" || sign === "-" || sign === " ")) {
      const code = h("span", {}, line.slice(1));
      if (sign !== " ") (sign === "+" ? added : removed).push(code);
      file.append(h("div", { class: sign === "+" ? "line add" : sign === "-" ? "line del" : "line" },
        h("i", {}, sign !== "+" && String(before++)), h("i", {}, sign !== "-" && String(after++)), h("i", {}, sign), code));
    } else if (line && !/^(index|---|\+\+\+|rename|similarity) /.test(line)) {
      file.append(h("div", { class: isOmission(line) ? "omitted" : "hunk" }, line));
    }
  }
  pair();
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
