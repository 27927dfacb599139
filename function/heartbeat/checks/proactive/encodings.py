"""A file's encoding, for reading from its middle or adding to its end."""

from heartbeat.core.text import decode_file

_BYTE_ORDER_MARK = "\ufeff"


def wide_encoding(head: bytes) -> str | None:
    """UTF-16 or -32 with its byte order, if a file that begins with `head` is in one."""
    for encoding in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        # Without a mark, two ASCII characters give it away by their zero bytes.
        start = head[: len("ab".encode(encoding))].decode(encoding, errors="replace")
        if start.startswith(_BYTE_ORDER_MARK) or (start.isascii() and start and "\0" not in start):
            return encoding
    return None


def encoding_of(data: bytes) -> str:
    if wide := wide_encoding(data):
        return wide
    is_utf8 = decode_file(data) == data.decode("utf-8-sig", errors="replace")
    return "utf-8" if is_utf8 else "cp1252"


def decode(data: bytes) -> str:
    return data.decode(encoding_of(data), errors="replace").removeprefix(_BYTE_ORDER_MARK)
