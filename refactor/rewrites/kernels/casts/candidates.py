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
_FARTHEST_PARAMETER = 2000  # bytes from a template's parameter to its operator()


def find(project: Project, rule: CastFunctor) -> Iterator[Finding]:
    """Yield the rule's changes. Their code is imported only if a file may define a functor.

    To route a cast is to make it call the functor's selector. That is done in the functor's own
    file, and in the rule's `route-paths`.
    """
    scope = project.cpp_scope
    routed_paths = list(
        project.search(["static_cast"], filter(glob_matcher(rule.route_paths), scope))
    )
    # The casts in the rule's `route-paths` may go through a functor that lies outside PATH.
    searched = project.cpp_paths if routed_paths else scope
    sieve = _may_define_function if rule.has_functions else _may_define_functor
    if candidates := list(project.grep(sieve, searched)):
        from refactor.rewrites.kernels.casts.changes import find_changes

        yield from find_changes(project, rule, candidates, routed_paths)


def _may_define_function(data: bytes) -> bool:
    """Whether a text seems to have a template that returns a cast. It is only a quick filter."""
    return b"template" in data and bool(re.search(rb"return\b%s;" % _CAST, data))


def _may_define_functor(data: bytes) -> bool:
    """Whether a text seems to have an `operator()` that casts to a template parameter."""
    if b"operator" not in data:  # this spares the pre-commit hook compiling a regex
        return False
    for match in re.finditer(_LAST_OPERATOR, data):
        if cast := re.fullmatch(_CAST, match[1]):
            # Each form of cast has its own group for the type, and only one group has matched.
            parameter = rb"(?:typename|class)\s+%s\b" % cast[cast.lastindex or 0]
            if re.search(
                parameter, data[max(0, match.start() - _FARTHEST_PARAMETER) : match.start()]
            ):
                return True
    return False
