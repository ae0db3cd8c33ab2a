"""Build a report's sections, while a second thread finds the landmarks that the later ones need.

A thread for each section is no faster: they mostly wait for the interpreter's lock.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import copy_context
from importlib import import_module

from threadpoolctl import threadpool_limits

from facespace.progress import track
from facespace.report.document import Section, Unsupported
from facespace.report.study import Study

USING_LANDMARKS = ("compression", "shape", "appearance", "synthesis", "groups", "explorer")
# Up to this many pixel values the products are small, and BLAS threads only wait for each other:
# on a busy machine they make a report several times slower.
MOST_VALUES_ON_ONE_THREAD = 2**23


def build_sections(study: Study) -> dict[str, Section | str]:
    """Each chosen section, or else what it would need."""
    chosen = study.options.only
    later = [id_ for id_ in USING_LANDMARKS if id_ in chosen]
    order = [*(id_ for id_ in chosen if id_ not in later), *later]
    with ThreadPoolExecutor(1) as helper, ExitStack() as limits:
        if later:
            # OpenCV rewrites sys.path and sys.modules as it loads, which is not safe in a thread.
            import_module("cv2")
            # The faces keep what is found. Any error comes again when a section asks.
            helper.submit(copy_context().run, lambda: Study(study.faces, study.options).landmarked)
        if math.prod(study.faces.rows.shape) <= MOST_VALUES_ON_ONE_THREAD:
            # SciPy has a BLAS of its own, which must be loaded before it can be limited.
            import_module("scipy.linalg")
            limits.enter_context(threadpool_limits(1, "blas"))
        built = {id_: _attempt(id_, study) for id_ in track(order, "Writing sections", len(order))}
    return {id_: built[id_] for id_ in chosen}


def _attempt(id_: str, study: Study) -> Section | str:
    try:
        return import_module(f"facespace.report.sections.{id_}").build(study)
    except Unsupported as needs:
        return str(needs)
