"""A commit that no further frame comes to trigger."""

import threading
from collections.abc import Callable


class Deadline:
    """Does a job on a thread of its own, at most once however often it is asked for meanwhile."""

    def __init__(self, job: Callable[[], object]) -> None:
        self._job = job
        self._timer: threading.Timer | None = None
        self._failure: Exception | None = None

    def set(self, seconds: float) -> None:
        """Unless it is set already."""
        if self._timer is None:
            self._timer = timer = threading.Timer(seconds, self._expire)
            timer.start()

    def cancel(self) -> None:
        """A job that has begun goes on."""
        timer, self._timer = self._timer, None
        if timer:
            timer.cancel()

    def check(self) -> None:
        """Raise the job's failure, once."""
        failure, self._failure = self._failure, None
        if failure:
            raise failure

    def _expire(self) -> None:
        self._timer = None
        try:
            self._job()
        except Exception as error:
            self._failure = error
