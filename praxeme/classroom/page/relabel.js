// The dialog that replays an earlier action and changes its label.

import { fetchJson, lesson, STALE_STATE_STATUS } from "./api.js";
import { focusUnlessTouch, getElement, h, renderWord, reportErrors, setChildren } from "./dom.js";
import { ignoreWhilePending, isComposing } from "./input.js";
import { ClipPlayer } from "./player.js";
import { mapWordsBySlot, SlotFields } from "./slots.js";

const getLabelKind = ({ word, no_word: hasNoWord }) => (word ? "word" : hasNoWord || word === "" ? "no-word" : "skip");

/** Returns a function that opens the dialog, given an answer and the token that it was listed with. */
export function createRelabelDialog(config) {
  const dialog = getElement("relabel"), form = getElement("relabel-form"), alert = getElement("relabel-alert");
  const player = new ClipPlayer(getElement("relabel-clip"), config);
  const fields = new SlotFields(getElement("relabel-fields"), "new-word", "relabel-title");
  const { kind } = form.elements;
  let target = null;

  /** The [slot, old word] pairs whose field holds a different word. */
  function listReplacedWords() {
    const words = fields.getWords();
    return [...mapWordsBySlot(target.answer)].filter(([slot, oldWord]) => words.has(slot) && words.get(slot) !== oldWord);
  }

  function updateRespellOptions() {
    const checked = new FormData(form).getAll("respelled"), words = fields.getWords();
    setChildren(getElement("respell-options"), kind.value === "word" && listReplacedWords().map(([slot, oldWord]) => h("label", {},
      h("input", { type: "checkbox", name: "respelled", value: slot, checked: checked.includes(slot) ? "" : null }),
      h("span", {}, "Respell ", renderWord(oldWord), " as ", renderWord(words.get(slot)), " in every answer"))));
  }

  function readLabel() {
    if (kind.value !== "word") return { no_word: kind.value === "no-word", others: {} };
    const label = fields.readLabel();
    if (!label.word) throw new Error("Type a word, or choose No word or Skipped.");
    return { ...label, respelled: new FormData(form).getAll("respelled") };
  }

  function isUnchanged(label) {
    const [before, after] = [target.answer, label].map(mapWordsBySlot);
    return getLabelKind(label) === getLabelKind(target.answer)
      && lesson.state.order.every((slot) => before.get(slot) === after.get(slot));
  }

  /** The native "close" event is asynchronous, so a second key press could precede it. */
  function closeDialog() {
    dialog.close();
    dialog.dispatchEvent(new Event("dismiss"));
  }

  const saveLabel = ignoreWhilePending(async () => {
    const label = readLabel();
    try {
      if (!isUnchanged(label)) await lesson.postEdit(target.path, { token: target.token, ...label });
    } catch (error) {
      if (error.status !== STALE_STATE_STATUS) throw error;
      // The number may now refer to a different action, so the dialog cannot stay open.
      getElement("alert").textContent = error.message;
    }
    closeDialog();
  });

  form.onsubmit = reportErrors(saveLabel, alert);
  getElement("relabel-fields").oninput = () => {
    kind.value = fields.getWords().size ? "word" : getLabelKind(target.answer);
    updateRespellOptions();
  };
  getElement("relabel-kind").onchange = () => {
    fields.setWords(kind.value === "word" ? mapWordsBySlot(target.answer) : new Map());
    updateRespellOptions();
  };
  form.onkeydown = (event) => {
    if (event.key === "Enter" && event.shiftKey && !isComposing(event) && !fields.getWords().size) kind.value = "no-word";
  };
  getElement("relabel-cancel").onclick = closeDialog;

  return async (answer, token) => {
    const opened = target = { answer, token, path: lesson.buildPath(`/answers/${answer.number}`) };
    getElement("relabel-title").textContent = `Relabel answer ${answer.number}`;
    alert.textContent = "";
    kind.value = getLabelKind(answer);
    fields.setWords(mapWordsBySlot(answer));
    updateRespellOptions();
    player.clearClip("Loading the clip…");
    dialog.showModal();
    getElement("relabel-title").focus();
    focusUnlessTouch(fields.firstInput);
    if (document.activeElement === fields.firstInput) fields.firstInput.select();
    try {
      const clip = await fetchJson(opened.path);
      if (target === opened) player.playClip(clip);
    } catch (error) {
      if (target !== opened) return;
      player.clearClip("The clip could not be loaded");
      alert.textContent = error.message;
    }
  };
}
