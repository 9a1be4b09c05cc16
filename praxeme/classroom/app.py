"""The HTTP API. Each route makes one call on the lesson manager and serialises the result."""

import mimetypes
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles

from praxeme.classroom import clips, commands, requests, runs, senses
from praxeme.classroom.guard import SameOriginMiddleware
from praxeme.classroom.lessons import serialize_answer_page, serialize_state
from praxeme.core.domain import BASIC
from praxeme.core.errors import InputError
from praxeme.experiments.lessons import exports
from praxeme.experiments.lessons.commands import list_run_words
from praxeme.experiments.lessons.dialogue import record_empty_table
from praxeme.experiments.lessons.journal import RelabelEvent
from praxeme.experiments.lessons.manager import LessonManager
from praxeme.experiments.lessons.manual import list_controls
from praxeme.experiments.lessons.session import StaleStateError

_PAGE_DIRECTORY = Path(__file__).parent / "page"
_SELECTABLE_FEATURES = ("object", "size", "weight")
_REPORT_SECURITY_POLICY = (
    "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'"
)
"""A run may be untrusted, so its report is denied scripts and network access."""


async def _get_manager(request: Request) -> LessonManager:
    manager: LessonManager = request.app.state.manager
    return manager


Manager = Annotated[LessonManager, Depends(_get_manager)]
router = APIRouter(prefix="/api")


def create_app(manager: LessonManager, port: int) -> FastAPI:
    """Create the application for a server on `port` of the loopback address."""
    # The Windows registry may map .js to text/plain, which browsers refuse to load as a module.
    mimetypes.add_type("text/javascript", ".js")
    app = FastAPI(openapi_url=None)
    app.state.manager = manager
    app.include_router(router)
    app.mount("/", StaticFiles(directory=_PAGE_DIRECTORY, html=True))
    app.add_middleware(SameOriginMiddleware, port=port)
    for error_type in (InputError, OSError, RequestValidationError):
        app.add_exception_handler(error_type, _handle_error)
    return app


@router.get("/config")
def get_config(manager: Manager) -> Response:
    empty_table = manager.run_learner_task(record_empty_table)
    return JSONResponse(
        {
            "directory": str(manager.directory),
            "world": {name: BASIC.features[name].values for name in _SELECTABLE_FEATURES},
            "controls": list_controls(),
            "meshes": clips.serialize_meshes(empty_table),
            "idle_clip": clips.serialize_animation(empty_table),
        }
    )


@router.get("/lessons")
def list_lessons(manager: Manager) -> Response:
    return JSONResponse([asdict(summary) for summary in manager.list_lessons()])


@router.post("/lessons")
def create_lesson(manager: Manager, body: requests.NewLessonRequest) -> Response:
    return JSONResponse({"number": manager.create_lesson(body.name, body.order)})


@router.get("/lessons/{lesson}")
def get_state(manager: Manager, lesson: int) -> Response:
    return JSONResponse(serialize_state(manager.get_session(lesson).get_state()))


@router.post("/lessons/{lesson}/name")
def rename_lesson(manager: Manager, lesson: int, body: requests.RenameRequest) -> Response:
    return JSONResponse(serialize_state(manager.get_session(lesson).rename_lesson(body.name)))


@router.get("/lessons/{lesson}/senses")
def get_senses(manager: Manager, lesson: int) -> Response:
    return JSONResponse(senses.serialize_update(manager.get_session(lesson).get_sense_update()))


@router.get("/lessons/{lesson}/answers")
def list_answers(
    manager: Manager, lesson: int, offset: Annotated[int, Query(ge=0)] = 0
) -> Response:
    return JSONResponse(serialize_answer_page(manager.get_session(lesson).get_state(), offset))


@router.post("/lessons/{lesson}/answers")
def answer_question(manager: Manager, lesson: int, body: requests.AnswerRequest) -> Response:
    state = manager.get_session(lesson).answer_question(body.token, body.verb_answer, body.others)
    return JSONResponse(serialize_state(state))


@router.get("/lessons/{lesson}/answers/{number}")
def replay_answer(manager: Manager, lesson: int, number: int) -> Response:
    return JSONResponse(clips.serialize_action(manager.get_session(lesson).replay_answer(number)))


@router.post("/lessons/{lesson}/answers/{number}")
def relabel_answer(
    manager: Manager, lesson: int, number: int, body: requests.RelabelRequest
) -> Response:
    event = RelabelEvent(
        number=number, word=body.verb_answer, others=body.others, respelled=body.respelled
    )
    state = manager.get_session(lesson).relabel_answer(body.token, event)
    return JSONResponse(serialize_state(state))


