"""Makes the planner's calls on threads of their own, and keeps the answers for its next round."""

import logging
import math
import threading
import time
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace

from gecko_core.backoff import Backoff
from gecko_core.errors import GeckoError
from gecko_core.messages import Fault, Message
from gecko_core.planner.snapshot import Answer, LearningState
from gecko_core.protocol.calls import Request

_RETRY = Backoff(first_s=1, longest_s=60)
_SELECTIONS_AT_ONCE = 4
_FORGET_S = 86400.0

log = logging.getLogger(__name__)


class FunctionCaller:
    def __init__(
        self,
        invoke: Callable[[Request], Message],
        on_answer: Callable[[], object],
        *,
        max_retrainings: int = 1,
        shared: bool = False,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._invoke, self._on_answer, self._clock = invoke, on_answer, clock
        self._limits = {"select": _SELECTIONS_AT_ONCE, "retrain": max_retrainings}
        self._shared = shared
        self._lock = threading.Lock()
        self._answers: dict[Hashable, Answer] = {}
        self._in_flight: dict[Hashable, tuple[Request, threading.Thread]] = {}
        self._unseen: set[Hashable] = set()
        self._turns: dict[str, int] = {}
        """By a request's path: how many calls had been started when its latest was."""

    def state(self) -> LearningState:
        with self._lock:
            self._unseen.clear()
            self._answers = {
                subject: each
                for subject, each in self._answers.items()
                if self._clock() < each.at_s + _FORGET_S
            }
            return LearningState(dict(self._answers), self._limits["retrain"], self._shared)

    def start(self, requests: Iterable[Request]) -> None:
        """Starts those that have room. The planner asks again for the rest.

        Kinds of request take turns, and so do subjects, or endless audits would hold up a retraining.
        """

        def turn(request: Request) -> tuple[int, float]:
            last = self._answers.get(request.subject)
            return self._turns.get(request.path, 0), last.at_s if last else -math.inf

        with self._lock:
            for request in sorted(requests, key=turn):
                subject, last = request.subject, self._answers.get(request.subject)
                busy = sum(
                    each.function == request.function for each, _ in self._in_flight.values()
                )
                # An answer that came while this plan was being made may have made the call needless.
                if (
                    subject in self._in_flight
                    or subject in self._unseen
                    or busy >= self._limits[request.function]
                ):
                    continue
                if not last or self._clock() >= last.retry_at_s:
                    thread = threading.Thread(target=self._call, args=(request,), daemon=True)
                    self._in_flight[subject] = request, thread
                    self._turns[request.path] = 1 + max(self._turns.values(), default=0)
                    thread.start()

    def wait(self) -> None:
        for _, thread in list(self._in_flight.values()):
            thread.join()

    def _call(self, request: Request) -> None:
        asked_s = self._clock()
        last = self._answers.get(request.subject) or Answer(at_s=asked_s)
        try:
            answer = Answer(self._invoke(request), asked_s, self._clock())
        except Exception as error:  # whatever a function does, queries go on
            cause = (
                str(error)
                if isinstance(error, GeckoError)
                else f"unexpected {type(error).__name__}"
            )
            fault = Fault(reason="FunctionFailed", message=f"{request.function}: {cause}")
            if fault != last.fault:
                log.warning("%s", fault.message, exc_info=not isinstance(error, GeckoError))
            delay_s = _RETRY.delay_s(last.failures)
            answer = replace(
                last, fault=fault, failures=last.failures + 1, retry_at_s=self._clock() + delay_s
            )
        with self._lock:
            self._answers[request.subject] = answer
            self._unseen.add(request.subject)
            del self._in_flight[request.subject]
        self._on_answer()
