"""Tells a hook's `args` from the names of staged files, which pre-commit joins with no `--`."""

import os
from contextlib import suppress
from pathlib import Path

_FLAG = "--pre-commit"
_CONFIGURATION = Path(".pre-commit-config.yaml")


def with_files_marked(arguments: list[str]) -> list[str]:
    """Under pre-commit, put `./` before each file's name that would read as an option.

    `arguments` start with the command. The hooks put `--pre-commit` after it, which is dropped.
    Files that follow a `--` need no mark.
    """
    if _FLAG in arguments[1:2]:
        arguments = [arguments[0], *arguments[2:]]
    elif "PRE_COMMIT" not in os.environ or "--" in arguments:
        return arguments
    # Go back to the first file: they come last, and each comes once.
    first, seen = len(arguments), set()
    while first > 1 and (word := arguments[first - 1]) not in seen and os.path.lexists(word):
        seen.add(word)
        first -= 1
    # That went too far if an option from the hook's `args` is also the name of a file.
    while first < len(arguments) and _is_configured_option(arguments[first]):
        first += 1
    if "--" in arguments[:first]:
        return arguments
    return arguments[:first] + [f"./{w}" if w.startswith("-") else w for w in arguments[first:]]


def _is_configured_option(word: str) -> bool:
    """Whether a word is an option from the hook's `args`, though a file has the same name.

    It is if pre-commit's configuration has the word, and that file is not being committed.
    """
    if word.startswith("-"):
        from refactor.errors import UserError
        from refactor.files.git import git

        with suppress(OSError, UserError):
            staged = git(Path(), "diff", "--cached", "--name-only", "--", f":(literal){word}")
            return not staged and os.fsencode(word) in _CONFIGURATION.read_bytes()
    return False
