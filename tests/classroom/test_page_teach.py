"""The Teach view and the relabel dialog, in headless Chromium."""

import csv

import pytest
from playwright.sync_api import expect

from praxeme.agents.learner import Learner
from praxeme.agents.tutor import load_tutor
from praxeme.experiments.verbs.episodes import explore

VERB_FINAL = ("manner", "direction", "verb")


def get_schema(page, view="teach"):
    return page.inner_text(f"#{view} .features li").removeprefix("schema ")


def expect_answer_count(page, count):
    expect(page.locator("#summary")).to_contain_text(f"· {count} answer")


def advance_clock(page, milliseconds):
    """Advance a paused page by one frame, and then by `milliseconds`."""
    page.clock.fast_forward(20)
    page.clock.fast_forward(milliseconds)


def submit_word(page, word, expected_count):
    """Answer with the keyboard, wherever the page has put the focus. None means "no word"."""
    if not word:
        expect(page.locator("#no-word")).to_be_enabled()
    page.keyboard.insert_text(word or "")
    page.keyboard.press("Enter" if word else "Shift+Enter")
    expect_answer_count(page, expected_count)


def press_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def read_senses(page):
    expect(page.locator("#senses")).to_have_attribute("aria-busy", "false")
    return page.inner_text("#senses")


def download_export(page, button, path):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    download.value.save_as(path)
    return path


def read_column(path, column):
    with path.open(encoding="utf-8-sig") as table:
        return [row[column] for row in csv.DictReader(table)]


def test_lesson_survives_crash_and_exports_usable_language(
    start_server_process, open_page, verbs, praxeme, tmp_path
):
    server = start_server_process()
    page, expected_verbs = open_page(server.url, paused=True), []
    for count in range(1, 41):
        expected_verbs.append(verbs.get(get_schema(page)))
        advance_clock(page, 1000)
        submit_word(page, expected_verbs[-1], count)
    page.clock.resume()
    expect(page.locator("#senses h3")).to_have_text(sorted(set(verbs.values())))
    expect(page.locator("#feedback")).to_contain_text("guessed")

    senses, question = read_senses(page), page.inner_text("#teach .features")
    submit_word(page, "oops", 41)
    expect(page.locator("#changes")).to_contain_text("A new word")
    page.keyboard.press("Control+z")
    expect_answer_count(page, 40)
    assert (read_senses(page), page.inner_text("#teach .features")) == (senses, question)

    server.kill()
    server.wait()
    page.keyboard.insert_text("unsent")
    page.keyboard.press("Enter")
    expect(page.locator("#alert")).to_contain_text("does not answer")
    expect(page.locator("#word")).to_have_value("unsent")
    start_server_process(server.port)
    page.reload()
    expect_answer_count(page, 40)
    assert read_senses(page) == senses

    page.get_by_role("link", name="Keep").click()
    table = download_export(page, "Export table", tmp_path / "exported.csv")
    assert [word or None for word in read_column(table, "word_verb")] == expected_verbs
    language = download_export(page, "Export language", tmp_path / "exported.toml")
    assert praxeme("languages", "check", language, "--episodes", 100).status == 0
    run = tmp_path / "retrained"
    assert praxeme("learn", "--language", language, "--episodes", 80, "--out", run).status == 0

    # Score the new learner against the teacher's verbs as well as the exported language.
    learner, tutor = Learner.load(run / "lexicon.json"), load_tutor(language)
    test_features = [e.features for e in explore(1, "test", 120) if e.features["schema"] in verbs]
    labels = list(zip(learner.label_many(test_features), test_features, strict=True))
    assert sum(words["verb"] == verbs[f["schema"]] for words, f in labels) >= 0.9 * len(
        test_features
    )
    assert sum(tutor.accepts(words, f) for words, f in labels) >= 0.9 * len(test_features)


