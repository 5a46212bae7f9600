"""Starts, watches and kills child processes."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=180, every=0.1, explain=lambda: ""):
    """The deadline only ends a test that hangs; no test measures time by it."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting for {condition}\n{explain()}"
        time.sleep(every)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Process:
    def __init__(self, *command, **environment):
        self.command, self.environment = list(map(str, command)), environment
        self._log = tempfile.NamedTemporaryFile(suffix=".log", dir="/tmp")  # noqa: SIM115
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
        self._log.close()

    def start(self):
        environment = os.environ | self.environment
        self.process = subprocess.Popen(self.command, stdout=self._log, stderr=self._log, env=environment)
        return self

    @property
    def log(self):
        return Path(self._log.name).read_text(encoding="utf-8", errors="replace")

    def wait_for(self, condition, **options):
        def checked():
            assert self.process.poll() is None, self.log
            return condition()

        return wait_for(checked, explain=lambda: self.log, **options)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def terminate(self):
        self.process.terminate()
        return self.process.wait(60)

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)


class Tingchao(Process):
    def __init__(self, *arguments, **environment):
        super().__init__(sys.executable, "-P", "-m", "tingchao", *arguments, **environment)


class Server(Tingchao):
    """`tingchao serve`."""

    def __init__(self, *arguments, **environment):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=300, trust_env=False)
        if token := environment.get("TINGCHAO_TOKEN"):
            self.http.headers["Authorization"] = f"Bearer {token}"
        super().__init__("serve", "--port", self.port, *arguments, **environment)

    def get(self, path, **query):
        """The JSON, or None while there is no answer."""
        try:
            response = self.http.get(path, params=query, timeout=20)
        except httpx.TransportError:
            return None
        return response.json() if response.is_success else None

    def post(self, lines):
        return self.http.post("/api/posts", content="\n".join(lines), headers={"Content-Type": "application/x-ndjson"})

    @property
    def status(self):
        return self.get("/api/status") or {"state": "", "posts": 0}

    def metric(self, name):
        lines = self.http.get("/metrics").text.splitlines()
        return next(float(line.split()[1]) for line in lines if line.startswith(f"tingchao_{name} "))

    def become(self, state="ready"):
        self.wait_for(lambda: self.status["state"] == state)
        return self

    def reach(self, posts):
        self.wait_for(lambda: self.status["posts"] >= posts, every=0.2, seconds=600)
