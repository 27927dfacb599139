"""Radicale, a real CalDAV server."""

import sys
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec

import httpx

from rig.programs import free_port, missing, serving

PASSWORD = "s3cret/p@ss"


@dataclass
class Radicale:
    port: int

    def send(self, user, method, path, body=None):
        url = f"http://127.0.0.1:{self.port}/{user}/{path}"
        reply = httpx.request(method, url, content=body, auth=(user, PASSWORD))
        reply.raise_for_status()

    def add_calendar(self, user, name, documents):
        """A calendar at /USER/NAME/, with one resource for each document."""
        self.send(user, "MKCALENDAR", f"{name}/")
        for number, document in enumerate(documents):
            self.send(user, "PUT", f"{name}/{number}.ics", document)


@contextmanager
def radicale(folder, users):
    if not find_spec("radicale"):
        missing("radicale", "run `make install`")
    port = free_port()
    (folder / "users").write_text("".join(f"{user}:{PASSWORD}\n" for user in users))
    (folder / "config").write_text(
        f"[server]\nhosts = 127.0.0.1:{port}\n"
        f"[auth]\ntype = htpasswd\nhtpasswd_filename = {folder / 'users'}\n"
        "htpasswd_encryption = plain\ndelay = 0\n"
        f"[storage]\nfilesystem_folder = {folder / 'collections'}\n"
    )
    command = [sys.executable, "-m", "radicale", "--config", str(folder / "config")]
    with serving(command, port, folder / "log"):
        yield Radicale(port)