@pytest.mark.parametrize("device", ["desktop", "phone"])
def test_repeated_input_does_not_answer_next_action(create_lesson, open_page, device):
    lesson = create_lesson("push")
    page = open_page(lesson, device=device, paused=True)

    def activate_button(name):
        button = page.locator("#answer").get_by_role("button", name=name)
        (button.tap if device == "phone" else button.click)(force=True)

    inputs = [
        lambda: activate_button("push"),
        lambda: page.press("#word", "Enter"),
        lambda: page.press("#word", "Shift+Enter"),
        lambda: activate_button("Skip"),
        lambda: activate_button("No word"),
        lambda: activate_button("Teach"),
    ]
    for count, send_input in enumerate(inputs, 2):
        advance_clock(page, 1000)
        send_input()
        expect_answer_count(page, count)
        advance_clock(page, 450)
        for repeat_input in reversed(inputs):
            repeat_input()
    page.fill("#word", "typed")
    page.press("#word", "Enter")
    expect(page.locator("#feedback")).to_contain_text("typed")
    page.press("#word", "Enter")
    submit_word(page, "last", 9)
    assert lesson.list_verbs() == ["push", "push", None, "", None, "", None, "typed", "last"]


def test_slow_double_click_and_held_enter_count_once(create_lesson, open_page):
    lesson = create_lesson("push")
    page = open_page(lesson, paused=True)
    advance_clock(page, 1000)
    page.locator("#known-words button").click()
    expect_answer_count(page, 2)
    advance_clock(page, 1000)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.focus("#word")
    page.keyboard.down("Enter")
    expect_answer_count(page, 3)
    advance_clock(page, 1000)
    page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    submit_word(page, "last", 4)
    assert lesson.list_verbs() == ["push", "push", None, "last"]


def test_text_typed_before_clip_appears_is_not_submitted_early(create_lesson, open_page):
    lesson, held_routes = create_lesson(), []
    page = open_page(lesson, paused=True)
    page.route("**/answers", lambda route: held_routes.append(route), times=1)
    page.fill("#word", "push")
    with page.expect_request("**/answers"):
        page.keyboard.press("Enter")
    page.keyboard.insert_text("pu")
    held_routes.pop().continue_()
    expect(page.locator("#word")).to_have_value("pu")
    page.keyboard.press("Enter")
    advance_clock(page, 1000)
    submit_word(page, "ll", 2)
    assert lesson.list_verbs() == ["push", "pull"]


def test_stale_tab_cannot_answer_and_markup_stays_text(create_lesson, open_page):
    lesson = create_lesson()
    first, second = open_page(lesson), open_page(lesson, paused=True)
    markup = '<img src=x onerror="throw 1"><b>hi'
    submit_word(first, markup, 1)
    expect(first.locator("#senses h3")).to_have_text(markup)
    assert first.locator("main img, #senses b").count() == 0

    second.keyboard.insert_text("late")
    second.keyboard.press("Enter")
    expect(second.locator("#alert")).to_contain_text("another tab")
    expect(second.locator("#word")).to_be_empty()
    assert second.inner_text("#teach .features") == first.inner_text("#teach .features")
    second.keyboard.press("Enter")
    submit_word(second, "seen", 2)
    assert lesson.list_verbs() == [markup, "seen"]


def test_contrastive_spellings_stay_distinct(create_lesson, open_page, tmp_path):
    distinct_words = ["tʲa", "tja", "kʰa", "kha", "Maßen", "massen", "taLLu", "tallu", "push"]
    page = open_page(create_lesson())
    for count, word in enumerate([*distinct_words, "Push"], 1):
        submit_word(page, word, count)
    expect(page.locator("#known-words button")).to_have_text(distinct_words)
    page.get_by_role("link", name="Command").click()
    for word in distinct_words:
        page.locator("#suggestions").get_by_role("button", name=word, exact=True).click()
        expect(page.locator("#explanation h3 bdi")).to_have_text(word)
    page.get_by_role("link", name="Keep").click()
    tutor = load_tutor(download_export(page, "Export language", tmp_path / "exported.toml"))
    assert [tutor.parse(word)["verb"] for word in [*distinct_words, "Push"]] == [
        *distinct_words,
        "push",
    ]


