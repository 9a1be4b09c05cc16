// Labels: a verb and the words of any other slots. A label's `word` is "" for no word, null for a skip.

import { lesson } from "./api.js";
import { h, renderNote, renderWord, setChildren } from "./dom.js";

export const VERB = "verb";

/** Convert a label to a Map from slot to word. */
export const mapWordsBySlot = ({ word, others }) => new Map(word ? [[VERB, word], ...Object.entries(others)] : []);

/** Join the words of a Map from slot to word, in word order. */
export const joinWords = (words) => lesson.state.order.map((slot) => words.get(slot)).filter(Boolean).join(" ");

export const renderLabel = (label) =>
  label.word ? renderWord(joinWords(mapWordsBySlot(label))) : renderNote(label.word === null ? "skipped" : "no word");

/** One text field per slot of the lesson, in word order. */
export class SlotFields {
  /** Fields are labelled with their slot. If there is only a verb, `headingId` labels its field. */
  constructor(container, verbFieldId, headingId) {
    const { order } = lesson.state;
    this.hasOtherSlots = order.length > 1;
    this.inputs = new Map(order.map((slot) => [slot, h("input", {
      id: slot === VERB ? verbFieldId : null, dir: "auto", maxlength: 100, autocapitalize: "none", spellcheck: "false",
      "aria-labelledby": this.hasOtherSlots ? null : headingId,
      placeholder: this.hasOtherSlots ? null : "a word in any script",
    })]));
    [this.firstInput] = this.inputs.values();
    container.parentNode.classList.toggle("has-slots", this.hasOtherSlots);
    setChildren(container, [...this.inputs].map(([slot, input]) => h("label", {}, this.hasOtherSlots && slot, input)));
  }

  /** A Map from slot to word, without the blank fields. */
  getWords() {
    return new Map([...this.inputs].map(([slot, input]) => [slot, input.value.trim()]).filter(([, word]) => word));
  }

  setWords(words) {
    for (const [slot, input] of this.inputs) input.value = words.get(slot) ?? "";
  }

  /** The fields as a label. If there are other words but no verb, focuses the verb and throws. */
  readLabel() {
    const words = this.getWords(), word = words.get(VERB) ?? null;
    words.delete(VERB);
    if (!word && words.size) {
      this.inputs.get(VERB).focus();
      throw new Error("The other words need a verb. Type it too.");
    }
    return { word, others: Object.fromEntries(words) };
  }
}

/** One row of buttons per [slot, words] pair. `onSelect` receives the slot, the word and the event. */
export function renderWordChips(wordsBySlot, onSelect, attributes = {}) {
  const renderChip = (slot, word) => h("button", {
    type: "button", "data-slot": slot, value: word, click: (event) => onSelect(slot, word, event), ...attributes,
  }, renderWord(word));
  return wordsBySlot.filter(([, words]) => words.length).map(([slot, words]) => h("div", { class: "chip-row" },
    wordsBySlot.length > 1 && renderNote(slot), words.map((word) => renderChip(slot, word))));
}

/** Mark as pressed the chips in `container` whose word is in the Map `words`. */
export function highlightChips(container, words) {
  for (const chip of container.querySelectorAll("[data-slot]")) chip.ariaPressed = words.get(chip.dataset.slot) === chip.value;
}
