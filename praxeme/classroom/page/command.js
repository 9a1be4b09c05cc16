// The Command view: a learner executes a typed command, and the teacher marks the result.

import { buildRunPath, fetchJson, lesson, STALE_STATE_STATUS } from "./api.js";
import { focusUnlessTouch, getElement, h, renderSelect, renderWord, reportErrors, setChildren } from "./dom.js";
import { renderCommandExplanation, renderCommandReply, renderSentenceExplanation, renderSentenceReply } from "./explanation.js";
import { ignoreWhilePending, InputGate } from "./input.js";
import { ClipPlayer } from "./player.js";
import { highlightChips, joinWords, renderLabel, renderWordChips } from "./slots.js";

export function createCommandView(config) {
  const [view, form, input, settings, reply, explanation, markForm, suggestions] = [
    "command", "command-form", "command-text", "command-settings", "reply", "explanation", "mark-form", "suggestions",
  ].map(getElement);
  const player = new ClipPlayer(view, config), gate = new InputGate(view);
  const explanationPlaceholder = [...explanation.children];
  /** The selected learner: `run` is null for the lesson's learner, and `table` is the table on screen. */
  let agent = { run: null, acceptsSentences: false, table: null };
  let runs = [], commandId = null, selectedWords = new Map();

  const readSettings = () => Object.fromEntries([...new FormData(form)].filter(([, value]) => value));

  /** Remove everything that belongs to the previous command. */
  function clearResult() {
    markForm.hidden = getElement("correction").hidden = true;
    setChildren(reply);
    setChildren(getElement("mark-status"));
    setChildren(explanation, explanationPlaceholder);
    if (agent.table) player.playClip(agent.table.clip);
    else player.clearClip();
  }

  function submitText(text) {
    input.value = text;
    form.requestSubmit();
  }

  /** With several slots, a chip adds its word to the command or removes it. */
  async function toggleWord(slot, word) {
    const words = selectedWords = new Map(selectedWords);
    if (words.get(slot) === word) words.delete(slot);
    else words.set(slot, word);
    highlightChips(suggestions, words);
    const body = { run: agent.run, words: Object.fromEntries(words) };
    // A run's language may attach affixes or inflect the verb.
    const text = agent.run ? (await fetchJson("runs/phrase", body)).text : joinWords(words);
    if (words === selectedWords) input.value = text;
  }

  function clearSelectedWords() {
    selectedWords = new Map();
    for (const chip of suggestions.querySelectorAll("[aria-pressed]")) chip.ariaPressed = null;
  }

  function showWords(wordsBySlot) {
    const selectWord = (slot, word) => (wordsBySlot.length > 1 ? reportErrors(() => toggleWord(slot, word))() : submitText(word));
    clearSelectedWords();
    setChildren(suggestions, renderWordChips(wordsBySlot, selectWord));
  }

  function showLessonWords() {
    if (!agent.run) showWords(lesson.state.order.map((slot) => [slot, lesson.state.words[slot]]));
  }

  function setTable(table) {
    agent.table = table;
    const renderButton = (attributes, listener, content) =>
      h("button", { type: "button", "data-gated": "", click: gate.guardListener(listener), ...attributes }, content);
    setChildren(suggestions, h("div", { class: "chip-row" },
      renderButton({ class: "link" }, reportErrors(() => loadTable(true)), "New table"),
      table.examples.map((text) => renderButton({ class: "example" }, () => submitText(text), renderWord(text)))));
    gate.restart();
  }

  /** Fetch the selected run's table, and show it unless it is on screen already. */
  async function loadTable(reset = false) {
    const requester = agent, previous = agent.table, table = await fetchJson("tables", { run: agent.run, reset });
    if (agent !== requester || (agent.table !== previous && !reset)) return;
    if (table.token === agent.table?.token) return player.seekToEnd();
    setTable(table);
    clearResult();
  }

  async function selectAgent() {
    const { run = null } = readSettings();
    if (run !== agent.run) {
      agent = { run, acceptsSentences: runs.some((entry) => entry.name === run && entry.accepts_sentences), table: null };
      setChildren(suggestions);
      clearResult();
    }
    const selected = agent;
    for (const name of Object.keys(config.world)) form.elements[name].parentNode.hidden = agent.acceptsSentences;
    if (agent.acceptsSentences) return loadTable();
    if (!run) return showLessonWords();
    const words = await fetchJson(buildRunPath("words", run));
    if (agent === selected) showWords(words);
  }

  function requestCommand(text) {
    const { run, ...world } = readSettings();
    if (!agent.acceptsSentences) return fetchJson(lesson.buildPath("/commands"), { text, run, world });
    if (!agent.table) throw new Error("The table is still loading. Try again when it appears.");
    return fetchJson(lesson.buildPath("/sentences"), { text, run, table: agent.table.token });
  }

  function showResult(result) {
    if (result.clip) player.playClip(result.clip);
    if (result.table) setTable(result.table);
    else gate.restart();
    setChildren(reply, (agent.acceptsSentences ? renderSentenceReply : renderCommandReply)(result));
    setChildren(explanation, (agent.acceptsSentences ? renderSentenceExplanation : renderCommandExplanation)(result));
    clearSelectedWords();
    commandId = result.command_id;
    markForm.hidden = !commandId;
    // Focusing a button would let a second Enter give an unintended verdict.
    if (commandId) getElement("mark-prompt").focus({ preventScroll: true });
    else if (document.activeElement === input) input.select();
  }

  const executeCommand = ignoreWhilePending(async () => {
    const requester = agent;
    clearResult();
    setChildren(reply, h("p", { class: "note" }, "Thinking…"));
    try {
      const result = await requestCommand(input.value);
      if (agent === requester) showResult(result);
    } catch (error) {
      if (agent === requester && error.status === STALE_STATE_STATUS) await loadTable();
      if (agent === requester) setChildren(reply, h("p", { role: "alert" }, error.message));
    }
    scrollTo(0, 0);
  });

  const markCommand = ignoreWhilePending(async (isCorrect, correction = {}) => {
    await lesson.postEdit("marks", { command_id: commandId, right: isCorrect, ...correction });
    const { last } = lesson.state;
    setChildren(getElement("mark-status"), `Marked ${isCorrect ? "right" : "wrong"}`,
      last.word && [", and learned as an example of ", renderLabel(last)], ".");
    markForm.hidden = true;
    // Selected text would be submitted again by a second Enter.
    input.value = "";
    focusUnlessTouch(input);
  });

  function markWrong() {
    if (agent.run) return markCommand(false);
    getElement("correction").hidden = false;
    getElement("corrected-word").value = "";
    getElement("corrected-word").focus();
    gate.restart();
  }

  const createMarkListener = (listener) => gate.guardListener(reportErrors(listener));
  form.onsubmit = reportErrors(executeCommand);
  input.oninput = clearSelectedWords;
  settings.onchange = reportErrors(({ target }) => target.name === "run" && selectAgent());
  getElement("mark-right").onclick = createMarkListener(() => markCommand(true));
  getElement("mark-wrong").onclick = createMarkListener(markWrong);
  getElement("mark-no-word").onclick = createMarkListener(() => markCommand(false, { no_word: true }));
  markForm.onsubmit = (event) => {
    event.preventDefault();
    const word = getElement("corrected-word").value;
    if (word || gate.acceptsEvent(event)) reportErrors(() => markCommand(false, { word }))();
  };
  clearResult();

  return {
    firstInput: input,
    onLessonChange: showLessonWords,
    async onEnter() {
      runs = (await fetchJson("runs")).filter((run) => run.executes_commands);
      const current = readSettings();
      const createSelect = (label, name, options) => {
        const field = renderSelect(label, name, options, current[name]);
        field.lastChild.setAttribute("form", form.id);
        return field;
      };
      setChildren(settings,
        createSelect("Who obeys", "run", [["", lesson.state.name], ...runs.map(({ name }) => [name, `the run ${name}`])]),
        Object.entries(config.world).map(([name, values]) =>
          createSelect(name, name, [["", "any"], ...values.map((value) => [value, value])])));
      await selectAgent();
    },
  };
}
