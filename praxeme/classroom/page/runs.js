// The Runs view: the senses, reports and parses of the runs in the classroom's directory.

import { buildRunPath, fetchJson, sendRequest } from "./api.js";
import { getElement, h, renderNote, renderWord, reportErrors, setChildren } from "./dom.js";
import { renderLexicon } from "./senses.js";

async function loadReport({ name }) {
  // Requesting it first lets an error appear as a message instead of inside the frame.
  await sendRequest(buildRunPath("report", name));
  return h("iframe", { src: `/api/${buildRunPath("report", name)}`, sandbox: "", title: `The report of ${name}` });
}

/** Show `message` in `container` until `contentPromise` settles, unless a later call supersedes it. */
async function showWhenLoaded(container, message, contentPromise) {
  const placeholder = h("p", { class: "placeholder", role: "status" }, message);
  setChildren(container, placeholder);
  const content = await contentPromise.catch((error) => h("p", { role: "alert" }, error.message));
  if (placeholder.parentNode) setChildren(container, content);
}

function renderReportButton(run) {
  const container = h("div"), text = run.reported ? "Open its report" : "Write its report";
  const showReport = () => showWhenLoaded(container, "Working on the report. This can take a minute…", loadReport(run));
  return setChildren(container, h("button", { click: showReport }, text));
}

export const renderParse = ({ tree, image_uri: imageUri, caption }) => h("figure", { tabindex: 0 },
  h("img", { src: imageUri, alt: tree }), h("figcaption", { class: "note", dir: "auto" }, caption ?? tree));

function renderParser({ name, accepts_sentences: acceptsSentences }) {
  const input = h("input", { dir: "auto", maxlength: 1000, required: "", "aria-label": "A sentence to parse", placeholder: "a sentence" });
  const container = h("div");
  const renderParses = (parses) => (parses.length ? parses.map(renderParse) : h("p", { class: "placeholder" }, "It finds no parse."));
  const parseInput = reportErrors(() =>
    showWhenLoaded(container, "Parsing…", fetchJson("runs/parse", { run: name, text: input.value }).then(renderParses)));
  // For empty text, a sentence run returns parses of its training sentences.
  if (acceptsSentences) parseInput();
  return [h("form", { class: "row", submit: parseInput }, input, h("button", { class: "primary" }, "Parse")), container];
}

async function loadDetails(run) {
  if (run.error) throw new Error(run.error);
  if (!run.senses && !run.parses) return loadReport(run);
  return [
    run.parses && renderParser(run),
    run.senses && [renderReportButton(run), h("div", { class: "columns" }, renderLexicon(await fetchJson(buildRunPath("senses", run.name))))],
  ];
}

export function createRunsView(config) {
  const list = getElement("run-list"), panel = getElement("run");

  function openRun(run, selectedButton) {
    for (const button of list.querySelectorAll("button")) button.ariaCurrent = button === selectedButton;
    const container = h("div", { class: "run-details" });
    setChildren(panel, h("h2", {}, renderWord(run.name)), container);
    return showWhenLoaded(container, "Opening…", loadDetails(run));
  }

  return {
    async onEnter() {
      const runs = await fetchJson("runs");
      setChildren(getElement("run-directory"), "In ", renderWord(config.directory));
      setChildren(list, runs.map((run) => h("li", {},
        h("button", { click: (event) => openRun(run, event.currentTarget) }, renderWord(run.name), renderNote(run.kind)))));
      setChildren(panel, h("p", { class: "placeholder" }, runs.length
        ? "Choose a run to browse its senses, scenes, quantifier curves or parses."
        : ["There are no runs in this directory yet. ", h("code", {}, "praxeme demo"), " makes one, and so does any command whose --out is in the directory."]));
    },
  };
}
