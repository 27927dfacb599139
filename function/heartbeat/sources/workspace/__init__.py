"""The workspace's files, in a folder or a bucket."""

from pathlib import Path

from heartbeat.core.files import Workspace
from heartbeat.sources.workspace.bucket import Bucket
from heartbeat.sources.workspace.folder import Folder
from heartbeat.sources.workspace.settings import BucketAddress


def open_workspace(address: Path | BucketAddress) -> Workspace:
    """Touches nothing until it is used, because even an idle tick opens it."""
    return Folder(address) if isinstance(address, Path) else Bucket(address)
