"""The API as a guest in someone else's program."""

import gc
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest

import tingchao
from rigs.processes import wait_for
from streams import records
from tingchao.api.scratch import Scratch
from tingchao.errors import TingchaoError

pytestmark = pytest.mark.integration  # a Tracker runs in a child process

POST = {"created_at": "2026-05-11 07:15", "text": "地铁3号线进水了"}
TRACKING = f"import tingchao\ntracker = tingchao.Tracker(encoder='none')\ntracker.learn_many([{POST}])\n"


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def script(text):
    """As a user writes it, without `if __name__ == "__main__"`."""
    Path("script.py").write_text(text, encoding="utf-8")
    return [sys.executable, "script.py"]


def output_of(text):
    done = subprocess.run(script(text), capture_output=True, encoding="utf-8", timeout=900)
    assert done.returncode == 0, done.stderr
    return done


def test_import_loads_nothing_heavy_and_shows_the_names():
    text = "import sys, tingchao; print({'numpy', 'pandas', 'pydantic'} & set(sys.modules), 'Tracker' in dir(tingchao))"
    assert output_of(text).stdout == "set() True\n"
    assert all(getattr(tingchao, name).__name__ == name for name in tingchao.__all__)
    assert not hasattr(tingchao, "tracker")
    assert Path(tingchao.__file__).with_name("py.typed").exists()


def test_process_keeps_its_settings_and_leaves_no_posts(temporary):
    done = output_of(f"""
import csv, gc, logging, os, signal, sys, tempfile, pandas
def state():
    handlers = [signal.getsignal(number) for number in signal.Signals]
    logs = logging.root.level, list(logging.root.handlers), logging.getLogger("tingchao").level
    return handlers, logs, tempfile.gettempdir(), gc.get_threshold(), dict(os.environ), csv.field_size_limit()
before = state()
{TRACKING}
if not (child := os.fork()):
    tracker.close()
    os._exit(0)
os.waitpid(child, 0)
print(len(tracker.posts), len(os.listdir(tempfile.gettempdir())), state() == before, "chdb" in sys.modules)""")
    assert (done.stdout, done.stderr) == ("1 1 True False\n", "")
    assert not list(temporary.iterdir())


def test_killed_program_leaves_no_posts_and_no_worker(temporary):
    text = TRACKING + "print(tracker._worker()._process.pid, flush=True)\ninput()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(script(text), **pipes, start_new_session=True) as program:
        assert int(program.stdout.readline())
        (folder,) = temporary.iterdir()
        assert folder.stat().st_mode & 0o777 == 0o700
        os.killpg(program.pid, signal.SIGKILL)  # as Jupyter restarts a kernel
    wait_for(lambda: not list(temporary.iterdir()))  # the folder goes only after the worker has ended


def test_folder_that_a_power_cut_left_is_removed_and_no_other(temporary):
    living = Scratch()
    folders = [living.path, *(temporary / name for name in ("tingchao-tracker-left", "something-else"))]
    for folder in folders:
        folder.mkdir(mode=0o700, exist_ok=True)
        (folder / "posts").touch()
    Scratch().remove()
    assert [folder.exists() for folder in folders] == [True, False, True]
    living.remove()


def test_tracker_goes_on_after_an_interrupt_or_its_workers_death_and_is_freed_when_dropped(temporary, request):
    # A shell starts its background jobs with SIGINT ignored.
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, usual))
    tracker, stream = tingchao.Tracker(encoder="none"), records()[:150]
    first = tracker.learn_many(stream[:50])
    for end_call, failure in [
        (lambda worker: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT), KeyboardInterrupt),
        (lambda worker: worker.kill(), TingchaoError),
    ]:
        worker = tracker._worker()._process
        worker.send_signal(signal.SIGSTOP)  # so that the call cannot end by itself

        def interrupt(end_call=end_call, worker=worker, frames=sys._current_frames):
            wait_for(lambda: frames()[threading.main_thread().ident].f_code.co_name in ("_recv", "_send"))
            end_call(worker)

        threading.Thread(target=interrupt).start()
        with pytest.raises(failure):
            tracker.learn_many(stream)
        assert worker.poll() is not None
        assert len(tracker.posts) == 50
    assert list(tracker.learn_many(stream)[:50]) == list(first)
    assert len(tracker.posts) == 150
    del tracker
    gc.collect()
    assert not list(temporary.iterdir())


def test_examples_of_the_manual_run():
    manual = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
    done = output_of("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)))
    assert "云澜地铁3号线进水" in done.stdout
    assert done.stdout.splitlines()[-1].startswith("150 [")
    assert re.findall(r"\w+Warning", done.stderr) == ["RejectWarning"]
