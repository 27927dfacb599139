"""A first heartbeat.toml."""

from importlib import resources
from pathlib import Path

import tzlocal

from heartbeat.core.errors import ConfigError


def machine_zone() -> str:
    try:
        return tzlocal.get_localzone_name() or "UTC"
    except (LookupError, ValueError, OSError):
        return "UTC"


def write_config(path: Path) -> None:
    template = (resources.files("heartbeat.manage") / "starter.toml").read_text(encoding="utf-8")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(template.replace("{timezone}", machine_zone()))
    except FileExistsError:
        raise ConfigError(
            f"{path}: it exists, and was left as it is. Edit it, or move it."
        ) from None
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}. Name another with --config.") from None
