"""A conversation with a tabletop agent, at a table that keeps the changes from its actions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from praxeme.agents.learner.tabletop import Reply, TabletopAgent
from praxeme.agents.tutor.sentences import TableSituation, has_unique_landmarks
from praxeme.core.actions import TargetedAction
from praxeme.core.errors import InputError
from praxeme.core.files import write_atomically
from praxeme.core.tabletop import Tabletop, TabletopOutcome
from praxeme.execution.rendering import check_clip_format, encode_clip
from praxeme.execution.runner import get_thread_world
from praxeme.execution.tabletop import execute_targeted_actions, sample_tabletop
from praxeme.experiments.sentences import events
from praxeme.experiments.sentences.run import SentenceRun
from praxeme.experiments.sentences.utterances import sample_event_roles
from praxeme.language.sentence_grammar import SentenceMeaning
from praxeme.world.camera import Frame, render_tabletop_frame

NO_REPORT = "Done. I have not heard how to report that action."
NO_STATEMENT = "I have no words for what I see."
_PAUSE_SECONDS = 0.6
_VIDEO_SIZE, _VIDEO_FPS = (640, 400), 25
_MAX_TABLE_COUNT = 300
# A refusal at a table that has the objects is more informative than one at a table that has not.
_PRIORITY_BY_STATUS, _MAX_PRIORITY = {"absent": 0, "ambiguous": 0, "impossible": 1}, 2


def render_actions(
    table: Tabletop, actions: tuple[TargetedAction, ...], size: tuple[int, int], fps: int
) -> list[Frame]:
    """Render `actions` in real time, with a pause on the first frame and on the last."""
    world, frames, step_count = get_thread_world(), list[Frame](), 0

    def capture_frame(_: object) -> None:
        nonlocal step_count
        step_count += 1
        if step_count * world.timestep * fps > len(frames):
            frames.append(render_tabletop_frame(world, *size))

    execute_targeted_actions(world, table, actions, capture_frame)
    pause_length = round(_PAUSE_SECONDS * fps)
    return frames[:1] * pause_length + frames + frames[-1:] * pause_length


@dataclass(frozen=True)
class Turn:
    """One sentence, and the agent's response.

    Attributes:
        table: The table before the response.
        response: The agent's report, answer or refusal. It is never empty.
        accepted: The tutor's verdict on an action. None if there was no action, or if the tutor
            would not have given this command at this table.
    """

    text: str
    table: Tabletop
    reply: Reply
    response: str
    outcome: TabletopOutcome | None = None
    accepted: bool | None = None

    def generate_report(self, agent: TabletopAgent) -> str:
        """Return the description of this turn's actions by `agent`, as if it had executed them."""
        positions = [action.position for action in self.reply.actions]
        episodes = self.outcome.episodes if self.outcome else ()
        return agent.describe_action(events.render_table(self.table), positions, episodes)

    def write_video(self, path: Path, overwrite: bool = False) -> None:
        """Write the actions, or else one frame of the table, in the format of the path's suffix."""
        with write_atomically(path, overwrite) as staging_path:
            frames = render_actions(self.table, self.reply.actions, _VIDEO_SIZE, _VIDEO_FPS)
            frames = frames or [render_tabletop_frame(get_thread_world(), *_VIDEO_SIZE)]
            staging_path.write_bytes(encode_clip(frames, path.suffix, _VIDEO_FPS))

    def to_json(self) -> dict[str, Any]:
        """Return the turn as JSON values."""
        reading, outcome = self.reply.reading, self.outcome
        handled = zip(outcome.figure_indices, outcome.episodes, strict=True) if outcome else ()
        return {
            "heard": self.text,
            "status": self.reply.status,
            "reply": self.response,
            "parse": str(reading.tree) if reading else None,
            "meaning": str(reading.sentence) if reading else None,
            "probability": reading.probability if reading else None,
            "accepted": self.accepted,
            "handled": [
                {"colour": self.table[index].colour, "features": dict(episode.features)}
                for index, episode in handled
            ],
        }


