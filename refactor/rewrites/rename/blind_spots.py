"""Warns where an old name may be built or matched without being spelled out."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from refactor.model.calls import joined_arguments
from refactor.model.occurrences import Occurrence
from refactor.model.pastes import Paste, arguments_of, pastes_of
from refactor.plan import Finding, Place, Severity
from refactor.rewrites.folding import name_list
from refactor.rewrites.rename.occurrences import Occurrences
from refactor.syntax.languages import Language, records_history
from refactor.syntax.regions import Context
from refactor.syntax.source import Source, per_source

_UPPER_CASING = re.compile(rb"to_?upper|\.upper\(|:upper:|a-z\W+a-z")  # in lower case
_OPERAND = re.compile(rb"[\s\\]*(\w*)")


def find_blind_spots(found: Occurrences) -> Iterator[Finding]:
    aside = found.rule.move_aside
    # A moved-aside name lives on under another owner, so its fragments are no news.
    names = {
        old: new
        for old, new in found.renamed.items()
        if old != new and not (aside and found.renaming(old).pattern in aside.patterns)
    }
    if names:
        yield from _pastes(found, names)
        stems = _stems(found, names)
        yield from _split_names(found, names)
        yield from _near_misses(found, names, stems)


def _pastes(found: Occurrences, names: dict[str, str]) -> Iterator[Finding]:
    project, all_names = found.project, "\n".join(names)
    fragments = _Fragments(names)
    places: list[Place] = []
    for path, ends in project.locate(["##"], project.cpp_paths):
        data = project.read(path)
        suspects = [end for end in ends if fragments.could_join_at(data, end)]
        source = project.source(path) if suspects else None
        directives = {source.directive_at(end) for end in suspects if source}
        for directive in sorted(filter(None, directives)):
            if source and (macro := source.macro_of(directive)):
                places += [
                    project.place(path, paste.operands[0].start, paste.operands[-1].end, built)
                    for paste in pastes_of(macro)
                    if (built := _missed_name(found, paste, all_names))
                    and not source.is_exempt(paste.operands[0].start)
                ]
    if places:
        message = f"this paste may build the old name {places[0].label}"
        advice = "Change the paste by hand, or rename the whole family. --verify can tell."
        yield Finding(Severity.WARNING, message, places[0], advice, tuple(places[1:]))


class _Fragments:
    """A quick test of whether a `##` has the start or the end of an old name beside it."""

    def __init__(self, names: dict[str, str]) -> None:
        encoded = [name.encode() for name in names]
        self._heads = {name[:cut] for name in encoded for cut in range(1, len(name) + 1)}
        self._tails = {name[cut:] for name in encoded for cut in range(len(name))}

    def could_join_at(self, data: bytes, end: int) -> bool:
        head, tail = _operands_around(data, end - 2, end)
        return (head in self._heads and head != b"_") or tail in self._tails


def _operands_around(data: bytes, start: int, end: int) -> tuple[bytes, bytes]:
    before = _OPERAND.match(data[max(0, start - 200) : start][::-1])
    after = _OPERAND.match(data, end, end + 200)
    return (before[1][::-1] if before else b""), (after[1] if after else b"")


def _missed_name(found: Occurrences, paste: Paste, all_names: str) -> str | None:
    """Find an old name that the paste can build now, and whose new name it would not build."""
    pieces = paste.pieces
    fixed = [piece for piece in pieces if piece is not None]
    if not any(piece.strip("_") for piece in fixed) or not all(p in all_names for p in fixed):
        return None
    shape = "".join(r"(\w*?)" if piece is None else f"({re.escape(piece)})" for piece in pieces)
    for match in re.finditer(f"(?m)^{shape}$", all_names):
        is_missed = "".join(map(found.renamer, match.groups())) != found.renamer(match[0])
        if is_missed and _is_plausible(found, paste, match):
            return match[0]
    return None


def _is_plausible(found: Occurrences, paste: Paste, match: re.Match[str]) -> bool:
    """`T##4` fits any name that ends in 4, so it counts only if a call supplies the rest."""
    pieces = paste.pieces
    passed = set(arguments_of(found.project, {paste.macro.name.text}))
    holes = {text for piece, text in zip(pieces, match.groups(), strict=True) if piece is None}
    is_word = all(re.fullmatch(r"(?=_|.*_$)\w*[A-Za-z]\w*", piece) for piece in pieces if piece)
    may_expand = any(
        not word.isidentifier() or word.isupper() for word in passed - {""} if not word.isdigit()
    )
    return holes <= passed or (is_word and (not passed or (may_expand and bool(pieces[0]))))


def _split_names(found: Occurrences, names: dict[str, str]) -> Iterator[Finding]:
    project, places = found.project, []
    for path, start, end, pieces in joined_arguments(project, names):
        name = "".join(pieces)
        is_missed = "".join(map(found.renamer, pieces)) != names[name]
        if is_missed and _is_live(Occurrence(project.source(path), start, end, name)):
            places.append(project.place(path, start, end, name))
    if places:
        message = f"these arguments may be pasted into the old name {places[0].label}"
        advice = "Change them by hand if they are."
        yield Finding(Severity.WARNING, message, places[0], advice, tuple(places[1:]))


def _near_misses(
    found: Occurrences, names: dict[str, str], stems: dict[str, str]
) -> Iterator[Finding]:
    tails = _tails(names)
    patterns = {found.renaming(old).pattern for old in names}
    needles = [*stems, *(f"{hole}{tail}" for tail in tails for hole in ("}", "%s"))]
    for needle in (pattern.needle for pattern in patterns):
        needles += {needle.lower(), needle.title()} - {needle}
    finished = set(found.renamed.values()) | {pattern.old for pattern in found.renamer.patterns}

    @cache
    def kind_of(word: str) -> str | None:
        if word in stems:
            return "stem"
        if word in tails or (word[0] == "s" and word[1:] in tails):
            return "tail"
        is_other_case = (
            "_" in word
            and word.upper() in names
            and word not in names
            and not any(p.rename(word) for p in patterns)
        )
        return (
            "case"
            if is_other_case and word not in finished and not found.renamer.match(word)
            else None
        )

    by_kind: dict[str | None, list[Occurrence]] = defaultdict(list)
    for occurrence in found.project.macros.matching(needles, kind_of):
        if _is_live(occurrence):
            by_kind[kind_of(occurrence.name)].append(occurrence)

    macros = {occurrence.name for occurrence in by_kind["stem"] if occurrence.is_definition}
    if bare := [m for m in by_kind["stem"] if m.name not in macros and not m.is_pasted]:
        example = stems[bare[0].name]
        message = f"the bare stem {name_list(bare)} may build or match the old name {example}"
        yield found.finding(Severity.WARNING, message, "Change it by hand if it does.", bare)
    if built := [occurrence for occurrence in by_kind["tail"] if _follows_placeholder(occurrence)]:
        example = tails[built[0].name.removeprefix("s")]
        message = f"this formatted string may build the old name {example}"
        yield found.finding(Severity.WARNING, message, "Change it by hand if it does.", built)
    if other_case := [
        other
        for other in by_kind["case"]
        if other.source.language is not Language.CPP
        and _may_upper_case(other.source)
        and other.context in (Context.SCRIPT, Context.STRING)
    ]:
        message = (
            f"left {name_list(other_case)}: an old name in another case, which this file may "
            "upper-case"
        )
        advice = "Add a --rename if it should follow."
        yield found.finding(Severity.WARNING, message, advice, other_case)


@per_source
def _may_upper_case(source: Source) -> bool:
    return bool(_UPPER_CASING.search(source.data.lower()))


def _stems(found: Occurrences, names: dict[str, str]) -> dict[str, str]:
    """Map the starts of old names, where they no longer lead to the new name, to one such name."""
    stems: dict[str, str] = {}
    for old, new in names.items():
        family_stem = found.renaming(old).pattern.old.partition("*")[0].rstrip("_")
        for cut in (match.end() for match in re.finditer(r"[^_]_(?=.)", old)):
            head, bare = old[:cut], old[: cut - 1]
            candidates = [head, bare] if "_" in bare.strip("_") or bare == family_stem else [head]
            stems |= {stem: old for stem in candidates if not new.startswith(found.renamer(stem))}
    return {stem: old for stem, old in stems.items() if not found.renamer.match(stem)}


def _tails(names: dict[str, str]) -> dict[str, str]:
    return {
        old[m.start() :]: old
        for old in names
        for m in re.finditer(r"(?<=[^_])_(?=.*[A-Za-z])", old)
    }


def _is_live(occurrence: Occurrence) -> bool:
    # The language is tested first, since asking for the context would parse a Python file.
    return not (
        (occurrence.source.language is Language.CPP and occurrence.context is Context.FILE_NAME)
        or occurrence.source.is_exempt(occurrence.start)
        or records_history(occurrence.path)
    )


def _follows_placeholder(occurrence: Occurrence) -> bool:
    before = occurrence.source.data[occurrence.start - 1 : occurrence.start]
    placeholder = b"%" if occurrence.name[0] == "s" else b"}"
    # In Python, `}_X` and `%s_X` hardly stand outside a string, so that is not worth a parse.
    is_python = occurrence.source.language is Language.PYTHON
    return before == placeholder and (is_python or occurrence.context is Context.STRING)
