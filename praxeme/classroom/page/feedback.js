// The sentence that reports the latest answer, mark, relabelling or undo.

import { h, renderWord } from "./dom.js";
import { renderLabel } from "./slots.js";

function renderGuess({ word, guess, guessed, verb_guessed: isVerbGuessed }) {
  if (!guess) return "It had no guess yet.";
  if (guessed) return h("span", { class: "success" }, "✓ It guessed so too.");
  if (isVerbGuessed) return ["It guessed only the verb right: it expected ", renderLabel(guess), "."];
  return h("span", { class: word ? "failure" : null }, "It guessed ", renderLabel(guess), ".");
}

function renderAnswer(answer) {
  if (answer.verdict) return ["You marked ", renderWord(answer.verdict.command), answer.verdict.right ? " right." : " wrong."];
  const opening = answer.word ? ["You said ", renderLabel(answer), ". "] : answer.word === null ? "Skipped. " : "No word for it. ";
  return [opening, renderGuess(answer)];
}

/** Describe a relabelling or an undo. Returns null for a new answer. */
export function renderEdit({ undone, before, after, respelled }) {
  if (before) {
    const change = [" from ", renderLabel(before), " to ", renderLabel(after), "."];
    if (respelled) return [undone ? "Undid the respelling" : "Respelled in every answer,", change];
    return [undone ? "Undid the relabelling of" : "Relabelled", ` answer ${after.number}`, change];
  }
  if (!undone) return null;
  if (after.verdict) return ["Undid marking ", renderWord(after.verdict.command), after.verdict.right ? " right." : " wrong."];
  return [`Undid answer ${after.number}, `, renderLabel(after), ". Here is that action again."];
}

export function renderFeedback({ edit, last, order }) {
  const prompt = `Watch the arm, and type the ${order.length > 1 ? "words" : "verb"} that you would use.`;
  return (edit && renderEdit(edit)) ?? (last ? renderAnswer(last) : prompt);
}

export const renderGuessRecord = (results) => results.length > 0 && [
  h("span", { "aria-hidden": true }, results.map((isCorrect) => h("i", { class: isCorrect ? "success" : null }))),
  `${results.filter(Boolean).length} of ${results.length} guessed`,
];
