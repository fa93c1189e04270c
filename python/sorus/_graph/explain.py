"""`sorus.explain`: what graph mode made of one call."""

import linecache
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

from sorus import _core
from sorus._errors import describe, error
from sorus._graph import scope

_STYLE = """
body { font: 15px system-ui, sans-serif; margin: 24px; color: #1c2430; background: #fff }
section { border: 1px solid #c5ccd6; border-radius: 8px; padding: 4px 16px 12px; max-width: 1000px }
h2 { font-size: 16px } code { font: 13px ui-monospace, monospace }
ol { display: flex; flex-wrap: wrap; gap: 6px; list-style: none; padding: 0 }
li { background: #eef1f5; border-radius: 5px; padding: 5px 9px } li.fused { background: #cdeed9 }
li small { display: block; color: #566173 }
.end { margin: 0 0 0 28px; padding: 14px; border-left: 3px solid #d9822b }
"""


@dataclass(frozen=True)
class Segment:
    """The ops between two flushes."""

    ended_by: str
    file: str
    line: int
    recorded_ops: int
    was_cached: bool
    arena_bytes: int
    kernels: tuple[str, ...]

    @property
    def summary(self) -> str:
        work = f"{_counted(self.recorded_ops, 'op')} in {_counted(len(self.kernels), 'kernel')}"
        source = "found in the cache" if self.was_cached else "compiled now"
        return f"{work}, an arena of {_size(self.arena_bytes)}, {source}"

    @property
    def ending(self) -> str:
        return f"Ended by {self.ended_by}" + (f" at {self.file}:{self.line}" if self.file else "")

    @property
    def source(self) -> str:
        return linecache.getline(self.file, self.line).strip()


@dataclass(frozen=True)
class Explanation:
    """The `result` of a call, and its `segments`. Print it, `save` it as a page, or show it in a notebook."""

    name: str
    result: Any
    segments: tuple[Segment, ...]

    def __str__(self) -> str:
        lines = [self._title()]
        for number, segment in enumerate(self.segments, 1):
            lines += ["", f"Segment {number}: {segment.summary}", *(f"    {kernel}" for kernel in segment.kernels)]
            lines += [f"  {segment.ending}", *([f"    {segment.source}"] if segment.source else [])]
        return "\n".join(lines)

    __repr__ = __str__

    def html(self) -> str:
        """A page that needs no other file. Fused kernels are green."""
        parts = [f"<!doctype html><meta charset=utf-8><title>{escape(self.name)}</title><style>{_STYLE}</style>"]
        parts.append(f"<h1>{escape(self._title())}</h1>")
        for number, segment in enumerate(self.segments, 1):
            parts.append(f"<section><h2>Segment {number}: {segment.summary}</h2><ol>")
            for work, _, result in (kernel.partition(" -> ") for kernel in segment.kernels):
                kind = "fused" if " + " in work or " of " in work else "plain"
                parts.append(f"<li class={kind}><code>{escape(work)}</code><small>{escape(result)}</small></li>")
            parts.append(
                f"</ol></section><p class=end>{escape(segment.ending)}<br><code>{escape(segment.source)}</code></p>"
            )
        return "\n".join(parts)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the page."""
        Path(path).write_text(self.html(), encoding="utf-8")

    def _repr_html_(self) -> str:
        return f'<iframe srcdoc="{escape(self.html())}" style="width: 100%; height: 480px; border: 0"></iframe>'

    def _title(self) -> str:
        return f"{self.name} ran as {_counted(len(self.segments), 'segment')}"


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + "s" * (count != 1)


def _size(count: int) -> str:
    if count < 2**10:
        return f"{count} bytes"
    return f"{count / 2**10:.0f} KiB" if count < 2**20 else f"{count / 2**20:.1f} MiB"


def explain(fn: Callable[..., Any]) -> Callable[..., Explanation]:
    """Gives a function that really calls `fn`, once and in graph mode, and returns an account of what was compiled."""
    if not callable(fn):
        raise error(TypeError, f"the 'fn' must be a function or a Cell, but got {describe(fn)}.")

    def explain(*args: Any, **kwargs: Any) -> Explanation:
        result, rows = scope.run_deferred(_core.call_explained, fn, args, kwargs)
        segments = tuple(
            Segment(reason, *(origin or ("", "", 0))[1:], ops, was_cached, arena, tuple(kernels))  # type: ignore[call-arg]
            for reason, origin, ops, was_cached, arena, kernels in rows
        )
        return Explanation(getattr(fn, "__name__", type(fn).__name__), result, segments)

    return explain
