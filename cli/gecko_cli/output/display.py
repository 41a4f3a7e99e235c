"""What a run shows: events on standard output; progress, warnings and the summary on standard error."""

import sys
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress, TaskID

from gecko_cli.output.terminal import unguarded, visible
from gecko_core.protocol.events import Event

if TYPE_CHECKING:
    from gecko_cli.output.recorder import Recording


def describe(event: Event) -> str:
    data = event.data
    if data.seconds is None:
        when = f"{event.time.astimezone():%Y-%m-%d %H:%M:%S}"
    else:
        when = f"{data.seconds // 60:02.0f}:{data.seconds % 60:04.1f}"
    details = [
        data.zone or data.line,
        data.direction,
        None if data.count is None else f"count {data.count}",
        None if data.duration_seconds is None else f"after {data.duration_seconds:.1f} s",
        None if data.speed_kmh is None else f"{data.speed_kmh:.1f} km/h",
        None if data.score is None else f"score {data.score:.2f}",
        data.evidence and f"by {data.evidence}",
        data.reason,
        data.track and f"track {data.track}",
    ]
    what = " ".join(filter(None, (data.label, event.transition)))
    line = f"{when}  {data.camera}  {data.query}  {what:<19} {', '.join(filter(None, details))}"
    return visible(line).rstrip()


class Display:
    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._console = Console(
            file=unguarded(sys.stderr), markup=False, highlight=False, emoji=False, soft_wrap=True
        )
        # Where both go to one terminal, rich keeps the bar below the events.
        self._progress = Progress(
            console=self._console,
            transient=True,
            disable=not self._console.is_terminal,
            redirect_stdout=sys.stdout.isatty(),
            refresh_per_second=2,
        )
        self._tasks: dict[str, TaskID] = {}
        self._counts: Counter[str] = Counter()

    def __enter__(self) -> None:
        self._progress.start()

    def __exit__(self, *_: object) -> None:
        if not self._progress.disable:
            self._progress.stop()

    def show(self, event: Event) -> None:
        self._counts[event.transition] += 1
        sys.stdout.write((visible(event.to_line()) if self._as_json else describe(event)) + "\n")
        sys.stdout.flush()

    def warn(self, message: str) -> None:
        self._console.print(f"gecko: {visible(message)}")

    def advance(self, recordings: Sequence["Recording"]) -> None:
        for each in recordings:
            if each.binding_uid not in self._tasks:
                self._tasks[each.binding_uid] = self._progress.add_task(
                    each.camera, total=None if each.live else each.duration_s
                )
            self._progress.update(self._tasks[each.binding_uid], completed=each.length_s)

    def show_step(self, what: str, done: int, total: int) -> None:
        """A bar on a terminal, and otherwise a line."""
        what = visible(what)
        if self._progress.disable:
            self._console.print(f"{what}{f' {done}/{total}' if total else ''}")
            return
        for task in self._progress.task_ids:
            self._progress.remove_task(task)
        self._progress.add_task(escape(what), completed=done, total=total or None)

    def summarise(self, recordings: Sequence["Recording"], elapsed_s: float) -> None:
        footage_s = sum(each.length_s for each in recordings)
        speed = (
            ""
            if any(each.live for each in recordings)
            else f" ({footage_s / elapsed_s:.1f}x real time)"
        )
        kinds = ", ".join(f"{count} {transition}" for transition, count in self._counts.items())
        self._console.print(
            f"{self._counts.total()} events{f' ({kinds})' if kinds else ''} in {footage_s:.1f} s of footage. "
            f"Analysed {sum(each.analyses for each in recordings)} "
            f"of {sum(each.frames for each in recordings)} "
            f"frames in {elapsed_s:.1f} s{speed}."
        )
