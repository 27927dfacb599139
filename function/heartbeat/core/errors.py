"""The errors that Heartbeat explains to its user. None of them holds a secret."""

import traceback
from pathlib import Path


class HeartbeatError(Exception):
    """Its message is written for the user, and is shown without a traceback."""


class ConfigError(HeartbeatError):
    """A wrong file or call. The message names the file, the key and the fix."""


class StoreError(HeartbeatError):
    """The store did not answer, or holds something that must not be overwritten."""


class StoreBusyError(StoreError):
    """Other writers kept the store locked until the deadline."""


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

    @staticmethod
    def unexpected(error: Exception, doing: str) -> "CheckError":
        """Names the place but not the message, which could hold mail or a secret."""
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno}"
        return CheckError(
            f"{type(error).__name__} at {place} while {doing}",
            "This is a fault in Heartbeat; please report it.",
        )


class NotSentError(CheckError):
    """The request never reached its server, so making it again repeats nothing."""


class ModelError(CheckError):
    """The model gave no verdict."""

    retry_after: float | None = None  # Seconds, where the service allows a retry.
    may_be_billed: bool = False


class UnusableReplyError(ModelError):
    """The model answered, but with nothing, a refusal, or something other than a verdict."""


class OverBudgetError(Exception):
    """The call could take this month's spend past the cap, so it was not made."""


class DeliveryError(HeartbeatError):
    """`status` is the destination's HTTP answer, if it gave one."""

    def __init__(
        self,
        reason: str,
        status: int | None = None,
        retry_after: float = 0,
        *,
        may_have_arrived: bool = False,
    ) -> None:
        super().__init__(reason)
        self.status = status
        self.retry_after = retry_after
        self.may_have_arrived = may_have_arrived
