"""The classroom.

Elapsed time in headless Chromium without a graphics card, from the key press to the first frame,
with server and browser on one machine. Each is the median of 8 turns, in a lesson that already has
that many answers from the English tutor. At a person's pace, each answer comes a second after its
clip starts; without a pause, it comes at once, or after the 0.6 s input guard if it has no word.
"""

import json
import shutil
import subprocess
from contextlib import contextmanager
from functools import cache
from statistics import median

from benchmarks.harness import (
    CLASSROOM,
    PRAXEME_COMMAND,
    BenchmarkSkipped,
    Timing,
    define_case,
    require_modules,
)
from praxeme.agents.tutor import load_tutor
from praxeme.core.seeding import create_rng
from praxeme.experiments.verbs.episodes import perform, sample_stream_trial

ANSWER_COUNT, TURN_COUNT = 100, 8

# The clip's features are set in the same task that draws its first frame.
START_TIMERS = """() => {
  const waitForChange = (selector, child) => new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (!document.querySelector(`${selector} ${child}`)) return;
      observer.disconnect();
      requestAnimationFrame(() => resolve(performance.now() - window.keyPressTime));
    });
    observer.observe(document.querySelector(selector), { childList: true });
  });
  addEventListener("keydown", (event) => (window.keyPressTime = event.timeStamp), { once: true });
  window.clip = waitForChange("#teach .features", "li");
  window.senses = waitForChange("#senses", "*");
  window.reasons = waitForChange("#explanation", ".reason");
}"""


@contextmanager
def open_classroom(directory, **page_options):
    """Start a server on `directory`, and yield a browser page that shows it."""
    from playwright.sync_api import sync_playwright

    command = [*PRAXEME_COMMAND, "classroom", "--port", "0", "--json"]
    with (
        subprocess.Popen([*command, "--folder", directory], stdout=subprocess.PIPE) as server,
        sync_playwright() as playwright,
    ):
        try:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-gpu"]
            )
            page = browser.new_page(**page_options)
            page.set_default_timeout(120_000)
            page.goto(json.loads(server.stdout.readline())["url"])
            page.wait_for_selector("#senses[aria-busy=false]")
            yield page
        finally:
            server.terminate()


def label_displayed_action(page, tutor, rng):
    """Return the tutor's verb for the displayed action, read from the clip's ARIA label."""
    description = page.get_attribute("#teach canvas", "aria-label").rpartition(". ")[2]
    features = dict(pair.split() for pair in description.split(", "))
    return (tutor.label(features, rng) or {}).get("verb", "")


def write_lesson(directory, answer_count, tutor, seed):
    """Write a lesson in which `tutor` has labelled `answer_count` actions."""
    from praxeme.experiments.lessons.journal import AnswerEvent, LessonHeader, LessonJournal

    journal = LessonJournal.create(
        directory / "lessons" / "1.jsonl", LessonHeader(name=tutor.name, seed=seed)
    )
    rng = create_rng(seed)
    for index in range(answer_count):
        thing, action = sample_stream_trial(seed, "test", index)
        episode = perform(thing, action)
        word = (tutor.label(episode.features, rng) or {}).get("verb", "")
        journal.append_event(AnswerEvent(word=word, thing=thing, episode=episode))


def measure_turn_latency(page, word, pause_seconds):
    # The page accepts an answer without text only after the clip has been on screen.
    if not word:
        page.wait_for_selector("#no-word[aria-disabled=false]")
    page.keyboard.insert_text(word)
    page.wait_for_timeout(1000 * pause_seconds)
    page.evaluate(START_TIMERS)
    page.keyboard.press("Enter" if word else "Shift+Enter")
    # With no pause, the next answer does not wait for the senses either.
    return page.evaluate(f"Promise.all([window.clip{', window.senses' if pause_seconds else ''}])")


def measure_command_latency(page, word):
    page.fill("#command-text", word)
    page.evaluate(START_TIMERS)
    page.keyboard.press("Enter")
    return page.evaluate("window.reasons")


@cache
def measure_session(context, answer_count):
    """Return the latency of each turn in milliseconds, keyed by the awaited event."""
    require_modules("playwright", "fastapi", "uvicorn")
    if not shutil.which("chromium"):
        raise BenchmarkSkipped("`chromium` is not on the PATH")
    tutor, rng = load_tutor("en"), create_rng(context.seed)
    directory = context.create_temporary_path()
    write_lesson(directory, answer_count, tutor, context.seed)
    with open_classroom(directory, viewport={"width": 1366, "height": 768}) as page:
        paced_times, unpaced_times = (
            [
                measure_turn_latency(page, label_displayed_action(page, tutor, rng), pause_seconds)
                for _ in range(TURN_COUNT)
            ]
            for pause_seconds in (1, 0)
        )
        page.wait_for_selector("#senses[aria-busy=false]")
        page.click("a[href='#command']")
        page.wait_for_selector("#command-settings select")
        commands = [
            measure_command_latency(page, word) for word in ("push", "lift") * (TURN_COUNT // 2)
        ]
    return {
        "clip": [clip for clip, _ in paced_times],
        "senses": [senses for _, senses in paced_times],
        "unpaced": [clip for (clip,) in unpaced_times],
        "command": commands,
    }


def create_measurement(name):
    def measure_latency(context, answer_count):
        times = measure_session(context, answer_count)[name]
        return Timing(median(times) / 1000, 0, f"at worst {max(times):,.0f} ms")

    return measure_latency


time_clip, time_senses, time_unpaced, time_obey = (
    define_case(task, CLASSROOM, ANSWER_COUNT, "answers")(create_measurement(name))
    for name, task in {
        "clip": "The next clip, at a person's pace",
        "senses": "The new senses, at a person's pace",
        "unpaced": "The next clip, without a pause",
        "command": "A command is obeyed",
    }.items()
)
