"""What all the requests of one task may spend."""

from collections import deque
from dataclasses import dataclass, field
from datetime import datetime

# At most this many requests in this many seconds.
Pace = tuple[int, float]


@dataclass
class Budget:
    """A service's pace is divided evenly among the tasks that may call it at once, on whatever machines they run."""

    sharers: int = 1
    # When the task must pause.
    deadline: datetime | None = None
    # For a request that fails in a way that may pass.
    most_tries: int = 5
    _sent: dict[tuple[str, Pace], deque[float]] = field(default_factory=dict)

    def latest_requests(self, host: str, pace: Pace) -> deque[float]:
        """When the task's requests to the host went, from whichever source: as many as the pace allows."""
        return self._sent.setdefault((host, pace), deque(maxlen=max(pace[0] // self.sharers, 1)))
