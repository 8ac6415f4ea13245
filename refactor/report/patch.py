"""The plan as a patch that `git apply` takes."""

import os
import re
from collections.abc import Iterable, Iterator

from refactor.files.git import as_git_stores, converted_paths
from refactor.plan import Draft, Edit
from refactor.report.hunks import Hunk, hunks_of
from refactor.report.paths import Paths
from refactor.run.migration import Migration


def as_patch(migration: Migration) -> bytes:
    return b"".join(_patch_lines(migration))


def _patch_lines(migration: Migration) -> Iterator[bytes]:
    """Yield the patch's lines: each file's headers, then its hunks."""
    paths, changed = Paths(migration.root), migration.plan.changed
    converted = converted_paths(migration.root, list(changed))
    for path in changed:
        old, new = (_quoted_as_git_does(f"{side}/{paths.portable(path)}") for side in "ab")
        ending = b"\t\n" if b" " in old else b"\n"  # git ends a name with spaces by a tab
        yield b"diff --git %s %s\n" % (old, new)
        is_new = migration.original(path) is None
        yield b"new file mode 100644\n--- /dev/null\n" if is_new else b"--- " + old + ending
        yield b"+++ " + new + ending
        for hunk in _hunks_of_file(migration, path, is_converted=path in converted):
            yield f"{hunk.header}\n".encode()
            for run in hunk.runs:
                for sign, lines in ((b" ", run.kept), (b"-", run.removed), (b"+", run.added)):
                    yield from (sign + _with_final_newline(line) for line in lines)


def _hunks_of_file(migration: Migration, path: str, *, is_converted: bool) -> Iterable[Hunk]:
    """Give one file's hunks, between its bytes before and after as git would store them.

    git applies a patch to those, and they are not the draft's for UTF-16 or if git converts the
    file (`is_converted`). Then the whole file is compared afresh.
    """
    draft = migration.plan.drafts[path]
    old, new = (migration.texts.stored(path, text) for text in (draft.original, draft.current))
    if is_converted:
        old, new = (as_git_stores(migration.root, path, content) for content in (old, new))
    if (old, new) != (draft.original, draft.current):
        draft = Draft(old, old).edited([Edit(path, 0, len(old), new)], rule="")
    return hunks_of(draft)


def _with_final_newline(line: bytes) -> bytes:
    """End a patch's line, with git's remark if the file's last line has no newline."""
    return line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _quoted_as_git_does(path: str) -> bytes:
    """Quote a path as git does in a patch, if it has unusual bytes."""
    raw = os.fsencode(path)
    escaped = re.sub(rb'[^ -~]|["\\]', lambda match: b"\\%03o" % match[0][0], raw)
    return raw if escaped == raw else b'"%s"' % escaped
