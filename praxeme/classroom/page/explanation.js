// The result of a command: a short reply, and a full explanation.

import { formatCount, h, renderNote, renderWord } from "./dom.js";
import { renderParse } from "./runs.js";
import { renderConditions, renderSense } from "./senses.js";

const renderCheck = ({ name, allowed, value, met, source }) => h("tr", {},
  h("td", { class: met ? "success" : "failure" }, met ? "✓" : "✗"),
  h("td", {}, renderConditions({ [name]: allowed })),
  h("td", {}, renderNote(!met ? `it came out ${value}` : allowed.length > 1 ? `${source}; here ${value}` : source)));

const renderReason = ({ word, sense, checks, alternatives }) => h("div", { class: "reason" },
  h("h3", {}, renderWord(word), " ", renderNote(`a sense from ${formatCount(sense.count, "example")}`)),
  checks.length ? h("table", {}, checks.map(renderCheck)) : h("p", { class: "note" }, "So far it fits any action."),
  alternatives.map((other) => h("div", { class: "alternative" }, renderNote("Not its other sense. ", other.reason), renderSense(other))));

/** The tutor judges the command, which may differ from the learner's label for the action. */
const renderVerdict = ({ accepted, command }) => accepted != null && h("p", { class: accepted ? "success" : "failure" },
  `Its tutor ${accepted ? "accepts" : "rejects"} this as `, h("b", {}, renderWord(command)), ".");

export const renderDeviations = (deviations) => deviations.map((text) => h("p", { class: "notice" }, text));

export const renderCommandReply = (result) => [
  renderVerdict(result),
  result.label && h("p", {}, "The learner would call it ", h("b", {}, renderWord(result.label)), "."),
  renderDeviations(result.deviations),
];

export const renderCommandExplanation = ({ reasons, open }) => [
  reasons.map(renderReason),
  Object.keys(open).length > 0 && [
    h("p", { class: "note" }, "Left open by the words. It ran with:"),
    h("div", { id: "open-parameters", class: "sense" }, renderConditions(open)),
  ],
];

export const renderSentenceReply = (result) => [
  h("p", {}, result.reply ? h("q", {}, renderWord(result.reply)) : renderNote("It has no words for what it did.")),
  renderVerdict(result),
];

export const renderSentenceExplanation = ({ roles, parse, deviations }) => [
  renderDeviations(deviations),
  roles.length > 0 && h("div", { class: "reason" }, h("table", {}, roles.map(({ role, word, meaning }) =>
    h("tr", {}, h("td", {}, renderConditions({ [role]: [word] })), h("td", {}, renderNote(meaning)))))),
  parse && renderParse(parse),
];