class Conversation:
    """The agent of `run`, at a table.

    Attributes:
        table: The current objects.
    """

    def __init__(self, run: SentenceRun, seed: int = 0) -> None:
        self.tutor, self.learner = run.tutor, run.learner
        self._rng = events.create_split_rng(seed, "choice", "talk", 100)
        self._table_rng = events.create_split_rng(seed, "table", "talk")
        self.table: Tabletop = sample_tabletop(self._table_rng)

    def reset_table(self) -> None:
        """Replace the table with a random one."""
        self.table = sample_tabletop(self._table_rng)

    def select_table_for(self, text: str) -> None:
        """Sample tables until the agent does not refuse `text`, or else keep the most informative.

        For a command, the tutor's presuppositions must hold too, so that it can judge the result.
        """
        meanings, best_priority, best_table = self._parse_command(text), 0, self.table
        for _ in range(_MAX_TABLE_COUNT):
            is_felicitous = not meanings or any(map(self._is_felicitous, meanings))
            if is_felicitous or best_priority < _MAX_PRIORITY:
                priority = _PRIORITY_BY_STATUS.get(self._get_reply(text).status, _MAX_PRIORITY)
                if is_felicitous and priority == _MAX_PRIORITY:
                    return
                if priority > best_priority:
                    best_priority, best_table = priority, self.table
            self.reset_table()
        self.table = best_table

    def hear(self, text: str) -> Turn:
        """Have the agent obey, answer or refuse `text`."""
        table, reply = self.table, self._get_reply(text)
        if not reply.actions:
            return Turn(text, table, reply, reply.text)
        meanings = list(filter(self._is_felicitous, self._parse_command(text)))
        outcome = events.simulate_actions(table, reply.actions)
        self.table, situation = outcome.final_things, TableSituation(table, outcome)
        accepted = any(self.tutor.accepts(m, situation) for m in meanings) if meanings else None
        turn = Turn(text, table, reply, "", outcome, accepted)
        return replace(turn, response=turn.generate_report(self.learner) or NO_REPORT)

    def describe_table(self) -> str:
        """Return a statement by the agent about the table."""
        image = events.render_table(self.table)
        return self.learner.describe_scene(image, self._rng) or NO_STATEMENT

    def suggest_sentences(self, count: int = 6) -> list[str]:
        """Return commands that the agent acts on at this table, then a question that it answers."""
        grammar, rng = self.tutor.grammar, self._rng
        sampled = (events.sample_event(self.table, rng) for _ in range(10 * count))
        meanings = filter(None, (sample_event_roles(self.tutor, event, rng) for event in sampled))
        candidates = (
            grammar.generate_sentence(SentenceMeaning("command", roles)) for roles in meanings
        )
        commands = list(islice(self._filter_by_status(candidates, "acts"), count - 1))
        question = SentenceMeaning("question", {"noun": events.choose_item(self.table, rng).kind})
        questions = (
            [grammar.generate_sentence(question)]
            if grammar.can_express_roles(question.roles)
            else []
        )
        return [*commands, *self._filter_by_status(questions, "answers")]

    def _get_reply(self, text: str) -> Reply:
        return self.learner.reply(text, events.render_table(self.table), self._rng)

    def _filter_by_status(self, sentences: Iterable[str], status: str) -> Iterator[str]:
        """Yield the distinct sentences whose reply at the current table has `status`."""
        seen = set()
        for sentence in sentences:
            if sentence not in seen:
                seen.add(sentence)
                if self._get_reply(sentence).status == status:
                    yield sentence

    def _parse_command(self, text: str) -> list[SentenceMeaning]:
        """Return the tutor's meanings of `text` as a command, if the agent can parse it."""
        readings = self.learner.parse_text(text)
        words = readings[0].sentence.words if readings else ()
        return self.tutor.grammar.parse_sentence(" ".join(words), "command") if words else []

    def _is_felicitous(self, meaning: SentenceMeaning) -> bool:
        """Return whether each landmark is unique, and a definite plural has several referents."""
        is_plural = meaning.roles.get("quantifier") == "the_plural"
        referents = self.tutor.resolve_referents(meaning.roles, self.table)
        has_referents = not is_plural or len(referents) > 1
        return has_referents and has_unique_landmarks(meaning.roles, self.table)


def execute_sentence(
    run: SentenceRun,
    text: str,
    seed: int = 0,
    video_path: Path | None = None,
    overwrite: bool = False,
) -> Turn:
    """Give one sentence at a table that suits it, and write any video. A refusal is an error."""
    if video_path:
        check_clip_format(video_path)
    conversation = Conversation(run, seed)
    conversation.select_table_for(text)
    turn = conversation.hear(text)
    if turn.reply.is_refusal:
        raise InputError(f"{turn.response} The arm kept still.")
    if video_path:
        turn.write_video(video_path, overwrite)
    return turn
