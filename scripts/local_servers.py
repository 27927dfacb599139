"""Starts the rehearsal's programs on loopback, and ends them."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

HOST = "127.0.0.1"
START_SECONDS = 90


class RehearsalError(Exception):
    pass


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


def firestore_command(port: int) -> list[str]:
    if not shutil.which("java"):
        raise RehearsalError(
            "The Firestore emulator needs Java, which is not installed. Get it with "
            "`apt-get install default-jre-headless` or `brew install openjdk`."
        )
    # Not through gcloud, whose wrapper leaves Java running when it is stopped.
    main_class = "com.google.cloud.datastore.emulator.firestore.CloudFirestore"
    java = ["java", "-XX:TieredStopAtLevel=1", "-Xmx512m", "-Duser.language=en"]
    return [*java, "-cp", str(_emulator_jar()), main_class, "--host", HOST, "--port", str(port)]


def _emulator_jar() -> Path:
    roots = [Path("/usr/lib/google-cloud-sdk")]
    if gcloud := shutil.which("gcloud"):
        roots.append(Path(gcloud).resolve().parent.parent)
    jars = [jar for root in roots for jar in root.glob("platform/cloud-firestore-emulator/*.jar")]
    if named := os.environ.get("FIRESTORE_EMULATOR_JAR"):
        jars = [Path(named)]
    if not jars or not jars[0].is_file():
        raise RehearsalError(
            "The Firestore emulator was not found. Get it with `gcloud components install "
            "cloud-firestore-emulator`, or set FIRESTORE_EMULATOR_JAR to its jar."
        )
    return jars[0]


def function_command(port: int) -> list[str]:
    source = Path(__file__).with_name("rehearsed_main.py")
    framework = [sys.executable, "-m", "functions_framework", "--target", "tick"]
    return [*framework, "--source", str(source), "--host", HOST, "--port", str(port)]


@contextmanager
def serving(name: str, command: Sequence[str], port: int, log: Path | None) -> Iterator[None]:
    """Runs `command` for the length of the block. Without `log` it prints to the terminal."""
    with log.open("wb") if log else nullcontext() as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)
    try:
        ends = time.monotonic() + START_SECONDS
        while not _is_listening(port):
            if process.poll() is not None or time.monotonic() > ends:
                said = log.read_text(errors="replace") if log else ""
                raise RehearsalError(f"{name} did not start.\n{said}".strip())
            time.sleep(0.1)
        yield
    finally:
        # The whole group, because the function's server forks. Neither has anything to save.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
