"""A server of one's own and a thin HTTP client, so that what is timed is the server."""

import http.client
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

BOUNDARY = "b5c1e0d7a94f4e2b"


def seconds(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


class Refused(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status} {message}")
        self.status = status


class Caller:
    """One connection, kept open. Any answer but a 2xx is an error."""

    def __init__(self, url: str, key: str | None = None) -> None:
        self.url = url
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)

    def close(self) -> None:
        self._connection.close()

    def send(
        self, method: str, path: str, body: bytes | None = None, kind: str = "application/json"
    ) -> bytes:
        headers = self.headers | ({"Content-Type": kind} if body else {})
        self._connection.request(method, f"/api{path}", body, headers)
        response = self._connection.getresponse()
        content = response.read()
        if response.status >= 300:
            raise Refused(response.status, f"{method} {path}: {content[:300]!r}")
        return content

    def __call__(self, method: str, path: str, body: object = None) -> Any:
        content = self.send(method, path, None if body is None else json.dumps(body).encode())
        return json.loads(content or b"null")

    def upload(self, path: str, content: bytes) -> Any:
        return json.loads(self.send_file(path, content))

    def send_file(self, path: str, content: bytes) -> bytes:
        head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="a.csv"'
        body = f"{head}\r\n\r\n".encode() + content + f"\r\n--{BOUNDARY}--\r\n".encode()
        return self.send("POST", path, body, f"multipart/form-data; boundary={BOUNDARY}")

    def create(self, spec: object) -> str:
        """The path of a new network."""
        return f"/networks/{self('POST', '/networks', spec)['id']}"

    def wait_until_compiled(self) -> None:
        while not self("GET", "/health")["compiled"]:
            time.sleep(0.05)


@contextmanager
def server_on(folder: Path | str, *options: str) -> Iterator[tuple[str, subprocess.Popen[str]]]:
    """The command on any free port, with its URL. It ends by kill -9."""
    command = [sys.executable, "-m", "backprop_playground.app.cli", "--no-browser", "--port", "0"]
    command += ["--data-dir", str(folder), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().split()[-1].rstrip("/"), process
        finally:
            process.kill()


def frame_header(frame: bytes | str) -> Any:
    """The JSON at the front of a live frame."""
    assert isinstance(frame, bytes)
    return json.loads(frame[4 : 4 + int.from_bytes(frame[:4], "little")])


def resident_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/statm")
    if status.exists():
        return int(status.read_text().split()[1]) * 4096 / 1e6
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) * 1024 / 1e6
