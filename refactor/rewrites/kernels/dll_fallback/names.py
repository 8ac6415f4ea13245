"""Turns `"lib_" VERSION ".dll"` into a `;`-separated list of names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from refactor.codes import Code
from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.plan import Attention, Edit, Finding, Severity
from refactor.rewrites.kernels.dll_fallback.refusal import Refusal
from refactor.syntax.preprocessor.tokens import decode, encode
from refactor.syntax.regions import Context

_STEM = re.compile(rb'(?<![\w"\\])"([\w.+-]*)"[\s\\]*\Z')
_SUFFIX = re.compile(rb'(?i)[\s\\]*"([\w.+-]*\.dll)"(?![\s\\]*")')
_JOINED_TO_STEM = re.compile(rb'(?:"|\b(?!return\b)\w+)[\s\\]*\Z')


class DllName(NamedTuple):
    stem: str
    suffix: str


def read_dll_name(use: Occurrence) -> DllName:
    data = use.source.data
    stem = _STEM.search(data, max(0, use.start - 400), use.start)
    suffix = _SUFFIX.match(data, use.end)
    if use.context is not Context.CODE or not stem or not suffix:
        raise Refusal.at(use, f'{use.name} is not used here as in "name" {use.name} ".dll"')
    macro = use.enclosing_macro
    is_whole_body = macro and macro.body[0].start == stem.start()
    joined = _JOINED_TO_STEM.search(data, max(0, stem.start() - 400), stem.start())
    if (
        joined
        and not is_whole_body
        and use.source.context_at(joined.start()) is not Context.COMMENT
    ):
        raise Refusal.at(use, "more text is joined to the front of this DLL's name")
    return DllName(decode(stem[1]), decode(suffix[1]))


def list_candidates(
    project: Project, use: Occurrence, name: DllName, candidates: Sequence[Sequence[str]]
) -> Finding:
    versions = [" ".join(parts) for parts in candidates]
    text = f' "{name.suffix};{name.stem}" '.join(versions)
    return Finding(
        Severity.CHANGE,
        f"name {name.stem}*{name.suffix} by {', then by '.join(versions)}",
        project.place(use.path, use.start),
        edits=(Edit(use.path, use.start, use.end, encode(text)),),
        attention=Attention.REWRITTEN,
        code=Code.FALLBACK_ADDED,
    )
