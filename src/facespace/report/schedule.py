"""Build a report's sections, side by side where that is faster."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from functools import partial
from importlib import import_module

from threadpoolctl import threadpool_limits

from facespace.progress import track
from facespace.report.document import Section, Unsupported
from facespace.report.study import Study

TASK = "Writing sections"
# Past this many pixel values, one section keeps the cores busy, and several multiply the memory.
MOST_VALUES_SIDE_BY_SIDE = 2**23
# Two threads that import parts of SciPy at once can each see the other's half-made modules.
# Its BLAS must also be loaded before it can be limited.
SCIPY_PARTS = ("scipy.linalg", "scipy.spatial", "scipy.interpolate")


def build_sections(study: Study) -> dict[str, Section | str]:
    """Each chosen section, or else what it would need."""
    jobs = {
        id_: partial(_attempt, import_module(f"facespace.report.sections.{id_}").build, study)
        for id_ in study.options.only
    }
    if math.prod(study.faces.rows.shape) > MOST_VALUES_SIDE_BY_SIDE:
        return {id_: jobs[id_]() for id_ in track(jobs, TASK, len(jobs))}
    for name in SCIPY_PARTS:
        import_module(name)
    # A thread for each, since most of them wait for the landmarks or for a shared model.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(len(jobs)) as pool:
        futures = {id_: pool.submit(copy_context().run, job) for id_, job in jobs.items()}
        for future in track(as_completed(futures.values()), TASK, len(jobs)):
            future.result()
    return {id_: future.result() for id_, future in futures.items()}


def _attempt(build: Callable[[Study], Section], study: Study) -> Section | str:
    try:
        return build(study)
    except Unsupported as needs:
        return str(needs)
