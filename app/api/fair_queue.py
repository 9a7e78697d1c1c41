"""The order in which a process pool runs its jobs."""

from collections import deque


class FairQueue[Job]:
    """Alternates between one large job and all the ordinary jobs that were waiting after it.

    An ordinary job therefore waits for at most one large job, and a constant stream of ordinary
    jobs cannot starve the large ones. Each size class is first in, first out. Not thread-safe.
    """

    def __init__(self) -> None:
        self._ordinary_jobs, self._large_jobs = deque[Job](), deque[Job]()
        # How many ordinary jobs precede the next large one. None until the next pop counts them.
        self._ordinary_quota: int | None = None

    def __len__(self) -> int:
        return len(self._ordinary_jobs) + len(self._large_jobs)

    def push_job(self, job: Job, *, is_large: bool) -> None:
        """Append `job` to its size class."""
        (self._large_jobs if is_large else self._ordinary_jobs).append(job)

    def remove_job(self, job: Job) -> None:
        """Remove `job` if it is still waiting."""
        for jobs in (self._ordinary_jobs, self._large_jobs):
            if job in jobs:
                jobs.remove(job)

    def pop_job(self) -> Job | None:
        """Remove and return the next job, or None if the queue is empty."""
        if self._ordinary_quota is None or not self._large_jobs:
            self._ordinary_quota = len(self._ordinary_jobs)
        if self._ordinary_jobs and self._ordinary_quota:
            self._ordinary_quota -= 1
            return self._ordinary_jobs.popleft()
        self._ordinary_quota = None
        return self._large_jobs.popleft() if self._large_jobs else None
