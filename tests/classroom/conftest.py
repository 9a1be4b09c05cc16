import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from threading import Thread

import httpx
import pytest

from praxeme.classroom.server import create_listener, create_server
from praxeme.cli import main
from praxeme.experiments.lessons.journal import AnswerEvent, LessonHeader, LessonJournal
from praxeme.experiments.lessons.manager import LessonManager
from praxeme.experiments.verbs.episodes import perform, sample_stream_trial

STORED_DIRECTORY = Path(__file__).parents[1] / "stored"
TIMEOUT_MILLISECONDS = 120_000
VIEWPORTS = {"desktop": {"width": 1280, "height": 720}, "phone": {"width": 390, "height": 720}}
VERBS = {
    "slide": "هل دادن",
    "lift": "举",
    "toss": "бросить",
    "rotate": "girar",
    "touch": "toucher",
    "depress": "هل دادن",
}


@pytest.fixture(scope="session")
def verbs():
    """The teacher's verb for each schema. One verb has two senses, and two schemas have none."""
    return VERBS


@pytest.fixture(scope="session")
def samples():
    """Pairs of an object and an episode on it."""
    trials = [sample_stream_trial(0, "train", index) for index in range(32)]
    return [(thing, perform(thing, action)) for thing, action in trials]


class LessonClient:
    """Drives one lesson through the HTTP API, as the page does."""

    def __init__(self, client, number=1):
        self.client, self.path = client, f"lessons/{number}"
        self.state = self.get(self.path)

    def get(self, path, **query):
        response = self.client.get(f"/api/{path}", params=query)
        assert response.status_code == 200, response.text
        return response.json()

    def post(self, path, **body):
        return self.client.post(f"/api/{path}", json=body)

    def post_edit(self, path, **body):
        response = self.post(f"{self.path}/{path}", token=self.state["token"], **body)
        assert response.status_code == 200, response.text
        self.state = response.json()
        return self.state

    def answer_questions(self, count):
        for _ in range(count):
            word = VERBS.get(self.state["clip"]["net"]["name"])
            self.post_edit("answers", word=word, no_word=not word)

    def list_answers(self):
        return self.get(f"{self.path}/answers")["rows"][::-1]

    def list_verbs(self):
        return [answer["word"] for answer in self.list_answers()]


@contextmanager
def serve_directory(directory, port=0):
    """Run a server in a thread, and yield an HTTP client for it."""
    with closing(LessonManager(directory)) as manager, create_listener(port) as listener:
        port = listener.getsockname()[1]
        server = create_server(manager, port)
        thread = Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            url = f"http://127.0.0.1:{port}"
            with httpx.Client(base_url=url, trust_env=False, timeout=None) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def directory(tmp_path):
    return tmp_path / "classroom"


@pytest.fixture
def open_lesson(directory):
    """Return a function that starts a server on `directory`, or restarts it on the same port."""
    with ExitStack() as stack:
        port = 0

        def restart_server():
            nonlocal port
            stack.close()
            client = stack.enter_context(serve_directory(directory, port))
            port = client.base_url.port
            client.get("/api/lessons")
            return LessonClient(client)

        yield restart_server


@pytest.fixture
def start_server_process(directory):
    """Return a function that runs `praxeme classroom`. The process has `url`, `port`, `client`."""
    with ExitStack() as stack:

        def start_process(port=0):
            options = ["--port", str(port), "--folder", directory, "--json"]
            command = [sys.executable, "-m", "praxeme", "classroom", *options]
            server = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
            stack.callback(server.kill)
            server.url = json.loads(server.stdout.readline())["url"]
            server.port = int(server.url.rpartition(":")[2])
            client = httpx.Client(base_url=server.url, trust_env=False, timeout=None)
            server.client = stack.enter_context(client)
            return server

        yield start_process


@pytest.fixture(scope="session")
def shared_directory(tmp_path_factory):
    """The shared server's directory, with a verb run, a sentence run and a grammar."""
    directory = tmp_path_factory.mktemp("classroom")
    shutil.copytree(STORED_DIRECTORY / "sentences-1", directory / "sentences")
    (directory / "trees.mrg").write_text(
        "(S (NP (DT The) (NN dog)) (VP (VBD chased) (NP (DT the) (NN cat))) (. .))"
    )
    for arguments in (
        ["learn", "--language", "en-full", "--episodes", 120, "--out", directory / "more" / "en"],
        ["grammar", "train", directory / "trees.mrg", "--out", directory / "toy.dop"],
    ):
        with pytest.raises(SystemExit, match="0"):
            main(list(map(str, arguments)))
    return directory


@pytest.fixture(scope="session")
def shared_client(shared_directory):
    with serve_directory(shared_directory) as client:
        yield client


@pytest.fixture
def create_lesson(shared_client, shared_directory, samples):
    """Return a function that adds a lesson to the shared server, with one answer per label.

    A label is a verb, or the keyword arguments of an `AnswerEvent`.
    """

    def create_with_labels(*labels, order=("verb",)):
        number = len(list(shared_directory.glob("lessons/*.jsonl"))) + 1
        header = LessonHeader(name="Test", seed=0, order=order)
        journal = LessonJournal.create(shared_directory / "lessons" / f"{number}.jsonl", header)
        for label, (thing, episode) in zip(labels, samples, strict=False):
            fields = label if isinstance(label, dict) else {"word": label}
            journal.append_event(AnswerEvent(thing=thing, episode=episode, **fields))
        return LessonClient(shared_client, number)

    return create_with_labels


@pytest.fixture(scope="module")
def browser():
    """Module-scoped, because Playwright keeps an event loop running in the main thread."""
    from playwright.sync_api import expect, sync_playwright

    if not (chromium := shutil.which("chromium")):
        abort_test = pytest.fail if os.environ.get("CI") else pytest.skip
        abort_test("the browser tests need `chromium` on the PATH")
    expect.set_options(timeout=TIMEOUT_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def open_page(browser):
    """Return a function that opens a URL or a `LessonClient`'s lesson in a new browser context.

    With `paused=True` the page's clock advances only through `page.clock`. A script error, or a
    request to another origin, fails the test.
    """
    errors = []
    with ExitStack() as stack:

        def open_view(target, view="teach", device="desktop", paused=False):
            origin, query = target, ""
            if isinstance(target, LessonClient):
                origin, query = str(target.client.base_url), target.path.replace("s/", "=")
            options = {"viewport": VIEWPORTS[device], "has_touch": device == "phone"}
            context = stack.enter_context(browser.new_context(reduced_motion="reduce", **options))
            page = context.new_page()
            page.set_default_timeout(TIMEOUT_MILLISECONDS)
            page.on("pageerror", lambda error: errors.append(error))
            allowed_prefixes = (origin, f"blob:{origin}", "data:")
            page.on(
                "request",
                lambda request: (
                    request.url.startswith(allowed_prefixes) or errors.append(request.url)
                ),
            )
            if paused:
                page.clock.install(time=0)
                page.clock.pause_at(3600)
            page.goto(f"{origin}/?{query}#{view}")
            page.locator(f"#{view}").wait_for()
            return page

        yield open_view
    assert not errors
