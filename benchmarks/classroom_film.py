"""Record a few turns of a real lesson, frame by frame, as the README's animation.

Usage: python benchmarks/classroom_film.py docs/learning.webp
"""

import io
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.cases.classroom import label_displayed_action, open_classroom
from praxeme.agents.tutor import load_tutor
from praxeme.core.seeding import create_rng
from praxeme.experiments.lessons.journal import LessonHeader, LessonJournal

WARM_UP_TURN_COUNT, RECORDED_TURN_COUNT, FPS = 41, 3, 12
COMMAND = "toss"
SEEK_CLIP = """(time) => {
  const slider = document.querySelector(".player-layout:not([hidden]) [type=range]");
  slider.value = time;
  slider.dispatchEvent(new Event("input"));
  return Number(slider.max);
}"""
SEEK_ANIMATIONS = (
    "(time) => document.getAnimations().forEach((a) => (a.pause(), (a.currentTime = time)))"
)


class ScreenRecorder:
    def __init__(self, page):
        self.page, self.frames, self.durations = page, [], []

    def capture_frame(self, seconds=1 / FPS):
        self.frames.append(Image.open(io.BytesIO(self.page.screenshot())).convert("RGB"))
        self.durations.append(round(1000 * seconds))

    def capture_clip(self):
        for time in np.arange(0, self.page.evaluate(SEEK_CLIP, 0) + 1 / FPS, 1 / FPS):
            self.page.evaluate(SEEK_CLIP, time)
            self.page.evaluate(SEEK_ANIMATIONS, 1000 * time)
            self.capture_frame()

    def capture_typing(self, word):
        for letter in word:
            self.page.keyboard.insert_text(letter)
            self.capture_frame(0.11)
        self.capture_frame(0.7)


def submit_answer(page, word, count):
    page.wait_for_selector("#no-word[aria-disabled=false]")
    page.keyboard.press("Enter" if word else "Shift+Enter")
    page.wait_for_selector(f"#summary:has-text('· {count} answer')")
    page.wait_for_selector("#senses[aria-busy=false]")
    page.evaluate(SEEK_CLIP, 0)


def main(path):
    tutor, rng = load_tutor("en"), create_rng(0)
    with tempfile.TemporaryDirectory() as directory:
        LessonJournal.create(
            Path(directory, "lessons", "1.jsonl"), LessonHeader(name=tutor.name, seed=0)
        )
        with open_classroom(directory, viewport={"width": 1280, "height": 720}) as page:
            recorder = ScreenRecorder(page)
            for count in range(1, WARM_UP_TURN_COUNT + RECORDED_TURN_COUNT + 1):
                word = label_displayed_action(page, tutor, rng)
                if count > WARM_UP_TURN_COUNT:
                    recorder.capture_clip()
                    recorder.capture_typing(word)
                else:
                    page.keyboard.insert_text(word)
                submit_answer(page, word, count)
            page.evaluate(SEEK_ANIMATIONS, 2000)
            recorder.capture_frame(1.5)
            page.get_by_role("link", name="Command").click()
            page.wait_for_selector("#command-settings select")
            recorder.capture_typing(COMMAND)
            page.keyboard.press("Enter")
            page.wait_for_selector("#explanation .reason")
            recorder.capture_clip()
            recorder.capture_frame(2.5)
    first_frame, *other_frames = recorder.frames
    first_frame.save(
        path,
        save_all=True,
        append_images=other_frames,
        duration=recorder.durations,
        loop=0,
        quality=65,
        kmax=0,
    )


if __name__ == "__main__":
    main(sys.argv[1])
