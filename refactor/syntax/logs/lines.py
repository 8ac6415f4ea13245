"""A log's lines, without what terminals, CI services and MSBuild put around them."""

import re

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|\x1b\]8;.*?(?:\x07|\x1b\\)")
_PREFIX = re.compile(
    r"^(?:#\d+ [\d.]+ |\[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d[\d.,]*Z?\]? ?"
    r"|\[build\] |##\[error\]|\s*\d+>)+"
)
_PROJECT_FILE = re.compile(r" \[[^\[\]]*\.vcxproj\]$")


def plain_lines(log: str) -> list[str]:
    lines = _COLOUR.sub("", log).splitlines()
    return [_PROJECT_FILE.sub("", _PREFIX.sub("", line).rstrip()) for line in lines]
