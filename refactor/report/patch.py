"""The plan as a patch that `git apply` takes."""

import os
import re
from collections.abc import Iterable, Iterator

from refactor.plan import Draft
from refactor.report.hunks import Hunk, Run, hunk_header, hunks_of, split_lines
from refactor.report.result import Result


def patch(result: Result) -> Iterator[bytes]:
    for path, draft in result.plan.changed.items():
        old, new = (_quoted(f"{side}/{result.portable(path)}") for side in "ab")
        ending = b"\t\n" if b" " in old else b"\n"
        yield b"diff --git %s %s\n" % (old, new) + b"--- " + old + ending + b"+++ " + new + ending
        for hunk in _stored_hunks(result, path, draft):
            yield f"{hunk.header}\n".encode()
            for run in hunk.runs:
                for sign, lines in zip((b" ", b"-", b"+"), run, strict=True):
                    yield from (sign + _terminated(line) for line in lines)


def _stored_hunks(result: Result, path: str, draft: Draft) -> Iterable[Hunk]:
    before = result.stored(path, draft.original)
    if before == draft.original:
        return hunks_of(draft)
    # git sees the bytes of a UTF-16 file, whose lines are not the text's.
    old, new = split_lines(before), split_lines(result.stored(path, draft.current))
    return [Hunk(hunk_header(0, len(old), 0, len(new)), [Run([], old, new)])]


def _terminated(line: bytes) -> bytes:
    return line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _quoted(path: str) -> bytes:
    raw = os.fsencode(path)
    escaped = re.sub(rb'[^ -~]|["\\]', lambda match: b"\\%03o" % match[0][0], raw)
    return raw if escaped == raw else b'"%s"' % escaped
