"""Running tasks: here, in several processes, or on a Dask cluster. The results are the same."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from joblib import Parallel, delayed, parallel_config

from casebases.errors import CaseBaseError, require_extra
from cbr.compiled import thread_count
from cbr.evaluation.checkpoints import Checkpoints
from cbr.evaluation.study import Study
from cbr.evaluation.tasks import Arrays, FitTask, RankTask
from cbr.progress import Progress

Task = FitTask | RankTask
Numbered = list[tuple[int, Task]]
Results = Iterator[tuple[int, Arrays]]
#: A process takes seconds to start, so they are started only for this much remaining work.
_WORTH_PROCESSES = 12.0


def _run(study: Study, place: int, task: Task) -> tuple[int, Arrays]:
    return place, task.run(study)


@dataclass(frozen=True)
class Runner:
    study: Study
    checkpoints: Checkpoints
    progress: Progress
    #: By default one for each core, once the work proves long enough.
    jobs: int | None = None
    scheduler: str | None = None

    def __call__(self, doing: str, tasks: Sequence[Task]) -> list[Arrays]:
        paths = [self.checkpoints.path(task) for task in tasks]
        loaded = enumerate(map(self.checkpoints.load, paths))
        done = {place: arrays for place, arrays in loaded if arrays is not None}
        if waiting := [pair for pair in enumerate(tasks) if pair[0] not in done]:
            self.progress(doing, len(done), len(tasks))
            for place, arrays in (self._on_cluster if self.scheduler else self._here)(waiting):
                self.checkpoints.save(paths[place], arrays)
                done[place] = arrays
                self.progress(doing, len(done), len(tasks))
        return [done[place] for place in range(len(tasks))]

    def _here(self, waiting: Numbered) -> Results:
        jobs = self.jobs or thread_count()
        if self.jobs and jobs > 1:
            yield from self._in_processes(waiting, jobs)
            return
        spent, kinds = 0.0, set()
        for finished, (place, task) in enumerate(waiting, 1):
            start = time.process_time()
            yield _run(self.study, place, task)
            # A method's first task also pays for its imports, and so says little of the rest.
            kind, seconds = task.kind, time.process_time() - start
            spent += seconds if kind in kinds else max(seconds - 2, 0)
            kinds.add(kind)
            if jobs > 1 and spent / finished * (len(waiting) - finished) > _WORTH_PROCESSES:
                yield from self._in_processes(waiting[finished:], jobs)
                return

    def _in_processes(self, waiting: Numbered, jobs: int) -> Results:
        # Without max_nbytes, patients' values would be written to temporary files.
        with parallel_config("loky", inner_max_num_threads=1, max_nbytes=None):
            pool = Parallel(min(jobs, len(waiting)), return_as="generator_unordered")
            yield from pool(delayed(_run)(self.study, *pair) for pair in waiting)

    def _on_cluster(self, waiting: Numbered) -> Results:
        distributed = require_extra("distributed", "cluster")
        try:
            client = distributed.Client(self.scheduler, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise CaseBaseError(
                f"No Dask scheduler answers at {self.scheduler}: {error}"
            ) from error
        with client:
            [study] = client.scatter([self.study], hash=False)
            futures = [client.submit(_run, study, *pair, pure=False) for pair in waiting]
            for future in distributed.as_completed(futures, loop=client.loop):
                yield future.result()
