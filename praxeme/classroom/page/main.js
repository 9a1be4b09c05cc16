// Entry point: opens a lesson, and shows the view that the URL fragment names.

import { fetchJson, lesson } from "./api.js";
import { createCommandView } from "./command.js";
import { focusUnlessTouch, formatCount, getElement, h, renderWord, reportErrors, setChildren } from "./dom.js";
import { createExploreView } from "./explore.js";
import { suppressRepeatedInput } from "./input.js";
import { createKeepView, showLessons } from "./keep.js";
import { createRelabelDialog } from "./relabel.js";
import { createRunsView } from "./runs.js";
import { createTeachView } from "./teach.js";

function showSummary() {
  const { name, answers, words } = lesson.state, wordCount = Object.values(words).flat().length;
  setChildren(getElement("summary"), renderWord(name), " ",
    h("span", {}, `· ${formatCount(answers, "answer")} · ${formatCount(wordCount, "word")}`));
}

async function loadLesson() {
  const requested = Number(new URLSearchParams(location.search).get("lesson")), lessons = await fetchJson("lessons");
  lesson.number = (lessons.find(({ number }) => number === requested) ?? lessons[0]).number;
  history.replaceState(null, "", `?lesson=${lesson.number}${location.hash}`);
  try {
    await lesson.refreshState();
  } catch (error) {
    // An unreadable lesson must not block access to the others.
    getElement("keep").hidden = false;
    await showLessons();
    throw error;
  }
}

async function startPage() {
  suppressRepeatedInput();
  const [config] = await Promise.all([fetchJson("config"), loadLesson()]);
  const openRelabelDialog = createRelabelDialog(config);
  const views = {
    teach: createTeachView(config, openRelabelDialog),
    command: createCommandView(config),
    explore: createExploreView(config),
    runs: createRunsView(config),
    keep: createKeepView(openRelabelDialog),
  };
  let currentView;

  async function showView() {
    const name = Object.keys(views).find((view) => `#${view}` === location.hash) ?? "teach";
    for (const link of document.querySelectorAll("nav a")) {
      link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
      getElement(link.hash.slice(1)).hidden = !link.ariaCurrent;
    }
    currentView = views[name];
    focusUnlessTouch(currentView.firstInput);
    scrollTo(0, 0);
    await currentView.onEnter();
  }

  lesson.addEventListener("change", reportErrors(() => {
    showSummary();
    return currentView.onLessonChange?.();
  }));
  addEventListener("hashchange", reportErrors(showView));
  addEventListener("focus", () => lesson.refreshState().catch(() => {}));
  getElement("alert").onclick = () => setChildren(getElement("alert"));
  showSummary();
  await showView();
}

reportErrors(startPage)();
