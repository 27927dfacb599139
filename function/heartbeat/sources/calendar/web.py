"""HTTP for feeds and CalDAV: redirects, who gets the password, and what a status means."""

from dataclasses import dataclass
from urllib.parse import urljoin, urlsplit

from heartbeat import net
from heartbeat.core.deadline import Deadline
from heartbeat.core.errors import CheckError
from heartbeat.core.settings import web_url
from heartbeat.core.text import one_line
from heartbeat.sources.calendar.settings import CalendarSourceSettings, Remote
from heartbeat.sources.calendar.split import SIZE_LIMIT, Document

REDIRECT_LIMIT = 5

_REDIRECTS = (301, 302, 303, 307, 308)
_COPY_AGAIN = "Copy the calendar's address into `source` again: a secret one can be reset."
_REFUSALS = {
    401: (
        "did not accept the login",
        "Check the user name in `source`, and `password`. Many services need an app password.",
    ),
    403: ("refused access", "Check that the calendar is still shared with you or published."),
    404: ("was not found", _COPY_AGAIN),
    405: (
        "does not take this kind of request",
        "Begin a feed's address with https://, and a CalDAV server's with caldavs://.",
    ),
    410: ("is gone", _COPY_AGAIN),
    429: ("is being asked too often", "If this goes on, raise the check's `every`."),
}


@dataclass(frozen=True)
class Client:
    source: Remote
    label: str
    settings: CalendarSourceSettings
    deadline: Deadline

    def error(self, problem: str, fix: str, detail: str = "") -> CheckError:
        return CheckError(f"Calendar {self.label} {problem}", fix, detail)

    def send(
        self, method: str, url: str, headers: dict[str, str], body: bytes | None = None
    ) -> tuple[str, bytes]:
        """The address that answered in the end, and what it sent."""
        for _ in range(REDIRECT_LIMIT + 1):
            reply = self._request(method, url, headers, body)
            if reply.ok:
                return url, reply.body
            if reply.status not in _REDIRECTS or "location" not in reply.headers:
                raise self._refusal(url, reply.status)
            url = self.follow(url, reply.headers["location"])
        raise self.error(f"redirects more than {REDIRECT_LIMIT} times", _COPY_AGAIN)

    def follow(self, url: str, link: str) -> str:
        """Where a link in the reply from `url` leads, if it is safe to go there."""
        try:
            target = web_url(urljoin(url, link.strip().replace(" ", "%20")))
        except ValueError:
            raise self.error("points to something that is no web address", _COPY_AGAIN) from None
        if urlsplit(url).scheme == "https" and urlsplit(target).scheme != "https":
            raise self.error(
                "points to an unencrypted address", "Put its final https address in `source`."
            )
        return target

    def _request(
        self, method: str, url: str, headers: dict[str, str], body: bytes | None
    ) -> net.Reply:
        ca_file, user = self.settings.ca_file, self.source.user.get_secret_value()
        if ca_file and not ca_file.is_file():
            raise self.error(
                "has a `ca_file` that does not exist", "Its path counts from the config's folder."
            )
        logs_in = (user or self.source.password) and self._is_own_server(url)
        try:
            return net.request(
                method,
                url,
                self.deadline,
                headers=headers,
                body=body,
                auth=(user, self.settings.password_for(self.source)) if logs_in else None,
                ca_file=ca_file,
                limit=SIZE_LIMIT,
            )
        except net.NetworkError as error:
            fix = "Check `source`, and that the server is up."
            if "certificate" in str(error):
                fix = "If the server has its own certificate authority, name it in `ca_file`."
            raise self.error(str(error), fix) from None

    def _is_own_server(self, url: str) -> bool:
        return _server(url) == _server(self.source.url.get_secret_value())

    def _refusal(self, url: str, status: int) -> CheckError:
        if status in (401, 403) and self.source.user and not self._is_own_server(url):
            return self.error(
                "points to another server, which is not given the password",
                "If you trust that server, put it in `source`.",
                one_line(urlsplit(url).netloc.rpartition("@")[2], 100),
            )
        otherwise = ("refused the request", _COPY_AGAIN)
        if status >= 500:
            otherwise = ("has trouble on its server", "It will be tried again.")
        problem, fix = _REFUSALS.get(status, otherwise)
        return self.error(f"{problem} (HTTP {status})", fix)


def _server(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def read_feed(client: Client) -> list[Document]:
    url = client.source.url.get_secret_value()
    _, data = client.send("GET", url, {"Accept": "text/calendar, */*;q=0.5"})
    return [Document(client.label, data)]
