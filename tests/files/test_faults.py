"""A failure or a signal at each step of the writer in turn."""

import errno
import itertools
import os
import shutil
import signal
import sys

import pytest

from refactor import UserError
from refactor.files.writes import FileWrite, undo, write_files
from tests.support import needs_posix, slow_after

PATHS = ("one/a.h", "one/linked.h", "one/link.h", "two/a.h")
OLD, NEW = dict.fromkeys(PATHS, b"a longer old text"), dict.fromkeys(PATHS, b"new text")
DONE, SAID_UNCHANGED, FAILED, INTERRUPTED, NOT_REACHED = range(5)


def fail():
    raise OSError(errno.EIO, "Injected")


# What happens at a step, and whether it happens again at every later one.
FAULTS = {
    "one_failure": (fail, False),
    "lasting_failure": (fail, True),
    "repeated_ctrl_c": (lambda: signal.raise_signal(signal.SIGINT), True),
    "sigterm": (lambda: signal.raise_signal(signal.SIGTERM), False),
    "kill_9": (lambda: os.kill(os.getpid(), signal.SIGKILL), False),
}
# Every call that the writer makes to the system, writes to an open file included.
SYSTEM_CALLS = {
    *("open", "write", "truncate", "fsync", "replace", "unlink", "mkdir", "stat", "read"),
    *("chown", "chmod", "utime", "flush", "readall", "lstat"),
}


def write_both(project):
    write_files([FileWrite(project / p[:3], p[4:], OLD[p], NEW[p]) for p in PATHS])


def undo_both(project):
    for name in ("one", "two"):
        undo(project / name)


def run_with_fault(work, project, step, fault):
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    steps, outcome = itertools.count(), 70
    action, lasts = FAULTS[fault]

    def watch(_, event, function):
        if event == "c_call" and function.__name__ in SYSTEM_CALLS:
            number = next(steps)
            if number == step or (lasts and number > step):
                action()

    def keep_watching(*_):
        sys.setprofile(watch)  # Python drops a profiler that raises
        return keep_watching

    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.settrace(keep_watching)
        work(project)
        outcome = NOT_REACHED if next(steps) <= step else DONE
    except (UserError, OSError) as error:
        outcome = (
            SAID_UNCHANGED if "No file was changed" in getattr(error, "advice", "") else FAILED
        )
    except KeyboardInterrupt:
        outcome = INTERRUPTED
    finally:
        os._exit(outcome)


def start_afresh(project):
    shutil.rmtree(project.root)
    project.write({path: text for path, text in OLD.items() if path != "one/link.h"})
    os.link(project / "one/linked.h", project / "one/link.h")


@pytest.mark.parametrize("fault", slow_after(1, FAULTS))
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("work", [write_both, pytest.param(undo_both, marks=pytest.mark.slow)])
@needs_posix
def test_the_tree_is_old_or_new_or_can_be_undone(project, work, fault):
    for step in itertools.count():
        start_afresh(project)
        if work is undo_both:
            write_both(project)
        if (outcome := run_with_fault(work, project, step, fault)) == NOT_REACHED:
            break
        assert outcome < NOT_REACHED, step
        sources = {path: (project / path).read_bytes() for path in PATHS}
        if outcome == DONE:
            assert sources == (NEW if work is write_both else OLD), step
        elif work is write_both and outcome in (SAID_UNCHANGED, INTERRUPTED):
            assert sources == OLD, step
        undo_both(project)
        assert project.files() == OLD, step
    assert step > 40
