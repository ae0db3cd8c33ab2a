import os
import subprocess
import sys

import pytest

FORKING = """
import os
from facespace.parallel import lasting_pool

assert lasting_pool(1) is lasting_pool(1)
assert lasting_pool(1).submit(abs, -1).result() == 1
if os.fork() == 0:
    print(lasting_pool(1).submit(abs, -2).result(timeout=20), flush=True)
    os._exit(0)
os.wait()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_gets_working_threads():
    done = subprocess.run([sys.executable, "-c", FORKING], capture_output=True, text=True)
    assert done.stdout == "2\n", done.stderr
