// Rendering of senses, and of a change to them.

import { formatCount, h, renderNote, renderTag, renderWord } from "./dom.js";

export const renderConditions = (when) => Object.entries(when).map(([name, values]) => renderTag(name, values.join(" or ")));

export const renderSense = ({ when, count }) => h("div", { class: "sense" },
  Object.keys(when).length ? renderConditions(when) : h("span", { class: "tag" }, "any action"),
  h("span", { class: "note", title: formatCount(count, "example") }, `×${count}`));

export function renderLexicon(words) {
  const hasSeveralSlots = new Set(words.map(({ slot }) => slot)).size > 1;
  return words.map(({ word, slot, senses }) => h("div", { class: "entry" },
    h("h3", {}, renderWord(word), hasSeveralSlots && h("small", {}, slot)),
    senses.map(renderSense)));
}

/** Show the first change as its old senses and new example turning into the new senses. */
export function renderChanges([{ word, kind, description, example, before, after }, ...otherChanges]) {
  const sources = [...before.map(renderSense), example && h("div", { class: "sense example" }, "this example")];
  return h("div", { class: "change" },
    h("p", {}, renderWord(word), " ", description),
    kind !== "none" && h("div", { class: "diff" },
      sources.some(Boolean) && [h("div", { class: "before" }, sources), h("span", {}, "→")],
      h("div", { class: "after" }, after.length ? after.map(renderSense) : renderNote("gone"))),
    otherChanges.length > 0 && renderNote("Also changed: ", otherChanges.map((other, index) => [index > 0 && ", ", renderWord(other.word)])));
}
