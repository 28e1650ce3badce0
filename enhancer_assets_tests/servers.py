"""Servers that tests start on loopback."""

import hashlib
import os
import signal
import socket
import subprocess
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.2)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, **options):
    """A process that is killed at the end, with all its children."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([str(part) for part in command], start_new_session=True, **quiet | options)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    child.kill()
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Files(ThreadingHTTPServer):
    """Serves `files` by path. `faults` lists what goes wrong with the next requests: "stall" or "truncate"."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files, self.faults, self.requests, self.validator = {}, [], Counter(), "ETag"
        self.url = f"http://127.0.0.1:{self.server_port}"

    def handle_error(self, *_):
        """A client that wanted only the headers hangs up early."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests[self.path] += 1
        if (content := self.server.files.get(self.path)) is None:
            return self.send_error(404)
        fault = self.server.faults.pop(0) if self.server.faults else None
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        if self.server.validator:
            self.send_header(self.server.validator, hashlib.sha256(content).hexdigest())
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if fault else content)
        return time.sleep(1) if fault == "stall" else None

    def log_message(self, *_):
        """Quiet."""


@contextmanager
def file_server():
    with Files() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
