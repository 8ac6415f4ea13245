"""Turns `"lib_" VERSION ".dll"` into a `;`-separated list of names."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from refactor.codes import FindingCode
from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.plan import Attention, Edit, Finding, Severity
from refactor.rewrites.left import Left
from refactor.syntax.cpp.neighbours import tokens_after, tokens_before
from refactor.syntax.preprocessor.tokens import Kind, encode

_STEM = re.compile(r'"[\w.+-]*"')
_SUFFIX = re.compile(r'(?i)"[\w.+-]*\.dll"')


class DllName(NamedTuple):
    """The string literals on both sides of the version macro."""

    stem: str
    suffix: str


def read_dll_name(use: Occurrence) -> DllName:
    """Read the strings around the version macro in `"lib" VERSION ".dll"`, or raise Left."""
    stem, earlier, *_ = (*islice(tokens_before(use.source, use.start), 2), None, None)
    suffix, later, *_ = (*islice(tokens_after(use.source, use.end), 2), None, None)
    goes_on = later and later.kind is Kind.STRING
    if (
        not (
            use.is_code
            and stem
            and suffix
            and _STEM.fullmatch(stem.text)
            and _SUFFIX.fullmatch(suffix.text)
        )
        or goes_on
    ):
        raise Left.at(
            use.path, use.start, f'{use.name} is not used here as in "name" {use.name} ".dll"'
        )
    if earlier and earlier.kind in (Kind.STRING, Kind.WORD) and earlier.text != "return":
        raise Left.at(use.path, use.start, "more text is joined to the front of this DLL's name")
    return DllName(stem.text[1:-1], suffix.text[1:-1])


def list_candidates(
    project: Project, use: Occurrence, name: DllName, candidates: Sequence[Sequence[str]]
) -> Finding:
    """Replace a version macro inside a DLL's name so that the string lists each candidate name."""
    versions = [" ".join(parts) for parts in candidates]
    text = f' "{name.suffix};{name.stem}" '.join(versions)
    return Finding(
        Severity.CHANGE,
        f"name {name.stem}*{name.suffix} by {', then by '.join(versions)}",
        project.place(use.path, use.start),
        edits=(Edit(use.path, use.start, use.end, encode(text)),),
        attention=Attention.REWRITTEN,
        code=FindingCode.FALLBACK_ADDED,
    )
