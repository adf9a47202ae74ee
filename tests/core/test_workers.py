import signal
import sys
import threading
from contextlib import closing

import pytest

from wellread.core.workers import Worker, WorkerError

CHILD = "from wellread.core.workers import Parent; Parent().serve(eval)"


@pytest.fixture
def worker():
    with closing(Worker((sys.executable, "-c", CHILD))) as worker:
        assert worker.call("print('noise') or 2") == 2
        yield worker


def test_an_error_is_passed_on_and_a_crash_is_named(worker):
    with pytest.raises(WorkerError, match="division by zero"):
        worker.call("1 / 0")
    assert worker.call("None") is None
    with pytest.raises(WorkerError, match="status 7"):
        worker.call("__import__('os')._exit(7)")


def test_ctrl_c_and_sigterm_leave_the_child_in_step(worker, request):
    # A job in a shell's background begins with Ctrl-C ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    threading.Timer(0.2, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        worker.call("__import__('time').sleep(1.5) or 'first'")
    worker.process.terminate()
    assert worker.call("'second'") == "second"
