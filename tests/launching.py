"""Starting real launches, and watching them."""

import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

ROUND = str(Path(__file__).parent.parent / "recipes" / "round.py")
CPUS = Path(ROUND).with_name("accelerate") / "cpus.yaml"
BT_HF = [sys.executable, "-m", "bt_hf"]
ACCELERATE = [sys.executable, "-m", "accelerate.commands.launch"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def command_for(ranks):
    if ranks == 1:
        return [*BT_HF, "run"]
    return [
        *ACCELERATE,
        f"--config_file={CPUS}",
        f"--num_processes={ranks}",
        f"--main_process_port={free_port()}",
        ROUND,
    ]


class Launch:
    def __init__(self, command, log, **options):
        self.log = log
        with log.open("wb") as stream:
            self.process = subprocess.Popen(
                list(map(str, command)), stdout=stream, stderr=stream, start_new_session=True, **options
            )

    def wait_until(self, condition, seconds=240):
        """True once the condition holds; false if the launch ends first."""
        deadline = time.monotonic() + seconds
        while self.process.poll() is None:
            if condition():
                return True
            assert time.monotonic() < deadline, self.output
            time.sleep(0.002)
        return False

    def finish(self, status=0):
        assert self.process.wait(240) == status, self.output
        return self.output

    @property
    def output(self):
        return self.log.read_text()

    def family(self):
        with suppress(psutil.NoSuchProcess):
            leader = psutil.Process(self.process.pid)
            return [leader, *leader.children(recursive=True)]
        return []


def survivors(processes, seconds=10):
    """Those still at work after a while. An orphan that nobody reaps has ended all the same."""

    def at_work(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return False

    deadline = time.monotonic() + seconds
    while any(map(at_work, processes)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return list(filter(at_work, processes))
