"""The words that a reader of an HTML message would see."""

import re
from html.parser import HTMLParser

# Not <head> itself, which is often left open; these hold all of its text.
_NOT_TEXT = {"script", "style", "template", "title", "xml"}
_INLINE = {"a", "b", "big", "code", "em", "font", "i", "small", "span", "strong", "sup", "u", "wbr"}
_VOID = {"area", "base", "br", "col", "hr", "img", "input", "link", "meta", "source", "wbr"}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


def html_to_text(html: str) -> str:
    reader = _Reader()
    # The parser raises on a "<![" that it does not know. It is never closed, which would turn a
    # tag that was cut off into text, and takes quadratic time on some input.
    reader.feed(html.replace("<![", "<!") + "\n")
    # A hidden element that is never closed would swallow the whole message.
    return "".join(reader.shown).strip() or "".join(reader.hidden)


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.shown: list[str] = []
        self.hidden: list[str] = []
        self._skipping: str | None = None
        self._hiding: list[str] = []  # The hidden element, and those of its name open inside it.

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._separate(tag)
        if tag in _NOT_TEXT:
            self._skipping = self._skipping or tag
        elif tag == "body":
            self._skipping = None
        elif self._hiding[-1:] == [tag] or (not self._hiding and _hides(tag, dict(attrs))):
            self._hiding.append(tag)

    def handle_endtag(self, tag: str) -> None:
        self._separate(tag)
        if tag == self._skipping:
            self._skipping = None
        elif self._hiding[-1:] == [tag]:
            self._hiding.pop()

    def handle_data(self, data: str) -> None:
        if not self._skipping:
            (self.hidden if self._hiding else self.shown).append(data)

    def _separate(self, tag: str) -> None:
        if tag not in _INLINE:
            self.handle_data(" ")


def _hides(tag: str, attributes: dict[str, str | None]) -> bool:
    style = attributes.get("style") or ""
    return tag not in _VOID and ("hidden" in attributes or bool(_HIDING_STYLE.search(style)))
