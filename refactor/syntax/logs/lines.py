"""A log's lines, without what terminals, CI services and MSBuild put around them."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|\x1b\]8;.*?(?:\x07|\x1b\\)")
_PREFIX = re.compile(
    r"^(?:[^\t]*\t[^\t]*\t\ufeff?(?=\d{4}-\d\d-\d\dT))?"  # the job and the step, from `gh run view`
    r"(?:#\d+ [\d.]+ |\[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d[\d.,]*Z?\]? ?"
    r"|\[build\] |##\[error\]|\s*\d+>)+"
)
_MSBUILD_PROJECT_SUFFIX = re.compile(r" \[[^\[\]]*\.vcxproj\]$")
# A part of every error and every unresolved symbol, in each language that is read.
_SIGNS_OF_FAILURE = (
    *("rror:", "rror C", "rror #", "rror :", "LNK20", "ndefined ", "nresolved ", "referenced from"),
    *("Fehler", "Verweis", "erreur", "errore", "finie", "definir", "definit", "definida"),
    *("ошибка", "ссылка", "错误", "未定", "エラー", "定義"),
)
_REACH = 1 << 17  # characters on each side of a failure, which hold its notes
_NARROWEST_WINDOW, _MOST_PIECES = 60, 200
_QUOTE_OF_A_SYMBOL = re.compile(r"reference to [`\u2018]")


@lru_cache(maxsize=1)
def lines_around_failures(log: str) -> list[str]:
    """Give the lines at the start of a log and around its failures, as the tools wrote them.

    Colours, time stamps and the like are removed, and wrapped lines are joined.
    """
    lines = _with_wrapped_lines_joined(_COLOUR.sub("", "".join(_raw_excerpts(log))).splitlines())
    plain = {
        line: _MSBUILD_PROJECT_SUFFIX.sub("", _PREFIX.sub("", line).rstrip()) for line in set(lines)
    }
    return [plain[line] for line in lines]


def _raw_excerpts(log: str) -> Iterator[str]:
    """Yield the whole lines around the log's start and around each sign of a failure, once each."""
    hits = [0]
    for sign in _SIGNS_OF_FAILURE:
        at = log.find(sign)
        while at >= 0:
            hits.append(at)
            at = log.find(sign, at + _REACH)  # a nearer one lies within this excerpt
    position = 0
    for at in sorted(hits):
        start = max(position, log.rfind("\n", 0, max(0, at - _REACH)) + 1)
        # Twice the reach, so that the signs that were skipped above have theirs too.
        position = max(position, log.find("\n", at + 2 * _REACH) + 1 or len(log))
        yield log[start:position]


def _with_wrapped_lines_joined(lines: Sequence[str]) -> list[str]:
    """Join the lines that a terminal has wrapped.

    PowerShell breaks lines at its window's width, which is taken to be that of the longest line. It
    breaks those of stderr at a space, so a line that stops inside a symbol such as `f(int, char)`
    is joined too.
    """
    width = max(map(len, lines), default=0)
    is_wrapped = width >= _NARROWEST_WINDOW and any(
        len(line) == width and _has_unclosed_bracket_or_quote(line) for line in lines
    )
    joined: list[str] = []
    pieces = 0
    for previous, line in zip(["", *lines], lines, strict=False):
        is_cut = is_wrapped and len(previous) == width and not _ends_message(joined[-1])
        is_cut = is_cut or bool(joined and _is_in_symbol(joined[-1]))
        if is_cut and pieces < _MOST_PIECES:
            joined[-1] += line
            pieces += 1
        else:
            joined.append(line)
            pieces = 0
    return joined


def _has_unclosed_bracket_or_quote(line: str) -> bool:
    """Whether a line leaves a parenthesis or a quote open, as one that was wrapped does."""
    # GCC quotes with the curly pair, and GNU ld opens with a backtick and closes with `'`.
    pairs = ("()", "\u2018\u2019")
    is_unpaired = any(line.count(pair[0]) > line.count(pair[1]) for pair in pairs)
    return is_unpaired or line.count("`") > line.count("'") or bool(line.count('"') % 2)


def _ends_message(line: str) -> bool:
    """Whether a line ends with a closing quote and leaves nothing open, as a whole message does."""
    # The linker's `in function 'f':` has a colon after the quote. U+2019 is GCC's closing quote.
    return line.endswith(("'", "':", "\u2019")) and not _has_unclosed_bracket_or_quote(line)


def _is_in_symbol(line: str) -> bool:
    """Whether a line ends inside the quotes around a symbol."""
    quote = _QUOTE_OF_A_SYMBOL.search(line)
    return quote is not None and not any(sign in line[quote.end() :] for sign in "'\u2019")
