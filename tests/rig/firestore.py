"""Google's Firestore emulator, and a relay that can make it fail."""

import os
import shutil
import socket
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import pytest

from rig.programs import free_port, missing, serving


def _jar():
    roots = [Path("/usr/lib/google-cloud-sdk")]
    if gcloud := shutil.which("gcloud"):
        roots.append(Path(gcloud).resolve().parent.parent)
    jars = [jar for root in roots for jar in root.glob("platform/cloud-firestore-emulator/*.jar")]
    return os.environ.get("FIRESTORE_EMULATOR_JAR") or next(iter(jars), None)


@contextmanager
def running_emulator(log):
    if not shutil.which("java"):
        missing("Java", "apt-get install default-jre-headless")
    if not (jar := _jar()):
        missing("The Firestore emulator", "gcloud components install cloud-firestore-emulator")
    port = free_port()
    command = ["java", "-XX:TieredStopAtLevel=1", "-Xmx512m", "-Duser.language=en", "-cp", jar]
    command += ["com.google.cloud.datastore.emulator.firestore.CloudFirestore"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    with serving(command, port, log):
        yield port


@pytest.fixture(scope="session")
def firestore_port(tmp_path_factory):
    with running_emulator(tmp_path_factory.mktemp("firestore") / "log") as port:
        yield port


@pytest.fixture
def firestore(firestore_port, monkeypatch):
    """The `store` address of an empty database."""
    monkeypatch.setenv("FIRESTORE_EMULATOR_HOST", f"127.0.0.1:{firestore_port}")
    return f"firestore://test-{uuid4().hex[:12]}"


@pytest.fixture(params=["sqlite", "firestore"])
def store(request):
    """The `store` address of each kind of store in turn."""
    return "sqlite:state.db" if request.param == "sqlite" else request.getfixturevalue("firestore")


class Relay:
    """Passes bytes to a port until `frozen`, after which it stays connected and says nothing."""

    def __init__(self, port):
        self.frozen = False
        self._target = ("127.0.0.1", port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = [self._listener]
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                ends = self._listener.accept()[0], socket.create_connection(self._target)
                self._sockets += ends
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=self._pump, args=pair, daemon=True).start()

    def _pump(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if not self.frozen:
                    sink.sendall(data)
