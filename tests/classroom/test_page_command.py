"""The Command, Explore and Runs views, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect

from praxeme.core.actions import Action
from praxeme.core.things import Thing
from praxeme.experiments.verbs import commands

VERB_RUN = "more/en"
# The mean column of the blue pixels, which belong to the cube.
LOCATE_CUBE = """(canvas) => {
  const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let sum = 0, count = 0;
  for (let index = 0; index < data.length; index += 4) {
    const [red, green, blue] = data.subarray(index, index + 3);
    if (blue - Math.max(red, green) < 30) continue;
    sum += (index / 4) % width;
    count += 1;
  }
  return sum / count;
}"""
# The column at which each direction's name is drawn on the table.
LOCATE_DIRECTION_LABELS = """(view) => {
  const columns = {}, context = document.querySelector(`#${view} canvas`).getContext("2d");
  context.fillText = (text, column) => (columns[text] = column);
  document.querySelector(`#${view} [type=range]`).dispatchEvent(new Event("input"));
  return columns;
}"""


def select_agent(page, run):
    page.get_by_label("Who obeys").select_option(run)
    page.locator("#suggestions button").first.wait_for()


def submit_command(page, text):
    page.get_by_label("Tell the arm").fill(text)
    page.keyboard.press("Enter")
    return wait_for_reply(page)


def wait_for_reply(page):
    expect(page.locator("#reply")).not_to_have_text(["Thinking…"])
    expect(page.locator("#reply")).not_to_be_empty()
    return page.inner_text("#reply")


def list_features(page, view):
    return page.locator(f"#{view} .features li").all_inner_texts()


def measure_horizontal_shift(page, view):
    columns = []
    for key in ("Home", "End"):
        page.locator(f"#{view} [type=range]").press(key)
        columns.append(page.locator(f"#{view} canvas").evaluate(LOCATE_CUBE))
    return columns[1] - columns[0]


def apply_settings(page, **settings):
    for name, value in settings.items():
        with page.expect_response(lambda response: response.request.method == "POST"):
            page.select_option(f"#explore-settings [name={name}]", value)


def test_marked_command_becomes_example(create_lesson, open_page, samples):
    labels = [
        {
            "word": episode.action.schema,
            "others": {"manner": "softly"} if episode.features["force"] == "low" else {},
        }
        for _, episode in samples
    ]
    page, held_routes = open_page(create_lesson(*labels, order=("manner", "verb"))), []
    # The list of runs arrives late, and must not erase a command given in the meantime.
    page.route("**/api/runs", lambda route: held_routes.append(route))
    page.get_by_role("link", name="Command").click()
    submit_command(page, "lift softly")
    held_routes.pop().continue_()
    expect(page.get_by_label("Who obeys")).to_be_visible()
    expect(page.locator("#explanation .reason")).to_have_count(2)
    assert {"schema lift", "force low"} <= {*list_features(page, "command")}
    expect(page.locator("#mark-right")).to_be_enabled()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#mark-status")).to_contain_text("an example of softly lift")


def test_verdict_names_command_and_explanation_uses_actual_force(
    create_lesson, open_page, monkeypatch
):
    # A heavy cube slips in a weak grip, and lifting it is not what the command asks for.
    planned = Thing("cube", mass=0.9), Action("lift", "grasp", force="low")
    monkeypatch.setattr(commands, "plan_command", lambda *_: planned)
    page = open_page(create_lesson(), "command")
    select_agent(page, VERB_RUN)
    reply = submit_command(page, "turn")
    assert "Its tutor rejects this as turn." in reply
    assert "would call it" in reply and "call it turn" not in reply
    (force,) = [feature for feature in list_features(page, "command") if "force" in feature]
    assert force != "force low"
    expect(page.locator("#open-parameters")).to_contain_text(force)
    assert f"{force.replace(' ', ' was ')}, not low: the cube slipped" in reply


@pytest.mark.parametrize("run", [VERB_RUN, "sentences"])
def test_refusal_clears_previous_result(create_lesson, open_page, run):
    page = open_page(create_lesson(), "command")
    select_agent(page, run)
    submit_command(page, "push" if run == VERB_RUN else page.inner_text("#suggestions .example"))
    expect(page.locator("#mark-form")).to_be_visible()
    reply = submit_command(page, "zorp")
    assert "zorp" in reply and "tutor" not in reply
    assert list_features(page, "command") == []
    expect(page.locator("#command .play-toggle")).to_be_disabled()
    expect(page.locator("#explanation .reason, #command svg")).to_have_count(0)
    expect(page.locator("#mark-form")).to_be_hidden()


def test_verb_run_lists_words_that_compose_command(create_lesson, open_page):
    page = open_page(create_lesson(), "command")
    select_agent(page, VERB_RUN)
    page.select_option("#command-settings [name=object]", "cube")
    for word in ("left", "push"):
        page.locator("#suggestions").get_by_role("button", name=word, exact=True).click()
    expect(page.get_by_label("Tell the arm")).to_have_value("push left")
    page.get_by_role("button", name="Go", exact=True).click()
    assert "this as push left." in wait_for_reply(page)
    assert "direction left" in list_features(page, "command")
    assert measure_horizontal_shift(page, "command") < -10


def test_suggestions_are_accepted_after_objects_move(create_lesson, open_page):
    lesson = create_lesson()
    page = open_page(lesson, "command")
    select_agent(page, "sentences")
    for _ in range(8):
        with page.expect_response("**/sentences") as response:
            page.locator("#suggestions .example").first.click()
        assert response.value.json()["command_id"], response.value.json()["reply"]
        expect(page.locator("#mark-form")).to_be_visible()


@pytest.mark.parametrize("cause", ["second tab", "restart"])
def test_sentence_acts_only_on_displayed_table(
    open_lesson, open_page, directory, shared_directory, cause
):
    shutil.copytree(shared_directory / "sentences", directory / "sentences")
    lesson = open_lesson()
    lesson.post("tables", run="sentences", reset=True)
    page = open_page(lesson, "command")
    select_agent(page, "sentences")
    displayed = page.get_attribute("#command canvas", "aria-label")
    if cause == "restart":
        lesson = open_lesson()
    current = lesson.post("tables", run="sentences", reset=cause == "second tab").json()
    assert current["clip"]["table"] not in displayed

    assert "nothing was done" in submit_command(page, current["examples"][0])
    assert lesson.post("tables", run="sentences").json() == current
    assert current["clip"]["table"] in page.get_attribute("#command canvas", "aria-label")
    submit_command(page, current["examples"][0])
    expect(page.locator("#mark-form")).to_be_visible()


def test_left_and_right_match_screen(create_lesson, open_page):
    page = open_page(create_lesson(), "explore")
    for direction, sign in (("left", -1), ("right", 1)):
        apply_settings(page, direction=direction)
        expect(page.locator("#explore .features")).to_contain_text(f"direction {direction}")
        assert sign * measure_horizontal_shift(page, "explore") > 20
        columns = page.evaluate(LOCATE_DIRECTION_LABELS, "explore")
        assert columns["left"] < columns["right"]


def test_left_matches_screen_at_sentence_table(create_lesson, open_page):
    page = open_page(create_lesson(), "command")
    select_agent(page, "sentences")
    columns = page.evaluate(LOCATE_DIRECTION_LABELS, "command")
    assert columns["left"] < min(columns["away"], columns["toward"])
    assert columns["right"] > max(columns["away"], columns["toward"])


def test_explore_explains_overridden_settings(create_lesson, open_page):
    page = open_page(create_lesson(), "explore")
    overrides = page.locator("#overrides")
    apply_settings(page, schema="lift")
    expect(overrides).to_contain_text("grasp, not palm: lift on a cube allows only grasp or pinch")
    apply_settings(page, weight="heavy", force="low")
    expect(overrides).to_contain_text("not low: the cube slipped")
    apply_settings(page, size="large")
    expect(overrides).to_contain_text("palm, not grasp: the cube is too large for the fingers")
    apply_settings(page, schema="depress", posture="index", force="medium")
    expect(overrides).to_contain_text("button, not cube: depress allows only button")
    expect(page.locator("#tutor-labels")).to_contain_text("pulsar")
    for key, place in (("End", "done"), ("Home", "ready")):
        page.locator("#explore [type=range]").press(key)
        expect(page.locator("#explore .place.marked")).to_have_text([place])


def test_grammar_parses_untokenized_sentence(create_lesson, open_page):
    page = open_page(create_lesson(), "runs")
    page.get_by_role("button", name="toy.dop").click()
    page.get_by_label("A sentence to parse").fill("The dog chased the cat.")
    page.keyboard.press("Enter")
    expect(page.locator("#run figcaption")).to_have_text(
        "(S (NP (DT The) (NN dog)) (VP (VBD chased) (NP (DT the) (NN cat))) (. .))"
    )


def test_report_is_sandboxed(create_lesson, open_page, shared_directory):
    report = "<h1>Kept</h1><script>document.write('Ran')</script>"
    (shared_directory / VERB_RUN / "report.html").write_text(report)
    page = open_page(create_lesson(), "runs", "phone")
    page.get_by_role("button", name="en verbs").click()
    expect(page.locator("#run .sense").first).to_be_visible()
    page.get_by_role("button", name="Open its report").click()
    expect(page.frame_locator("iframe").locator("h1")).to_have_text("Kept")
    assert page.frame_locator("iframe").locator("body").inner_text() == "Kept"


def test_phone_shows_clip_input_and_reply_together(create_lesson, open_page):
    page = open_page(create_lesson("push", order=("manner", "direction", "verb")), device="phone")

    def expect_on_screen(view, *selectors):
        for selector in ("canvas", "li:has-text('force')", "li:has-text('posture')", *selectors):
            expect(page.locator(f"#{view} {selector}")).to_be_in_viewport(ratio=0.99)

    expect_on_screen("teach", "#word", "#feedback", "#skip")
    page.get_by_role("link", name="Command").tap()
    for run in (VERB_RUN, "sentences"):
        select_agent(page, run)
        submit_command(page, "push" if run == VERB_RUN else page.inner_text(".chips .example"))
        expect_on_screen("command", "#command-text", "#reply", "#mark-right")
    page.get_by_role("link", name="Explore").tap()
    expect_on_screen("explore", "#explore-settings")
    for view in ("Runs", "Keep", "Teach", "Command", "Explore"):
        page.get_by_role("link", name=view).tap()
        expect(page.locator(f"#{view.lower()}")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 390
