from contextlib import ExitStack

import pytest
from serving import marked_folder, serving


@pytest.fixture
def photos(tmp_path):
    return marked_folder(tmp_path / "photos")


@pytest.fixture
def start(tmp_path):
    """Start a studio. Starting another stops the one before, as a restart does."""
    with ExitStack() as running:

        def start(data, **options):
            running.close()
            return running.enter_context(serving(data, tmp_path / "out", **options))

        start.stop = running.close
        yield start
