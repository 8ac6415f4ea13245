"""Path patterns, which read as they do in `.gitignore`."""

import re
from collections.abc import Callable, Iterator, Sequence

from refactor.errors import UserError


def glob_matcher(globs: Sequence[str]) -> Callable[[str], bool]:
    """Give a test of whether a path fits one of these patterns, which are as in `.gitignore`."""
    if not globs:
        return lambda _: False
    from pathspec import GitIgnoreSpec  # slow to import, and most runs have no globs

    spelled = [spelling for glob in globs for spelling in _with_slashes(glob)]
    # `./a` means the `a` at the root, which `.gitignore` writes as `/a`.
    anchored = (re.sub(r"^(!?)\./", r"\1/", glob) for glob in spelled)
    try:
        return GitIgnoreSpec.from_lines(anchored).match_file
    except (ValueError, re.error) as error:
        raise UserError(f"a path pattern is malformed: {error}") from None


def _with_slashes(glob: str) -> Iterator[str]:
    """Yield what a pattern may mean, with Windows' backslashes between folders turned into `/`.

    A backslash parts folders unless it escapes something. Before a wildcard it may do either, so
    then both meanings are yielded.
    """
    if re.match(r"!?[A-Za-z]:[\\/]", glob):
        raise UserError(f"the path pattern {glob} has a drive", "Count from the project's root.")
    if re.search(r"\\[*?]", glob):
        # As written, where `\*` is a real star. No pattern may end in a lone backslash.
        yield glob.removesuffix("\\")
    yield re.sub(r"(\\[][\\ #!])|\\", lambda match: match[1] or "/", glob)


def literal_glob(path: str) -> str:
    """Give the pattern that matches just this path from the root, with its wildcards escaped."""
    return "/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", path)
