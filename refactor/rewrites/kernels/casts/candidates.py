"""Sifts the files that may define a functor, before any is parsed."""

import re
from collections.abc import Iterator

from refactor.model.project import Project
from refactor.plan import Finding
from refactor.rewrites.kernels.casts.options import CastFunctor
from refactor.settings.globs import glob_matcher

_GAP = rb"(?:\s|//[^\n]*+|/\*(?s:.{0,400}?)\*/)*+"
# The last member of a class, an operator() that returns one short expression. Only a sieve.
_LAST_OPERATOR = (
    rb"operator\s*\(\s*\)\s*\([^,{};]{1,200}+\{%sreturn\b([^;{}]{1,200}+);%s\}%s;?%s\}"
    % ((_GAP,) * 4)
)
_CAST = rb"\s*(?:static_cast\s*<\s*(\w+)\s*>|\(\s*(\w+)\s*\)|(\w+))\s*\(?\s*\w+\s*\)?\s*"


def find(project: Project, rule: CastFunctor) -> Iterator[Finding]:
    """Search for files that may define a cast functor, and load the rest only if there are some."""
    scope = project.cpp_scope
    widened = list(project.search(["static_cast"], filter(glob_matcher(rule.route_paths), scope)))
    searched = project.cpp_paths if widened else scope
    sieve = _may_define_function if rule.has_functions else _may_define_functor
    if candidates := list(project.grep(sieve, searched)):
        from refactor.rewrites.kernels.casts.changes import find_changes

        yield from find_changes(project, rule, candidates, widened)


def _may_define_function(data: bytes) -> bool:
    return b"template" in data and bool(re.search(rb"return\b%s;" % _CAST, data))


def _may_define_functor(data: bytes) -> bool:
    """Whether a text seems to have an `operator()` that casts to a template parameter."""
    if b"operator" not in data:  # the hook then compiles no pattern
        return False
    for match in re.finditer(_LAST_OPERATOR, data):
        if cast := re.fullmatch(_CAST, match[1]):
            parameter = rb"(?:typename|class)\s+%s\b" % cast[cast.lastindex or 0]
            if re.search(parameter, data[max(0, match.start() - 2000) : match.start()]):
                return True
    return False