@router.post("/lessons/{lesson}/undo")
def undo_edit(manager: Manager, lesson: int, body: requests.EditRequest) -> Response:
    return JSONResponse(serialize_state(manager.get_session(lesson).undo_edit(body.token)))


@router.post("/lessons/{lesson}/commands")
def execute_command(manager: Manager, lesson: int, body: requests.CommandRequest) -> Response:
    world = {str(name): value for name, value in body.world.items()}
    result, command_id = manager.execute_command(lesson, body.run, body.text, world)
    return JSONResponse(commands.serialize_command(result) | {"command_id": command_id})


@router.post("/lessons/{lesson}/sentences")
def execute_sentence(manager: Manager, lesson: int, body: requests.SentenceRequest) -> Response:
    result, command_id = manager.execute_sentence(lesson, body.run, body.table, body.text)
    return JSONResponse(commands.serialize_sentence(result) | {"command_id": command_id})


@router.post("/tables")
def get_table(manager: Manager, body: requests.TableRequest) -> Response:
    return JSONResponse(commands.serialize_table(manager.get_table(body.run, body.reset)))


@router.post("/marks")
def mark_command(manager: Manager, body: requests.MarkRequest) -> Response:
    state = manager.mark_command(body.command_id, body.right, body.verb_answer)
    return JSONResponse(serialize_state(state))


@router.post("/lessons/{lesson}/trials")
def execute_manual_action(manager: Manager, lesson: int, settings: dict[str, str]) -> Response:
    result = manager.execute_manual_action(lesson, settings)
    return JSONResponse(commands.serialize_manual_action(*result))


@router.get("/lessons/{lesson}/table")
def export_table(manager: Manager, lesson: int) -> Response:
    return Response(manager.export_csv(lesson, exports.write_examples), media_type="text/csv")


@router.get("/lessons/{lesson}/log")
def export_log(manager: Manager, lesson: int) -> Response:
    return Response(manager.export_csv(lesson, exports.write_log), media_type="text/csv")


@router.get("/lessons/{lesson}/language")
def export_language(manager: Manager, lesson: int) -> Response:
    return Response(manager.export_language(lesson), media_type="application/toml")


@router.get("/runs")
def list_runs(manager: Manager) -> Response:
    return JSONResponse(runs.serialize_run_list(manager.runs))


@router.get("/runs/senses")
def get_run_senses(manager: Manager, run: str) -> Response:
    run_senses = manager.run_learner_task(lambda: manager.runs.load_senses(run))
    return JSONResponse(senses.serialize_words(run_senses))


@router.get("/runs/words")
def get_run_words(manager: Manager, run: str) -> Response:
    words = manager.run_learner_task(lambda: list_run_words(manager.runs.load_verb_run(run)))
    return JSONResponse(list(words.items()))


@router.post("/runs/phrase")
def spell_phrase(manager: Manager, body: requests.PhraseRequest) -> Response:
    tutor = manager.run_learner_task(lambda: manager.runs.load_verb_run(body.run).tutor)
    return JSONResponse({"text": tutor.say(body.words)})


@router.get("/runs/report")
def get_run_report(manager: Manager, run: str) -> Response:
    report = manager.run_batch_task(lambda: runs.read_report(manager.runs, run))
    return HTMLResponse(report, headers={"content-security-policy": _REPORT_SECURITY_POLICY})


@router.post("/runs/parse")
def parse_sentence(manager: Manager, body: requests.ParseRequest) -> Response:
    # A sentence run's learner is shared with the Command view, so it stays on that thread.
    is_run = manager.runs.find_path(body.run).is_dir()
    run_task = manager.run_learner_task if is_run else manager.run_batch_task
    return JSONResponse(run_task(lambda: runs.serialize_parses(manager.runs, body.run, body.text)))


def _handle_error(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        detail = error.errors()[0]
        cause = detail["msg"].removeprefix("Value error, ").replace(" between the quotes", "")
        message, status = f"Invalid {detail['loc'][-1]}: {cause}.", 400
    elif isinstance(error, OSError):
        message, status = f"Nothing was changed. {error}. Check the disk and the directory.", 507
    else:
        message, status = str(error), 409 if isinstance(error, StaleStateError) else 400
    # The message may quote a lone surrogate, which UTF-8 cannot encode.
    return JSONResponse({"error": message.encode(errors="replace").decode()}, status)
