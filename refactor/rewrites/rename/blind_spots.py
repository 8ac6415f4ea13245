"""Warns where an old name may be built or matched without being spelled out."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from refactor.codes import FindingCode
from refactor.model.mentions import ends_formatted_name, may_complete_to
from refactor.model.occurrences import Occurrence
from refactor.model.pastes import (
    Paste,
    arguments_of,
    pastes_that_fit,
)
from refactor.plan import Finding, Place, Severity
from refactor.rewrites.rename.occurrences import Occurrences
from refactor.rewrites.shared.causes import name_list
from refactor.syntax.languages import Language, is_changelog_or_patch
from refactor.syntax.regions import Context
from refactor.syntax.source import Source, per_source

_UPPER_CASING = re.compile(rb"to_?upper|\.upper\(|:upper:|a-z\W+a-z")  # in lower case


def find_blind_spots(found: Occurrences) -> Iterator[Finding]:
    """Warn where a paste, a formatted string or a change of case may make an old name."""
    aside = found.rule.move_aside
    # A macro that is moved aside hands its name to another one, so code may still build that name.
    names = {
        old: new
        for old, new in found.renamed.items()
        if old != new and not (aside and found.renaming(old).pattern in aside.patterns)
    }
    if names:
        yield from _warnings_about_pastes(found, names)
        stems = _prefixes_left_behind(found, names)
        yield from _words_that_may_become_old_names(found, names, stems)


def _warnings_about_pastes(found: Occurrences, names: dict[str, str]) -> Iterator[Finding]:
    """Warn of each `##` that may build an old name, and whose renamed pieces miss the new one.

    The self-check follows the project's own calls. A library's users may have others.
    """
    project, places = found.project, dict[tuple[str, int], Place]()
    for paste, match in pastes_that_fit(project, names):
        start, end = paste.operands[0].start, paste.operands[-1].end
        # `match[0]` is an old name, and the groups are its pieces: `A_` and `B` if `A_##x` builds
        # `A_B`. Renaming only `A_B` changes neither piece, so the paste misses the new name.
        is_missed = "".join(map(found.renamer, match.groups())) != found.renamer(match[0])
        is_new = (paste.source.path, start) not in places and not paste.source.is_exempt(start)
        if is_missed and is_new and _is_plausible(found, paste, match):
            places[paste.source.path, start] = project.place(
                paste.source.path, start, end, match[0]
            )
    if places:
        first, *others = places.values()
        message = f"this paste may build the old name {first.label}"
        advice = "Change the paste by hand, or rename the whole family. --verify can tell."
        yield Finding(
            Severity.WARNING, message, first, advice, tuple(others), code=FindingCode.MAY_BE_BUILT
        )


def _is_plausible(found: Occurrences, paste: Paste, match: re.Match[str]) -> bool:
    """Whether a paste is likely to build the name that `match` splits into its pieces.

    `T##4` fits any name that ends in 4, so it counts only if a call supplies the rest. Fixed pieces
    like `LIB_` count also if no call is known, or if the paste starts with one and an argument may
    expand to something else.
    """
    # A piece is fixed text, or None where an argument goes. `match` has a group for each.
    pieces = paste.pieces
    passed = set(arguments_of(found.project, {paste.macro.name.text}))
    needed_arguments = {
        text for piece, text in zip(pieces, match.groups(), strict=True) if piece is None
    }
    # Each fixed piece has a letter, and starts or ends with `_`.
    has_word_pieces = all(
        re.fullmatch(r"(?=_|.*_$)\w*[A-Za-z]\w*", piece) for piece in pieces if piece
    )
    may_expand = any(
        not word.isidentifier() or found.project.may_be_macro(word)
        for word in passed - {""}
        if not word.isdigit()
    )
    return needed_arguments <= passed or (
        has_word_pieces and (not passed or (may_expand and bool(pieces[0])))
    )


def _words_that_may_become_old_names(
    found: Occurrences, names: dict[str, str], stems: dict[str, list[str]]
) -> Iterator[Finding]:
    """Warn of words that may become an old name: its stem, its tail after `%s`, or another case.

    For LIB_USE_GPU, these are the likes of `LIB_USE_`, `"%s_GPU"` and `lib_use_gpu`.
    """
    tails = _names_by_ending(names)
    patterns = {found.renaming(old).pattern for old in names}
    # A tail follows a hole in a formatted string, as in `{prefix}_GPU` or `%s_GPU`.
    needles = [*stems, *(f"{hole}{tail}" for tail in tails for hole in ("}", "%s"))]
    for needle in (pattern.needle for pattern in patterns):
        needles += {needle.lower(), needle.title()} - {needle}
    named_by_rule = set(found.renamed.values()) | {
        pattern.old for pattern in found.renamer.patterns
    }

    @cache
    def kind_of(word: str) -> str | None:
        if word in stems:
            return "stem"
        # In `%s_GPU`, the word that is found is `s_GPU`.
        if word in tails or (word[0] == "s" and word[1:] in tails):
            return "tail"
        is_other_case = (
            "_" in word
            and word.upper() in names
            and word not in names
            and not any(p.fits(word) for p in patterns)
        )
        return (
            "case"
            if is_other_case and word not in named_by_rule and not found.renamer.match(word)
            else None
        )

    by_kind: dict[str | None, list[Occurrence]] = defaultdict(list)
    for occurrence in found.project.macros.matching(needles, kind_of):
        if not _is_file_name_exempt_or_history(occurrence):
            by_kind[kind_of(occurrence.name)].append(occurrence)
    yield from _warn_of_bare_stems(found, by_kind["stem"], stems)
    yield from _warn_of_formatted_tails(found, by_kind["tail"], tails)
    yield from _warn_of_other_cases(found, by_kind["case"])


def _warn_of_bare_stems(
    found: Occurrences, words: list[Occurrence], names_by_stem: dict[str, list[str]]
) -> Iterator[Finding]:
    """Warn of the stems that may build an old name together with the text after them."""
    # A stem that is a macro is a name in its own right. Pastes get a warning of their own.
    macros = {occurrence.name for occurrence in words if occurrence.is_definition}
    examples = {
        stem: old
        for stem in words
        if stem.name not in macros and not stem.is_pasted
        if (
            old := next(
                (old for old in names_by_stem[stem.name] if may_complete_to(stem, old)), None
            )
        )
    }
    if bare := list(examples):
        example = examples[bare[0]]
        message = f"the bare stem {name_list(bare)} may build or match the old name {example}"
        yield found.finding(
            Severity.WARNING,
            FindingCode.MAY_BE_BUILT,
            message,
            "Change it by hand if it does.",
            bare,
        )


def _warn_of_formatted_tails(
    found: Occurrences, words: list[Occurrence], name_by_tail: dict[str, str]
) -> Iterator[Finding]:
    """Warn of the strings such as `"%s_GPU"`, in which the end of an old name follows a hole."""
    if built := list(filter(ends_formatted_name, words)):
        # In `%s_GPU`, the word that was found is `s_GPU`.
        example = name_by_tail[built[0].name.removeprefix("s")]
        message = f"this formatted string may build the old name {example}"
        yield found.finding(
            Severity.WARNING,
            FindingCode.MAY_BE_BUILT,
            message,
            "Change it by hand if it does.",
            built,
        )


def _warn_of_other_cases(found: Occurrences, words: list[Occurrence]) -> Iterator[Finding]:
    """Warn of words such as `lib_use_gpu` in the scripts that may put them in capitals."""
    if other_case := [
        other
        for other in words
        if other.source.language is not Language.CPP
        and _may_upper_case(other.source)
        and other.context in (Context.SCRIPT, Context.STRING)
    ]:
        message = (
            f"left {name_list(other_case)}: an old name in another case, which this file may "
            "upper-case"
        )
        advice = "Add a --rename if it should follow."
        yield found.finding(Severity.WARNING, FindingCode.MAY_BE_BUILT, message, advice, other_case)


@per_source
def _may_upper_case(source: Source) -> bool:
    """Whether a file turns some text into capitals, as with `TOUPPER` or `.upper()`."""
    return bool(_UPPER_CASING.search(source.data.lower()))


def _prefixes_left_behind(found: Occurrences, names: dict[str, str]) -> dict[str, list[str]]:
    """Map each prefix of old names that would not lead to their new names to those old names.

    A prefix ends at a `_`. It counts without that `_` too, if it has several words or is the
    family's own. Prefixes that the rule renames are left out.
    """
    stems: dict[str, list[str]] = defaultdict(list)
    for old, new in names.items():
        family_stem = found.renaming(old).pattern.old.partition("*")[0].rstrip("_")
        for end in (match.end() for match in re.finditer(r"[^_]_(?=.)", old)):
            prefix, bare = old[:end], old[: end - 1]
            is_bare_a_stem = "_" in bare.strip("_") or bare == family_stem
            candidates = [prefix, bare] if is_bare_a_stem else [prefix]
            for stem in candidates:
                if not new.startswith(found.renamer(stem)):
                    stems[stem].append(old)
    return {stem: olds for stem, olds in stems.items() if not found.renamer.match(stem)}


def _names_by_ending(names: dict[str, str]) -> dict[str, str]:
    """Map each ending of an old name to that name: `_USE_GPU` and `_GPU` for `LIB_USE_GPU`."""
    # An ending starts at the first `_` of a run inside the name, and must hold a letter.
    return {
        old[m.start() :]: old
        for old in names
        for m in re.finditer(r"(?<=[^_])_(?=.*[A-Za-z])", old)
    }


def _is_file_name_exempt_or_history(occurrence: Occurrence) -> bool:
    """Whether a word is in a header's name, on an exempt line, or in a changelog or patch."""
    # The language is tested first, since asking for the context would parse a Python file.
    return (
        (occurrence.source.language is Language.CPP and occurrence.context is Context.FILE_NAME)
        or occurrence.source.is_exempt(occurrence.start)
        or is_changelog_or_patch(occurrence.path)
    )
