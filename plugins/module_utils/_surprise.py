"""Turns an exception that nobody expected into a failure that says what it was and where, and shows no data."""

from __future__ import annotations

import builtins
import re
from traceback import walk_tb
from types import FrameType

from ._errors import Failure
from ._problems import cut, printable
from ._trace import trace

_OUR_PACKAGE = __name__.partition(".plugins.")[0] + ".plugins."
_QUOTED = re.compile(r"""(?<!\w)b?(['"])((?:\\.|.)*?)(?:\1(?!\w)|\Z)""", re.DOTALL)
_TYPE_NAMES = {"NoneType", *dir(builtins)}
# Python words these itself, and puts any data in quotes. A library may word the second kind as it likes.
_PYTHONS_ANYWHERE = (KeyError, AttributeError, IndexError)
_PYTHONS_IN_OUR_CODE = (TypeError, ValueError, NameError, UnboundLocalError, ZeroDivisionError, OverflowError)


def as_failure(error: Exception) -> Failure:
    """A Failure as it is. Anything else as `internal_error`, with its place and the request that came before it."""
    if isinstance(error, Failure):
        return error
    stack = list(walk_tb(error.__traceback__))
    text = _text_without_data(error, [frame for frame, _line in stack])
    what = f"{type(error).__name__} ({cut(printable(text), 300)})" if text else type(error).__name__
    request = trace.last_before(error)
    before = f"The last request was {request}." if request else "No request had been sent."
    return Failure(
        "internal_error",
        f"Unexpected {what} at {_place(stack)}. {before} This is a fault in lastmile.cloud, or a reply that it does "
        "not know. Please report it with this message; -vvv lists every request.",
    )


def _place(stack: list[tuple[FrameType, int]]) -> str:
    """The innermost line of our code, and the library's line beneath it if the error arose there."""
    ours = [(frame, line) for frame, line in stack if _is_ours(frame)]
    if not ours:
        return "an unknown place"
    frame, line = ours[-1]
    file = _module(frame).removeprefix(_OUR_PACKAGE).replace(".", "/")
    place = f"plugins/{file}.py:{line} in {frame.f_code.co_name}"
    innermost, inner_line = stack[-1]
    return place if _is_ours(innermost) else f"{place}, inside {_module(innermost)}:{inner_line}"


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _is_ours(frame: FrameType) -> bool:
    return _module(frame).startswith(_OUR_PACKAGE)


def _text_without_data(error: Exception, frames: list[FrameType]) -> str:
    """As much of the error's text as comes from code. The rest may be from a reply, and so a secret unknown to us."""
    text, written = str(error), _written_in(frames)
    if text in written:
        return text
    arose_in_our_code = bool(frames) and _is_ours(frames[-1])
    worded_by_python = type(error) in _PYTHONS_ANYWHERE or (arose_in_our_code and type(error) in _PYTHONS_IN_OUR_CODE)
    if not worded_by_python:
        return ""
    harmless = written | _TYPE_NAMES
    return _QUOTED.sub(lambda quoted: quoted[0] if quoted[2] in harmless else "'...'", text)


def _written_in(frames: list[FrameType]) -> set[str]:
    """The names and the literal strings in the source of these functions."""
    words: set[object] = set()
    for frame in frames:
        code = frame.f_code
        words.update(code.co_names, code.co_varnames)
        for constant in code.co_consts:
            words.update(constant if isinstance(constant, tuple) else [constant])
    return {word for word in words if isinstance(word, str)}
