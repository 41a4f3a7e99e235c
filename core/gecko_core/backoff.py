"""How long to wait before trying again. The retry loops themselves are tenacity's."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass

import tenacity

Attempt = tenacity.AttemptManager


@dataclass(frozen=True)
class Backoff:
    """A wait that doubles with each failure in a row, from `first_s` up to `longest_s`."""

    first_s: float
    longest_s: float
    jitter: float = 0
    """Each wait is cut by up to this share, so that clients that fail together return apart."""

    def delay_s(self, earlier_failures: int) -> float:
        doubled_s = self.first_s * 2.0 ** min(earlier_failures, 16)
        return min(doubled_s, self.longest_s) * random.uniform(1 - self.jitter, 1)

    def attempts(
        self,
        on: type[Exception],
        sleep: Callable[[float], object] = time.sleep,
        within_s: float = float("inf"),
    ) -> tenacity.Retrying:
        """Gives attempts until a `with attempt:` block does not raise `on`.

        Once `within_s` have passed, the last error is raised.
        """

        def pause(seconds: float) -> None:
            sleep(seconds)

        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(on),
            wait=lambda state: self.delay_s(state.attempt_number - 1),
            stop=tenacity.stop_after_delay(within_s),
            sleep=pause,
            reraise=True,
        )


def is_first(attempt: Attempt) -> bool:
    return attempt.retry_state.attempt_number == 1


def start_over(attempt: Attempt) -> None:
    """Forgets earlier failures, for a connection that has worked since."""
    attempt.retry_state.attempt_number = 1
