// The Teach view: the arm acts, and the teacher labels the action.

import { fetchJson, lesson } from "./api.js";
import { focusUnlessTouch, getElement, h, reportErrors, setChildren } from "./dom.js";
import { renderFeedback, renderGuessRecord } from "./feedback.js";
import { ignoreWhilePending, InputGate, isComposing } from "./input.js";
import { ClipPlayer } from "./player.js";
import { renderChanges, renderLexicon } from "./senses.js";
import { highlightChips, renderWordChips, SlotFields } from "./slots.js";

const DEBOUNCE_MILLISECONDS = 500;

async function waitUntilIdle() {
  for (let token; token !== lesson.state.token;) {
    token = lesson.state.token;
    await new Promise((resolve) => setTimeout(resolve, DEBOUNCE_MILLISECONDS));
  }
}

/** Fetch the senses until they match the lesson. Answers that arrive during a fit are debounced. */
const updateSenses = ignoreWhilePending(async () => {
  const container = getElement("senses");
  container.ariaBusy = true;
  try {
    for (let token; token !== lesson.state.token;) {
      if (token) await waitUntilIdle();
      token = lesson.state.token;
      const { words, changes } = await fetchJson(lesson.buildPath("/senses"));
      setChildren(getElement("changes"), changes.length > 0 && renderChanges(changes));
      setChildren(container, words.length ? renderLexicon(words) : h("p", { class: "placeholder" },
        "Nothing yet. Each example that you name starts as a sense of its own, and senses merge when one will do for both."));
    }
  } catch (error) {
    getElement("alert").textContent = error.message;
  } finally {
    container.ariaBusy = false;
  }
});

/** Ctrl+Z or ⌘Z. On a non-Latin layout the key at the position of Z has another `key`. */
const isUndoKey = ({ key, code, ctrlKey, metaKey }) =>
  (ctrlKey || metaKey) && (key === "z" || (code === "KeyZ" && !/^[a-z]$/i.test(key)));

export function createTeachView(config, openRelabelDialog) {
  const view = getElement("teach"), form = getElement("answer"), chips = getElement("known-words");
  const player = new ClipPlayer(view, config), gate = new InputGate(form);
  const fields = new SlotFields(getElement("answer-fields"), "word", "answer-title");
  let questionId, submittedWords = null, hasTypeAhead = false;

  const postEdit = ignoreWhilePending(async (suffix, body = {}) => {
    submittedWords = new Map([...fields.inputs].map(([slot, input]) => [slot, input.value]));
    try {
      await lesson.postEdit(lesson.buildPath(suffix), { token: lesson.state.token, ...body });
    } finally {
      submittedWords = null;
    }
    focusUnlessTouch(fields.firstInput);
  });
  const createAnswerListener = (label) => gate.guardListener(reportErrors(() => postEdit("/answers", label)));
  const answerNoWord = createAnswerListener({ no_word: true });
  const undoEdit = reportErrors(() => postEdit("/undo"));
  const relabelLastAnswer = () => lesson.state.last && openRelabelDialog(lesson.state.last, lesson.state.token);
  const updateChips = () => fields.hasOtherSlots && highlightChips(chips, fields.getWords());

  /** With one slot a chip is the whole answer. With several it fills or clears its own field. */
  function selectChip(slot, word, event) {
    if (!fields.hasOtherSlots) return createAnswerListener({ word })(event);
    if (!gate.acceptsEvent(event)) return;
    const input = fields.inputs.get(slot);
    input.value = input.value === word ? "" : word;
    updateChips();
    focusUnlessTouch([...fields.inputs.values()].find(({ value }) => !value) ?? input);
  }

  /** Remove the text that belongs to the previous question. Text typed since submitting is kept. */
  function clearFields() {
    for (const [slot, input] of fields.inputs) {
      const submitted = submittedWords?.get(slot);
      input.value = submitted !== undefined && input.value.startsWith(submitted) ? input.value.slice(submitted.length) : "";
    }
  }

  function restartGate() {
    hasTypeAhead = fields.getWords().size > 0;
    gate.restart();
  }

  function renderState(isEntering = false) {
    const { state } = lesson, isNewQuestion = state.question !== questionId;
    if (isNewQuestion) clearFields();
    if (isNewQuestion || isEntering) {
      player.playClip(state.clip);
      restartGate();
    }
    questionId = state.question;
    setChildren(getElement("feedback"), renderFeedback(state));
    setChildren(getElement("guess-record"), renderGuessRecord(state.guessed));
    setChildren(chips, renderWordChips(state.order.map((slot) => [slot, state.words[slot]]), selectChip, { "data-gated": "" }));
    getElement("undo").disabled = !state.undoable;
    getElement("relabel-last").hidden = !state.last;
    gate.updateButtons();
    updateChips();
    updateSenses();
  }

  function findShortcut(event) {
    if (event.key === "ArrowDown") return () => player.playClip(lesson.state.clip);
    if (fields.getWords().size) return null;
    if (isUndoKey(event)) return undoEdit;
    if (event.key === "Enter" && event.shiftKey) return answerNoWord;
    return event.key === "ArrowUp" ? relabelLastAnswer : null;
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    // Text that was typed after the clip appeared cannot be a repeat of the previous input.
    const hasNewText = fields.getWords().size > 0 && !hasTypeAhead;
    if (hasNewText || gate.acceptsEvent(event)) reportErrors(() => postEdit("/answers", fields.readLabel()))();
  };
  form.oninput = updateChips;
  form.onkeydown = (event) => {
    const shortcut = !isComposing(event) && findShortcut(event);
    if (!shortcut) return;
    event.preventDefault();
    if (!event.repeat) shortcut(event);
  };
  getElement("skip").onclick = createAnswerListener({});
  getElement("no-word").onclick = answerNoWord;
  getElement("undo").onclick = undoEdit;
  getElement("relabel-last").onclick = relabelLastAnswer;
  // The dialog returns the focus to this form, where a second Enter would skip the question.
  getElement("relabel").addEventListener("dismiss", restartGate);

  return { firstInput: fields.firstInput, onLessonChange: renderState, onEnter: () => renderState(true) };
}
