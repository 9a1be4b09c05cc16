// The Keep view: the lesson's answers, its exports, and the list of lessons.

import { fetchJson, lesson, sendRequest } from "./api.js";
import { formatCount, getElement, h, renderNote, renderWord, reportErrors, setChildren } from "./dom.js";
import { renderEdit } from "./feedback.js";
import { ignoreWhilePending } from "./input.js";
import { renderLabel, VERB } from "./slots.js";

const BLOB_LIFETIME_MILLISECONDS = 60_000;

async function downloadExport(pathSuffix, fileSuffix) {
  const href = URL.createObjectURL(await (await sendRequest(lesson.buildPath(pathSuffix))).blob());
  h("a", { href, download: `${lesson.state.name}${fileSuffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), BLOB_LIFETIME_MILLISECONDS);
}

const openLesson = (number) => location.assign(`?lesson=${number}#teach`);

const createLesson = ignoreWhilePending(async () => {
  const order = (getElement("new-order").value.trim() || VERB).split(/[\s,;]+/).filter(Boolean);
  const { number } = await fetchJson("lessons", { name: getElement("new-name").value, order });
  // The page stays interactive during navigation, when a second Enter would create a duplicate.
  getElement("new-lesson").reset();
  openLesson(number);
});

export async function showLessons() {
  const renderLesson = ({ number, name, answer_count: answerCount, error }) => h("li", {},
    h("button", { "aria-current": number === lesson.number, title: error, click: () => openLesson(number) },
      renderWord(name), renderNote(error ? "unreadable" : formatCount(answerCount, "answer"))));
  getElement("new-lesson").onsubmit = reportErrors(createLesson);
  setChildren(getElement("lessons"), (await fetchJson("lessons")).map(renderLesson));
}

export function createKeepView(openRelabelDialog) {
  const tableBody = getElement("history"), nameInput = getElement("name");
  let latestRequestId = 0;

  const renderRow = (answer, token) => h("tr", {},
    h("td", {}, renderNote(answer.number)),
    h("td", {}, answer.schema, " ", renderNote(answer.caption), answer.verdict && renderNote(
      " · told ", renderWord(answer.verdict.command), answer.verdict.right ? ", right" : ", wrong")),
    h("td", {}, h("b", {}, renderLabel(answer))),
    h("td", {}, answer.guess && renderLabel(answer.guess), answer.guessed && h("span", { class: "success" }, " ✓")),
    h("td", {}, h("button", {
      id: `relabel-${answer.number}`, class: "link", "aria-label": `Relabel answer ${answer.number}`,
      click: () => openRelabelDialog(answer, token),
    }, "Relabel")));

  /** Show at least the newest `minRowCount` answers, and keep the focus on the same row. */
  async function showHistory(minRowCount) {
    const rows = [], requestId = ++latestRequestId;
    let page;
    do {
      page = await fetchJson(lesson.buildPath(`/answers?offset=${rows.length}`));
      rows.push(...page.rows.map((answer) => renderRow(answer, page.token)));
    } while (page.more && rows.length < minRowCount);
    if (requestId !== latestRequestId) return;
    const focusedId = document.activeElement.id, { edit } = lesson.state;
    setChildren(tableBody, rows.length ? rows : h("tr", {}, h("td", { colspan: 5, class: "placeholder" }, "None yet.")));
    setChildren(getElement("last-edit"), edit?.before && renderEdit(edit));
    getElement("load-older").hidden = !page.more;
    if (focusedId.startsWith("relabel-")) getElement(focusedId)?.focus();
  }

  async function renderState() {
    nameInput.value = lesson.state.name;
    await Promise.all([showHistory(tableBody.rows.length), showLessons()]);
  }

  getElement("load-older").onclick = reportErrors(() => showHistory(tableBody.rows.length + 1));
  getElement("rename").onsubmit = reportErrors(() => lesson.postEdit(lesson.buildPath("/name"), { name: nameInput.value }));
  getElement("export-table").onclick = reportErrors(() => downloadExport("/table", ".csv"));
  getElement("export-log").onclick = reportErrors(() => downloadExport("/log", " log.csv"));
  getElement("export-language").onclick = reportErrors(() => downloadExport("/language", ".toml"));
  return { firstInput: getElement("export-table"), onEnter: renderState, onLessonChange: renderState };
}
