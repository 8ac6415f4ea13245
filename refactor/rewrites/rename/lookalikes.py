"""Tells when a word that spells a macro's name stands for something else."""

import posixpath
import re

from refactor.includes import includes_in
from refactor.project import Project
from refactor.rewrites.mentions import Mention
from refactor.syntax.languages import CPP_SUFFIXES, Language
from refactor.syntax.regions import Context
from refactor.syntax.source import Source

_SUFFIXES = re.compile(rb"(?:\.\w+)+")
_BEFORE_FOLDER = re.compile(rb"(?i)(?:(?<!/)/|\bcd |(?:dir|directory|directories)\s*\([\s\"']*)\Z")
_STANDARD_HEADER = re.compile(
    r"(assert|ctype|errno|float|inttypes|limits|locale|math|signal|string|time|wchar|std\w+)\.h"
)


def names_file(project: Project, mention: Mention) -> bool:
    suffixes = _SUFFIXES.match(mention.source.data, mention.end)
    if not suffixes:
        return _stands_in_path(mention) and mention.name in project.folder_names
    name = mention.name + suffixes[0].decode()
    return name.endswith(CPP_SUFFIXES) or name in project.by_file_name


def _stands_in_path(mention: Mention) -> bool:
    data = mention.source.data
    return data.startswith(b"/", mention.end) or bool(
        _BEFORE_FOLDER.search(data, max(0, mention.start - 40), mention.start)
    )


def refers_to_python_name(mention: Mention) -> bool:
    """Whether a string stands for a keyword argument or an export: `"{NAME}".format(NAME=1)`."""
    if mention.context is not Context.STRING or mention.source.language is not Language.PYTHON:
        return False
    data, name = mention.source.data, mention.name.encode()
    before = data[max(0, mention.start - 2000) : mention.start]
    if not before.endswith((b"{", b"%(")) and not re.search(
        rb"__all__\s*\+?=\s*[\[(][^\])]*\Z", before
    ):
        return False
    spots = (match.start() for match in re.finditer(rb"\b%s\b" % name, data))
    return any(mention.source.context_at(spot) is Context.PYTHON for spot in spots)


def includes_foreign_header(project: Project, source: Source) -> bool:
    """Whether a file includes a C header that is neither standard nor the project's own."""
    return any(
        include.name.endswith(".h")
        and not (include.is_quoted or _STANDARD_HEADER.fullmatch(include.name))
        and posixpath.basename(include.name) not in project.by_file_name
        for include in includes_in(source)
    )