def test_slot_fields_are_labelled_in_word_order(open_lesson, open_page, tmp_path):
    page = open_page(open_lesson(), "keep")
    expect(page.locator("#lessons button")).to_have_count(1)
    page.get_by_label("The name of a new language").fill("Two")
    page.get_by_label("Its slots").fill("manner")
    page.keyboard.press("Enter")
    expect(page.locator("#alert")).to_contain_text("include 'verb'")
    page.get_by_label("Its slots").fill("Manner, verb")
    page.keyboard.press("Enter")
    expect(page.locator("#answer-fields label")).to_have_text(["manner", "verb"])

    page.keyboard.insert_text("softly")
    page.keyboard.press("Enter")
    expect(page.locator("#alert")).to_contain_text("need a verb")
    submit_word(page, "举", 1)
    page.keyboard.insert_text("hard")
    page.keyboard.press("Tab")
    submit_word(page, "推", 2)
    page.get_by_role("link", name="Keep").click()
    table = download_export(page, "Export table", tmp_path / "two.csv")
    assert read_column(table, "word_manner") == ["softly", "hard"]
    assert read_column(table, "word_verb") == ["举", "推"]
    tutor = load_tutor(download_export(page, "Export language", tmp_path / "two.toml"))
    assert tutor.say(tutor.parse("举 softly")) == "softly 举"


def test_chip_fills_its_slot_without_submitting(create_lesson, open_page):
    others = {"manner": "softly", "direction": "left"}
    lesson = create_lesson({"word": "push", "others": others}, order=VERB_FINAL)
    page = open_page(lesson, device="phone")
    for word in ("push", "left", "softly", "left"):
        page.locator("#known-words").get_by_role("button", name=word).tap()
    expect(page.locator("#known-words [aria-pressed=true]")).to_have_text(["softly", "push"])
    page.get_by_role("button", name="Teach").tap()
    expect_answer_count(page, 2)
    assert lesson.list_answers()[-1]["others"] == {"manner": "softly"}


def test_shortcuts_work_in_every_slot_field(create_lesson, open_page):
    lesson = create_lesson("push", order=VERB_FINAL)
    page = open_page(lesson)
    for slot in VERB_FINAL:
        field = page.locator("#answer-fields").get_by_label(slot)
        expect(page.locator("#no-word")).to_be_enabled()
        field.press("Shift+Enter")
        expect(page.locator("#feedback")).to_contain_text("No word for it")
        field.press("Control+z")
        expect_answer_count(page, 1)
        page.locator("#teach [type=range]").fill("0")
        field.press("ArrowDown")
        expect(page.locator("#teach [type=range]")).not_to_have_value("0")
        field.press("ArrowUp")
        page.get_by_role("button", name="Cancel").click()


def test_guess_is_confirmed_only_if_every_slot_matches(create_lesson, open_page):
    label = {"word": "push", "others": {"manner": "softly"}}
    page = open_page(create_lesson(*[label] * 6, order=("manner", "verb")))
    for count, manner, expected in (
        (7, "softly", "It guessed so too"),
        (8, "hard", "only the verb right: it expected softly push"),
    ):
        page.keyboard.insert_text(manner)
        page.keyboard.press("Tab")
        submit_word(page, "push", count)
        expect(page.locator("#feedback")).to_contain_text(expected)
    expect(page.locator("#guess-record")).to_contain_text("1 of 8")


@pytest.mark.parametrize("order", [("verb",), ("verb", "manner"), VERB_FINAL])
def test_tab_and_enter_in_relabel_dialog_keep_answer(create_lesson, open_page, order):
    others = {slot: "softly" for slot in order if slot == "manner"}
    lesson = create_lesson({"word": "push", "others": others}, order=order)
    page, expected = open_page(lesson), lesson.list_answers()
    for tab_count in range(len(order) + 2):
        page.press("#word", "ArrowUp")
        expect(page.get_by_role("dialog")).to_be_visible()
        press_keys(page, *["Tab"] * tab_count, "Enter")
        expect(page.get_by_role("dialog")).to_be_hidden()
    assert lesson.list_answers() == expected


