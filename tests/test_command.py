"""External programs as objectives, and the processes that they leave behind."""

import math
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from linkmix.errors import InputError
from linkmix.integrations.command import EARLY_CALLS, Command

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses sh, setsid and /proc")

# A child, a grandchild and a daemon in a session of its own, which all write down their ids.
FAMILY = """
sleep 600 & echo $! >> pids
(setsid sh -c 'echo $$ >> pids; exec sleep 600' &)
echo $$ >> pids
until [ $(wc -l < pids) -ge 3 ]; do sleep 0.01; done
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shell(script, **keywords):
    return Command(["sh", "-c", script], **keywords)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def family():
    return Path("pids").read_text().split() if Path("pids").exists() else []


def family_is_gone():
    return len(family()) == 3 and not any(Path("/proc", pid).exists() for pid in family())


def test_the_solution_arrives_as_json():
    with shell("cat > x; echo 1") as command:
        assert command(np.array([0, 2])) == 1
        assert Path("x").read_text() == "[0, 2]\n"
        command({"kind": "$(a)", "bias": np.True_})
        assert Path("x").read_text() == '{"kind": "$(a)", "bias": true}\n'
        with pytest.raises(InputError, match="fit in JSON"):
            command({"kind": object()})


def test_no_shell_reads_the_command():
    with Command("""sh -c 'echo "$0" "$@" > x; echo 1' $HOME '; a' * | b""") as command:
        command([0])
    assert Path("x").read_text() == "$HOME ; a * | b\n"


@pytest.mark.parametrize(
    ("script", "value"),
    [
        (r"printf 'step 1\r\n -2.5E1 \r\n\r\n'", -25),
        (r"printf '\357\273\2773'", 3),
        (r"printf '\377\n-inf'", -math.inf),
        ("yes | head -c 3000000; yes | head -c 3000000 >&2; echo 7", 7),
    ],
)
def test_the_last_line_is_the_value(script, value):
    with shell(script) as command:
        assert command(np.zeros(100_000, int)) == value  # more than a pipe holds, and never read


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo 1; echo broken >&2; exit 3", "status 3; error output: 'broken'"),
        ("echo 1; kill -9 $$", "signal 9"),
        ("echo loss: 1", "a number: 'loss: 1'"),
        ("true", "a number: ''"),
        ("echo nan", "a number: 'nan'"),
    ],
)
def test_failures_give_nan_until_all_early_calls_have_failed(script, cause):
    with shell(script) as command:
        assert np.isnan([command([0]) for _ in range(EARLY_CALLS - 1)]).all()
        with pytest.raises(InputError, match=cause):
            command.check()
        with pytest.raises(InputError, match=cause):
            command([0])


def test_quick_failures_do_not_outvote_a_slow_success():
    script = "read x; [ $x = 1 ] || exit 1; touch started; until [ -e go ]; do sleep 0.01; done"
    with ThreadPoolExecutor() as pool, shell(script + "; echo 5") as command:
        slow = pool.submit(command, 1)
        wait_until(Path("started").exists)
        assert np.isnan([command(0) for _ in range(2 * EARLY_CALLS)]).all()
        Path("go").touch()
        assert slow.result() == 5
        command.check()


@pytest.mark.parametrize(
    ("command", "timeout", "cause"),
    [
        ("./missing", None, "cannot start './missing': No such file"),
        (" ", None, "must name a program"),
        ("a 'b", None, "No closing quotation"),
        ("true", 0, "positive"),
        ("true", math.nan, "positive"),
    ],
)
def test_mistakes(command, timeout, cause):
    with pytest.raises(InputError, match=cause):
        Command(command, timeout)([0])


def test_threads_and_copies():
    with Command("cat", timeout=math.inf) as command, ThreadPoolExecutor(4) as pool:
        assert list(pool.map(command, range(40))) == list(range(40))
        with pickle.loads(pickle.dumps(command)) as copy:
            assert (copy(3), copy.__name__) == (3, "cat")


def test_a_finished_call_leaves_nothing_behind():
    with shell(FAMILY + "echo 2") as command:
        assert command([0]) == 2
        assert family_is_gone()


def test_a_call_that_hangs_is_killed_and_the_next_one_works():
    with shell(f"[ -e pids ] && exec echo 4\n{FAMILY}wait", timeout=2) as command:
        assert math.isnan(command([0]))
        assert "time limit of 2 s" in command.last_failure
        assert family_is_gone()
        assert command([0]) == 4


def test_close_stops_running_calls():
    with ThreadPoolExecutor() as pool:
        with shell(FAMILY + "wait") as command:
            call = pool.submit(command, [0])
            wait_until(lambda: len(family()) == 3)
        assert family_is_gone()
        assert isinstance(call.exception(), InterruptedError)
    with pytest.raises(InputError, match="closed"):
        command([0])


CALLER = """
import signal, sys
from linkmix.integrations.command import Command
signal.signal(signal.SIGINT, signal.default_int_handler)  # ignored if the tests run in background
Command(["sh", "-c", sys.argv[1]])([0])
"""


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_no_process_outlives_the_caller(name):
    path = {"PYTHONPATH": os.pathsep.join(sys.path)}
    arguments = [sys.executable, "-c", CALLER, FAMILY + "wait"]
    with subprocess.Popen(arguments, env=os.environ | path, start_new_session=True) as caller:
        wait_until(lambda: len(family()) == 3)
        os.killpg(caller.pid, getattr(signal, name))
    wait_until(family_is_gone)
