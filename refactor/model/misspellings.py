"""Names that are tested, defined nowhere, and one slip away from a name that is."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from string import digits
from typing import NamedTuple

from refactor.model.occurrences import Occurrence, Role
from refactor.model.pastes import names_that_pastes_may_build
from refactor.model.project import Project
from refactor.model.system_macros import (
    compiler_macros,
    is_read_by_system_headers,
    is_reserved,
    platforms_defining,
)
from refactor.model.usage import Usage
from refactor.syntax.regions import Context

_SHORTEST = 6  # letters; shorter names are close to many
_SHORT_RESERVED_NAME = 4  # letters at most, as in `__arm__` or `__unix`


class Misspelling(NamedTuple):
    """A name that is only tested, and the macro that was probably meant."""

    name: str
    meant: str
    tests: list[Occurrence]


def find_misspellings(project: Project, usages: Sequence[Usage], pattern: str) -> list[Misspelling]:
    """List the names that fit `pattern`, are only tested, and look like a typo for a known macro.

    `usages` are those of all the project's macros.
    """
    known = {usage.name for usage in usages if usage.definitions} | compiler_macros()
    by_key = defaultdict(set)
    for name in known:
        for key in _similarity_keys(name):
            by_key[key].add(name)
    undefined = {u.name: u for u in usages if u.name not in known and _is_only_tested(u)}
    foreign = {*platforms_defining(undefined), *project.defined_outside(undefined)}
    # Whether each name with this word in it is in `undefined`. With the word `cdua`, that holds if
    # only `USE_CDUA` has it, so it may be a typo. A word that other names have too is meant.
    is_only_in_suspects = cache(lambda word: _names_with(project, word) <= undefined.keys())
    found = []
    for name, usage in undefined.items():
        if name in foreign or is_read_by_system_headers(name) or not fnmatchcase(name, pattern):
            continue
        tests = usage.occurrences[Role.TESTED]
        near = sorted({other for key in _similarity_keys(name) for other in by_key.get(key, ())})
        slips = (other for other in near if _is_slip(name, other, is_only_in_suspects))
        if (meant := next(slips, None)) and not any(_also_tests_one_of(t, near) for t in tests):
            found.append(Misspelling(name, meant, tests))
    built = names_that_pastes_may_build(project, {name for name, _, _ in found})
    return [misspelling for misspelling in found if misspelling.name not in built]


def _is_only_tested(usage: Usage) -> bool:
    """Whether a name occurs only in tests, and in comments on directives such as `#endif`.

    Any other occurrence speaks against a typo: a switch for users is named in the docs or by the
    build, and another library's macro is used in code.
    """
    others = (
        o for role, uses in usage.occurrences.items() if role is not Role.TESTED for o in uses
    )
    return Role.TESTED in usage.occurrences and all(
        other.context is Context.COMMENT and other.directive_keyword for other in others
    )


def _similarity_keys(name: str) -> Iterator[str]:
    """Yield keys that two names share if they differ by a letter, underscores or word order.

    A short name is close to many, so it gets none unless it may be a compiler's.
    """
    letters = name.replace("_", "").lower()
    if len(letters) >= _SHORTEST or name in compiler_macros() or name.startswith("_"):
        yield letters
        for index, letter in enumerate(letters):
            # Another number is another name. But a compiler's name may have a digit swapped with
            # its neighbour, as in `_WIN23`.
            if name.startswith("_") or not letter.isdigit():
                yield letters[:index] + letters[index + 1 :]
        yield " ".join(sorted(name.split("_")))


def _is_slip(name: str, other: str, is_only_in_suspects: Callable[[str], bool]) -> bool:
    """Whether `name` looks like a slip of the finger for `other`.

    `is_only_in_suspects` says whether a word occurs only in undefined names that are only tested.
    Several of those may repeat one slip.
    """
    if is_reserved(name) and _has_swapped_pair(name, other):
        return True
    if re.sub(r"\D", "", name) != re.sub(r"\D", "", other):  # another number is another name
        return False
    parts, other_parts = (re.findall(r"[^_]+", word.lower()) for word in (name, other))
    # Three underscores in a row are no usual spelling, so such a name stays a suspect.
    if is_reserved(name) and "___" not in name and len("".join(parts)) <= _SHORT_RESERVED_NAME:
        return False  # compilers spell their short names in many ways
    # Only the underscores, the case or the order of the words differ.
    if "".join(parts) == "".join(other_parts) or sorted(parts) == sorted(other_parts):
        # Compilers and platforms have such twins on purpose: a reserved name in the other case, or
        # a name with and without a leading `_`, as `_WIN32` and `WIN32`.
        is_recased = is_reserved(name) and name.isupper() != other.isupper()
        return name.startswith("_") == other.startswith("_") and not is_recased
    # Otherwise exactly one word must differ, by one slip, and have three letters or more.
    odd = [word for word in parts if word not in other_parts]
    if (
        len(parts) != len(other_parts)
        or len(odd) != 1
        or name.startswith("_") != other.startswith("_")
    ):
        return False
    meant = other_parts[parts.index(odd[0])]
    if not _are_one_apart(odd[0], meant) or min(len(odd[0]), len(meant)) < 3:
        return False
    # A word that the project has elsewhere is meant, as in HAVE_STRING_H beside HAVE_STRINGS_H.
    return is_only_in_suspects(odd[0].strip(digits))


def _names_with(project: Project, word: str) -> set[str]:
    """Give the names in the code that have a word as one of their parts."""
    part = re.compile(rb"(?i)(?<![a-z])%s(?![a-z])" % re.escape(word.encode()))
    paths = project.search({word, word.upper(), word.title()}, project.cpp_paths)
    names = {name for path in paths for name in re.findall(rb"\w+", project.read(path))}
    return {name.decode() for name in names if part.search(name)}


def _are_one_apart(first: str, second: str) -> bool:
    """Whether two words differ by one dropped, changed or swapped letter.

    They come from names that `_similarity_keys` has already found to be nearly the same.
    """
    if len(first) != len(second):
        return True  # near names of unequal length differ by a dropped letter
    return sum(map(str.__ne__, first, second)) == 1 or _has_swapped_pair(first, second)


def _has_swapped_pair(first: str, second: str) -> bool:
    """Whether two words differ only in the order of two neighbouring letters."""
    unlike = [n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b]
    return sorted(first) == sorted(second) and len(unlike) == 2 and unlike[1] - unlike[0] == 1


def _also_tests_one_of(test: Occurrence, others: Sequence[str]) -> bool:
    """Whether the same directive also tests one of `others`, and so means both spellings."""
    directive = test.source.directive_at(test.start)
    return bool(directive and test.source.names_tested_by(directive).intersection(others))
