"""Asks about each group of changes, with the keys of `git add -p`."""

import sys
from collections.abc import Callable, Sequence

from refactor.errors import UserError
from refactor.plan import Draft, Finding
from refactor.report.review import review
from refactor.report.terminal import Paint, count, page, write
from refactor.report.text import fold_renames

_MOST_LINES = 60
_HELP = [
    "y - make this change",
    "n - do not make this change",
    "a - make this change and all later ones",
    "q - quit; make neither this change nor any later one",
    "v - view the whole of this change",
    "? - print help",
]


class Interview:
    """Asks the user about each group of changes."""

    def __init__(self, shown: Callable[[str], str]) -> None:
        """Prepare to ask about each group of changes. `shown` spells a path for the user."""
        self._shown = shown
        self._paint = Paint(sys.stderr)
        self._standing_answer: bool | None = None  # for all later groups, after `a` or `q`

    def __call__(self, group: Sequence[Finding], preview: Callable[[], dict[str, Draft]]) -> bool:
        """Show one group of changes, and ask whether to make it."""
        if self._standing_answer is not None:
            return self._standing_answer
        paint, drafts = self._paint, preview()
        diff = review(drafts, self._shown, paint)
        lines = ["", *diff[:_MOST_LINES]]
        if (hidden := len(diff) - _MOST_LINES) > 0:
            lines.append(paint(f"... and {count(hidden, 'more line')}; v shows them", "dim"))
        lines += fold_renames(group, paint) or [
            paint(m) for m in dict.fromkeys(f.message for f in group)
        ]
        write(lines, sys.stderr)
        extent = f"{count(len(group), 'change')} in {count(len(drafts), 'file')}"
        question = paint(f"[{group[0].rule}] Make {extent} [y,n,a,q,v,?]? ", "bold", "cyan")
        while (key := _ask(question)) not in ("y", "n", "a", "q"):
            if key == "v" and sys.stdout.isatty():
                page(diff)
            else:
                write(diff if key == "v" else _HELP, sys.stderr)
        if key in ("a", "q"):
            self._standing_answer = key == "a"
        return key in ("y", "a")


def _ask(question: str) -> str:
    """Ask a question, and give the answer's first letter in lower case, or "" if it is blank."""
    print(question, end="", file=sys.stderr, flush=True)
    if not (answer := sys.stdin.readline()):
        print(file=sys.stderr)
        raise UserError("--interactive ran out of answers", "Nothing was written.")
    return answer.strip().lower()[:1]
