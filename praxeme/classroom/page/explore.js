// The Explore view: an action's parameters are set manually, and every tutor labels the result.

import { fetchJson, lesson } from "./api.js";
import { getElement, h, renderNote, renderSelect, renderWord, reportErrors, setChildren } from "./dom.js";
import { renderDeviations } from "./explanation.js";
import { ClipPlayer } from "./player.js";
import { joinWords } from "./slots.js";

const INITIAL_SETTINGS = {
  schema: "slide", object: "cube", posture: "palm", force: "medium", acceleration: "medium",
  duration: "long", direction: "away", phase: "done",
};
const alternativesFormat = new Intl.ListFormat("en-GB", { type: "disjunction" });

function renderTutorLabels({ code, name, utterances }) {
  const labels = utterances.map(({ text, roman, gloss }, index) => [
    index > 0 && ", ",
    h("bdi", { lang: code?.split("-")[0], title: gloss }, text),
    roman && index === 0 && [" ", h("i", {}, roman)],
  ]);
  return [h("dt", {}, renderWord(name)), h("dd", {}, labels.length ? labels : renderNote("has no word for it"))];
}

/**
 * Replace each value of `requested` that the schema and the object do not allow.
 * Returns the `settings`, the allowed `options` of each, and a sentence for each of the `overrides`.
 */
function resolveSettings(controls, requested) {
  const settings = {}, options = {}, overrides = [];
  function resolveSetting(name, allowed, context) {
    options[name] = allowed;
    settings[name] = allowed.includes(requested[name]) ? requested[name] : allowed[0];
    if (requested[name] && requested[name] !== settings[name]) {
      overrides.push(`The ${name} is ${settings[name]}, not ${requested[name]}: ${context} allows only ${alternativesFormat.format(allowed)}.`);
    }
  }
  resolveSetting("schema", Object.keys(controls), "the arm");
  resolveSetting("object", Object.keys(controls[settings.schema]), settings.schema);
  for (const [name, allowed] of Object.entries(controls[settings.schema][settings.object])) {
    resolveSetting(name, allowed, `${settings.schema} on a ${settings.object}`);
  }
  return { settings, options, overrides };
}

export function createExploreView(config) {
  const form = getElement("explore-form"), notices = getElement("overrides"), labels = getElement("tutor-labels");
  const player = new ClipPlayer(getElement("explore"), config), requested = { ...INITIAL_SETTINGS };
  let latestRequestId = 0;

  async function executeSettings() {
    const { settings, options, overrides } = resolveSettings(config.controls, requested);
    const requestId = ++latestRequestId, focusedName = document.activeElement.name;
    setChildren(getElement("explore-settings"), Object.entries(options).map(([name, values]) =>
      renderSelect(name, name, values.map((value) => [value, value]), settings[name])));
    form.elements[focusedName]?.focus({ preventScroll: true });
    try {
      const { clip, deviations, words, tutors } = await fetchJson(lesson.buildPath("/trials"), settings);
      if (requestId !== latestRequestId) return;
      const text = joinWords(new Map(Object.entries(words)));
      player.playClip(clip);
      setChildren(notices, renderDeviations([...overrides, ...deviations]));
      setChildren(labels, text && renderTutorLabels({ name: lesson.state.name, utterances: [{ text }] }), tutors.map(renderTutorLabels));
    } catch (error) {
      if (requestId !== latestRequestId) return;
      player.clearClip();
      for (const element of [notices, labels]) setChildren(element);
      throw error;
    }
  }

  form.onchange = reportErrors(({ target }) => {
    requested[target.name] = target.value;
    return executeSettings();
  });
  return { onEnter: executeSettings };
}
