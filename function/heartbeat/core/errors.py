"""The errors that Heartbeat explains to its user. None of them holds a secret."""


class HeartbeatError(Exception):
    """Its message is written for the user, and is shown without a traceback."""


class ConfigError(HeartbeatError):
    """A wrong file or call. The message names the file, the key and the fix."""


class StoreError(HeartbeatError):
    """The store did not answer, or holds something that must not be overwritten."""


class CheckError(HeartbeatError):
    """Why a check could not do all of its job.

    `reason` and `fix` are our own words. `detail` is what a server said, already passed through
    `quote`; it may echo mail, so it reaches the user but never the log.
    """

    def __init__(self, reason: str, fix: str, detail: str = "") -> None:
        super().__init__(f"{reason}{f' ({detail})' if detail else ''}. {fix}")
        self.reason = reason
        self.fix = fix
        self.detail = detail
