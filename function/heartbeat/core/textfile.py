"""Edits a person's text file so that what is not changed stays byte for byte."""

import codecs
import re
from dataclasses import dataclass

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


@dataclass(frozen=True)
class TextFile:
    text: str
    mark: bytes = b""
    encoding: str = "utf-8"
    cut_off: bytes = b""  # Half a character at the very end.

    @classmethod
    def of(cls, data: bytes) -> "TextFile":
        mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
        body, encoding = data[len(mark) :], _MARKS.get(mark, "utf-8")
        if encoding != "utf-8":
            whole = len(body) - len(body) % len(" ".encode(encoding))
            return cls(body[:whole].decode(encoding, "surrogatepass"), mark, encoding, body[whole:])
        text = body.decode(errors="surrogateescape")
        # One stray byte in a file that is otherwise UTF-8 does not make it Windows-1252.
        if mark or not re.search("[\udc80-\udcff]", text) or re.search("[\x80-\ud7ff]", text):
            return cls(text, mark)
        return cls(body.decode("cp1252", "surrogateescape"), mark, "cp1252")

    def saved(self, text: str) -> bytes:
        wide = self.encoding.startswith(("utf-16", "utf-32"))
        errors = "surrogatepass" if wide else "surrogateescape"
        return self.mark + text.encode(self.encoding, errors) + self.cut_off

    def with_lines(self, *lines: str) -> bytes:
        """The file with `lines` added at its end, in its own line endings."""
        ending = re.search(r"\r\n|\n|\r", self.text)
        newline = ending[0] if ending else "\n"
        gap = newline if self.text and not self.text.endswith(("\n", "\r")) else ""
        added = "".join(line + newline for line in lines)
        # Markdown reads &#26085; as the character that this encoding has no room for.
        added = added.encode(self.encoding, "xmlcharrefreplace").decode(self.encoding)
        return self.saved(self.text + gap + added)
