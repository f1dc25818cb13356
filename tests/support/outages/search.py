"""Tries the sequence of one seed, replays a story, and shortens one that fails."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from .draw_list import next_list_step
from .draw_steps import PATIENT, next_step
from .draw_world import LIST, THEMES, draw_setting
from .estate import built
from .play import Player
from .story import Call, Json, ListRuns, Outage, Setting, Step, Story

STEPS = 5
_NEEDED = ("dns", "domains", "sites", "name", "vault", "principal_id", "records", "certificates", "wait_timeout")


@dataclass(frozen=True)
class Find:
    story: Story
    outage: Outage
    result: Json  # of the last call

    def __str__(self) -> str:
        statuses = [
            (entry["name"], entry.get("status"), entry.get("reason")) for entry in self.result.get("domains", ())
        ]
        return f"{self.outage}\nThe last call said: {self.result.get('msg', 'ok')} {statuses}\n{self.story!r}"


def try_seed(seed: int, tally: Counter[str], themes: Sequence[str] = tuple(THEMES), steps: int = STEPS) -> Find | None:
    """`tally` counts what was covered."""
    random, taken = Random(seed), []
    theme = random.choice(themes)
    setting, draw = draw_setting(random, theme), next_list_step if theme == LIST else next_step
    tally["sequences"] += 1
    with built(setting) as estate:
        player = Player(estate, tally)
        try:
            for _step in range(steps):
                with estate.world.entered():
                    taken.append(draw(random, estate, taken))
                player.play(taken[-1])
        except Outage as outage:
            return Find(Story(setting, tuple(taken)), outage, player.last_result)
    return None


def replay(story: Story) -> Find | None:
    with built(story.setting) as estate:
        player = Player(estate, Counter())
        for count, step in enumerate(story.steps, 1):
            try:
                player.play(step)
            except Outage as outage:
                return Find(replace(story, steps=story.steps[:count]), outage, player.last_result)
    return None


def shrink(find: Find) -> Find:
    """Drop steps, then parts of the world and of each call, for as long as the same kind of outage remains."""
    for simpler in (_without_a_step, _with_a_simpler_world, _with_a_simpler_call):
        position = 0
        while position < len(stories := list(simpler(find.story))):
            again = replay(stories[position])
            if again and again.outage.kind == find.outage.kind:
                find = again
            else:
                position += 1
    return find


def _without(items: tuple, index: int) -> tuple:
    return items[:index] + items[index + 1 :]


def _without_a_step(story: Story) -> Iterator[Story]:
    for index in range(len(story.steps) - 1):
        yield replace(story, steps=_without(story.steps, index))


def _with_a_simpler_world(story: Story) -> Iterator[Story]:
    for setting in _simpler_settings(story.setting):
        yield replace(story, setting=setting)


def _simpler_settings(setting: Setting) -> Iterator[Setting]:
    for field in ("features", "records"):
        for index in range(len(getattr(setting, field))):
            yield replace(setting, **{field: _without(getattr(setting, field), index)})
    for name in setting.homes:
        homes = {other: home for other, home in setting.homes.items() if other != name}
        yield replace(setting, homes=homes, own=tuple(other for other in setting.own if other != name))


def _with_a_simpler_call(story: Story) -> Iterator[Story]:
    for index, step in enumerate(story.steps):
        for simpler in _simpler_calls(step):
            yield replace(story, steps=(*story.steps[:index], simpler, *story.steps[index + 1 :]))


def _simpler_calls(step: Step) -> Iterator[Call | ListRuns]:
    if not isinstance(step, Call | ListRuns):
        return
    if step.trouble:
        yield replace(step, trouble="", at=0)
    if isinstance(step, ListRuns):
        yield from _simpler_lists(step)
    elif step.twice:
        yield replace(step, twice=False)
    if step.options.get("wait_timeout") != PATIENT:
        yield replace(step, options=step.options | {"wait_timeout": PATIENT})
    for name, value in step.options.items():
        if name not in _NEEDED:
            yield replace(step, options={other: kept for other, kept in step.options.items() if other != name})
        if isinstance(value, list) and len(value) > 1:
            for index in range(len(value)):
                yield replace(step, options=step.options | {name: list(_without(tuple(value), index))})


def _simpler_lists(step: ListRuns) -> Iterator[ListRuns]:
    if step.reviewed:
        yield replace(step, reviewed=False)
    if step.then:
        yield replace(step, then="")
    for name in step.rows:
        yield replace(step, rows={other: row for other, row in step.rows.items() if other != name})
