"""Jobs and batches sent through Ray Data, in rounds, so that the driver holds few at a time."""

import logging
import pickle
import socket
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeAlias

import ray
from ray.data import ActorPoolStrategy, DataContext, Dataset
from ray.data.exceptions import ExecutionTimeoutError
from ray.exceptions import RayError

from fusion.encoders.identity import ModelUnavailable
from fusion.ingest.batches import Batch, Encoded
from fusion.ingest.cluster.workers import Reader, Site, Vectoriser
from fusion.ingest.intake import Intake
from fusion.ingest.jobs import Job
from fusion.ingest.tables import Found
from fusion.reports import FusionError

_BYTES_TO_A_ROUND = 256_000_000  # the model is loaded again for each round
_TASKS_TO_A_ROUND = 4000
_BYTES_WAITING_FOR_THE_DRIVER = 256_000_000

Row: TypeAlias = dict[str, bytes]
"""A pickle under "item", which is the column that `from_items` makes."""


class Driver:
    """A `Runner` and a `BatchEncoder`. Ray gives a lost worker's tasks to another."""

    def __init__(self, site: Site, intake: Intake) -> None:
        self.site = site
        self.intake = intake
        resources = ray.cluster_resources()
        self.cores, self.gpus = int(resources.get("CPU", 0)), int(resources.get("GPU", 0))
        if not self.cores:
            raise FusionError("The Ray cluster has no workers. Nothing was added.")

    def read(self, jobs: Iterable[Job]) -> Found:
        """On any free core, with the answers in the order of the jobs."""

        def spread(rows: Dataset, count: int) -> Dataset:
            return rows.flat_map(partial(_answer, Reader(self.site)))

        for answer in _answers(jobs, spread, ordered=True):
            for found, self.intake.vouched in answer:
                yield found

    def encode(self, batches: Iterable[Batch]) -> Iterator[Encoded]:
        """With a model on each GPU or, in a cluster that has none, on each core."""

        def spread(rows: Dataset, count: int) -> Dataset:
            size = min(count, self.gpus or self.cores)
            return rows.flat_map(
                _Actor,
                fn_constructor_args=[partial(Vectoriser, self.site, self.intake.encoder)],
                compute=ActorPoolStrategy(min_size=1, max_size=size, initial_size=size),
                num_cpus=0 if self.gpus else 1,
                num_gpus=1 if self.gpus else 0,
            )

        try:
            yield from _answers(batches, spread, ordered=False)
        except FusionError as error:
            raise ModelUnavailable(str(error)) from error


class _Actor:
    def __init__(self, make: Callable[[], Vectoriser]) -> None:
        self.work = make()

    def __call__(self, row: Row) -> Iterator[Row]:
        return _answer(self.work, row)


def _answer(work: Callable[[Any], Iterator[object]], row: Row) -> Iterator[Row]:
    try:
        for answer in work(pickle.loads(row["item"])):
            yield {"item": pickle.dumps(answer)}
    except FusionError as error:
        raise FusionError(f"On the worker {socket.gethostname()}: {error}") from error


def _answers(
    items: Iterable[object], spread: Callable[[Dataset, int], Dataset], ordered: bool
) -> Iterator[Any]:
    """Workers pause while the driver is behind with their answers."""
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    waiting = map(pickle.dumps, items)
    try:
        while rows := _next_round(waiting):
            count = min(len(rows), _TASKS_TO_A_ROUND)
            with DataContext.current(_context(ordered)):
                dataset = spread(ray.data.from_items(rows, override_num_blocks=count), count)
            rows.clear()
            yield from (pickle.loads(row["item"]) for row in dataset.iter_rows())
    except (RayError, ExecutionTimeoutError) as error:
        if isinstance(cause := getattr(error, "cause", None) or error, FusionError):
            raise cause from None
        raise FusionError(f"The Ray cluster failed: {cause!s:.500}") from error


def _next_round(items: Iterator[bytes]) -> list[bytes]:
    taken, size = [], 0
    while size < _BYTES_TO_A_ROUND and (item := next(items, None)):
        taken.append(item)
        size += len(item)
    return taken


def _context(ordered: bool) -> DataContext:
    context = DataContext.get_current().copy()
    context.raise_original_map_exception = True
    context.enable_progress_bars = context.print_on_execution_start = False
    # One answer to a block. A task that is run again goes on after the blocks that it had given,
    # so their bounds must not depend on a pickle's size, which varies from process to process.
    context.target_max_block_size = 1
    options = context.execution_options
    options.preserve_order = ordered
    options.resource_limits = options.resource_limits.copy(
        object_store_memory=_BYTES_WAITING_FOR_THE_DRIVER
    )
    return context
