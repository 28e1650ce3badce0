"""Servers that tests start on loopback."""

import hashlib
import os
import signal
import socket
import socketserver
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


@contextmanager
def redis_server(folder):
    """Yields its address."""
    port = free_port()
    with running(["redis-server", "--port", port, "--bind", "127.0.0.1", "--save", ""], cwd=folder):
        wait_until(lambda: is_listening(port))
        yield f"redis://127.0.0.1:{port}/0"


class Files(ThreadingHTTPServer):
    """Serves `files` by path. `faults` lists what goes wrong with the next requests: "stall", "truncate", or a
    status. `headers` go with every answer."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files, self.faults, self.requests, self.validator = {}, [], Counter(), "ETag"
        self.headers = {}
        self.url = f"http://127.0.0.1:{self.server_port}"

    def handle_error(self, *_):
        """A client that wanted only the headers hangs up early."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests[self.path] += 1
        if (content := self.server.files.get(self.path)) is None:
            return self.send_error(404)
        fault = self.server.faults.pop(0) if self.server.faults else None
        self.send_response(fault if isinstance(fault, int) else 200)
        for header in self.server.headers.items():
            self.send_header(*header)
        self.send_header("Content-Length", str(len(content)))
        if self.server.validator:
            self.send_header(self.server.validator, hashlib.sha256(content).hexdigest())
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if fault else content)
        return time.sleep(1) if fault == "stall" else None

    def log_message(self, *_):
        """Quiet."""


class FtpFiles(socketserver.ThreadingTCPServer):
    """Serves `files` by path, to the one `login`. The `faults` are "busy" and "truncate"."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _FtpHandler)
        self.files, self.faults, self.login = {}, [], ("anonymous", "anonymous@")
        self.url = f"ftp://127.0.0.1:{self.server_address[1]}"


class _FtpHandler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def say(self, reply):
        self.wfile.write(f"{reply}\r\n".encode())

    def handle(self):
        fault = self.server.faults.pop(0) if self.server.faults else None
        self.say("421 Too many users" if fault == "busy" else "220 Ready")
        with socket.create_server(("127.0.0.1", 0)) as data:
            for line in self.rfile:
                command, _, argument = line.decode().strip().partition(" ")
                content = self.server.files.get(argument)
                if command == "USER":
                    user = argument
                    self.say("331 Password, please")
                elif command == "PASS":
                    self.say("230 Welcome" if (user, argument) == self.server.login else f"530 No {user}:{argument}")
                elif command == "PASV":
                    self.say("227 Passive (127,0,0,1,{},{})".format(*divmod(data.getsockname()[1], 256)))
                elif command == "TYPE":
                    self.say("200 Binary")
                elif content is None:
                    self.say("550 No such file")
                elif command == "SIZE":
                    self.say(f"213 {len(content)}")
                else:
                    self.say("150 Sending")
                    with data.accept()[0] as connection:
                        connection.sendall(content[: len(content) // 2] if fault else content)
                    self.say("226 Done")


@contextmanager
def file_server(kind=Files):
    with kind() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