def test_enter_in_relabel_dialog_keeps_no_word_and_skip(create_lesson, open_page):
    lesson = create_lesson("", None, "push")
    page = open_page(lesson, "keep")
    for number, choice in ((1, "No word"), (2, "Skipped")):
        page.get_by_role("button", name=f"Relabel answer {number}").click()
        expect(page.get_by_role("radio", name=choice)).to_be_checked()
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog")).to_be_hidden()
    page.get_by_role("button", name="Relabel answer 3").click()
    press_keys(page, "Delete", "Enter")
    expect(page.locator("#relabel-alert")).to_contain_text("Type a word")
    assert lesson.list_verbs() == ["", None, "push"]
    page.get_by_role("radio", name="No word").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#last-edit")).to_have_text("Relabelled answer 3 from push to no word.")
    assert lesson.list_verbs() == ["", None, ""]


def test_double_enter_in_relabel_dialog_does_not_skip_question(create_lesson, open_page):
    lesson = create_lesson("push")
    page = open_page(lesson, paused=True)
    advance_clock(page, 1000)
    page.keyboard.press("ArrowUp")
    page.keyboard.insert_text("推")
    page.keyboard.press("Enter")
    expect(page.locator("#word")).to_be_focused()
    page.keyboard.press("Enter")
    submit_word(page, "last", 2)
    assert lesson.list_verbs() == ["推", "last"]


def test_relabel_dialog_never_shows_another_answers_clip(create_lesson, open_page, samples):
    page, held_routes = open_page(create_lesson("a", "b", "c"), "keep", "phone"), []
    features = page.locator("#relabel .features li")
    page.route("**/answers/2", lambda route: route.abort())
    page.route("**/answers/3", lambda route: held_routes.append(route))

    page.get_by_role("button", name="Relabel answer 1").tap()
    expect(features.first).to_have_text(f"schema {samples[0][1].action.schema}")
    for number, caption in ((3, "Loading"), (2, "could not be loaded")):
        page.get_by_role("button", name="Cancel").tap()
        page.get_by_role("button", name=f"Relabel answer {number}").tap()
        expect(page.locator("#relabel .caption")).to_contain_text(caption)
        expect(features).to_have_count(0)
    with page.expect_request_finished(lambda request: request.url.endswith("/answers/3")):
        held_routes.pop().continue_()
    expect(page.locator("#relabel-alert")).to_contain_text("does not answer")
    expect(features).to_have_count(0)


def test_word_can_be_respelled_in_every_answer(create_lesson, open_page):
    lesson = create_lesson("Psuh", "lift", "Psuh")
    page = open_page(lesson)
    page.keyboard.press("ArrowUp")
    submit_word(page, "psuh", 3)
    expect(page.locator("#known-words button")).to_have_text(["psuh", "lift"])
    expect(page.locator("#word")).to_be_focused()
    page.keyboard.press("ArrowUp")
    page.keyboard.insert_text("push")
    page.get_by_label("Respell psuh as push in every answer").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#senses h3")).to_have_text(["lift", "push"])
    assert lesson.list_verbs() == ["push", "lift", "push"]
    page.keyboard.press("Control+z")
    expect(page.locator("#feedback")).to_have_text("Undid the respelling from psuh to push.")
    assert lesson.list_verbs() == ["psuh", "lift", "psuh"]


def test_undo_reports_what_it_reverted(create_lesson, open_page):
    lesson = create_lesson("push", {"word": "lift", "verdict": {"command": "lift", "right": True}})
    lesson.post_edit("answers", no_word=True)
    lesson.post_edit("answers/1", word="pull")
    page = open_page(lesson, device="phone")
    for expected in (
        "Undid the relabelling of answer 1 from push to pull.",
        "Undid answer 3, no word.",
        "Undid marking lift right.",
        "Undid answer 1, push.",
    ):
        page.get_by_role("button", name="Undo").click()
        expect(page.locator("#feedback")).to_contain_text(expected)
        expect(page.locator("#feedback")).to_be_in_viewport(ratio=1)
