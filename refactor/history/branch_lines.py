"""Looks at the lines that the branch wrote. Upstream has dealt with all others."""

import re
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from functools import cache

from refactor.codes import FindingCode
from refactor.model.project import Project
from refactor.plan import Finding, Place, Severity
from refactor.run.migration import Migration
from refactor.syntax.regions import Context

_REMOVALS = (FindingCode.CONDITIONAL_RESOLVED, FindingCode.DEFINITION_REMOVED)
_CONDITIONAL = re.compile(rb"#\s*(?:if|el|endif)")


class BranchLines:
    """The lines that are in the branch's tip and not in its merge base."""

    def __init__(self, base: Migration, tip: Migration, paths: Collection[str]) -> None:
        """Prepare to compare the files in `paths` between the merge base and the branch's tip."""
        self._base, self._tip, self._paths = base, tip, paths
        self._base_lines = cache(lambda path: set(base.texts.read(path).splitlines()))
        self._new_lines = cache(self._find_new_lines)
        self._tip_lines = cache(lambda path: tip.texts.read(path).splitlines())

    def has_own_line(self, place: Place) -> bool:
        """Whether a finding's place has a line that the branch added or changed."""
        if place.path not in self._paths:
            return False
        lines = self._tip_lines(place.path)[place.line - 1 : place.end_line]
        # A place that covers no line cannot be traced to the merge base, and so counts.
        return not lines or not self._base_lines(place.path).issuperset(lines)

    def renames(self) -> set[tuple[str, str]]:
        """Give the (old, new) names that the rules rename on lines which the branch wrote."""
        return {f.renames for f in self._tip.findings if f.renames and self._is_on_own_lines(f)}

    def _is_on_own_lines(self, finding: Finding) -> bool:
        """Whether a finding stands on a line that the branch has added or changed."""
        return bool(finding.place and self.has_own_line(finding.place))

    def retired_names(self) -> set[str]:
        """Name the macros, such as retired ones, that the rules edit on lines the branch wrote."""
        return {
            f.subject
            for f in self._tip.findings
            if f.edits and f.subject and f.place and self._own_line_numbers(f.place)
        }

    def lost_lines(self) -> Iterator[Finding]:
        """Show the code that the branch wrote, and that goes with a dead branch or a definition."""
        for change in self._tip.findings:
            if (
                change.code not in _REMOVALS
                or not (place := change.place)
                or change.edits[0].text.strip()  # other code takes the lines' place
            ):
                continue
            texts = {
                n: self._tip_lines(place.path)[n - 1].strip() for n in self._own_line_numbers(place)
            }
            lost = [
                Place.of_line(place.path, number, text.decode(errors="replace"))
                for number, text in texts.items()
                if text and not _CONDITIONAL.match(text)  # `#if` and `#endif` are meant to go
            ]
            if lost:
                message = f"retiring {change.subject} removes these lines, which the branch wrote"
                advice = "The branch's old commits still hold them."
                yield Finding(
                    Severity.WARNING,
                    message,
                    place,
                    advice,
                    tuple(lost),
                    rule="upstream",
                    code=FindingCode.BRANCH_LINES_REMOVED,
                )

    def _own_line_numbers(self, place: Place) -> list[int]:
        """List the numbers of those lines of a place that the branch wrote."""
        # A place that ends at the start of a line does not include that line.
        last = place.end_line - (place.end_column == 1 and place.end_line > place.line)
        new = self._new_lines(place.path) if place.path in self._paths else ()
        return [number for number in range(place.line, last + 1) if number in new]

    def _find_new_lines(self, path: str) -> set[int]:
        """Give the numbers of the lines that the branch has changed since the merge base."""
        matcher = SequenceMatcher(
            None, self._base.texts.read(path).splitlines(), self._tip_lines(path)
        )
        changes = (opcode for opcode in matcher.get_opcodes() if opcode[0] != "equal")
        return {number + 1 for *_, start, end in changes for number in range(start, end)}

    def warnings(self) -> Iterator[Finding]:
        """Yield the rules' warnings about the branch's own lines, and none about upstream's."""
        for warning in self._tip.plan.having(Severity.WARNING):
            if not warning.place:
                # One without a place, such as that a rule matches nothing, counts only if the merge
                # base gives it too. Otherwise the branch may just have made the change already.
                if warning in self._base.findings:
                    yield warning
            elif places := list(filter(self.has_own_line, (warning.place, *warning.related))):
                yield warning._replace(place=places[0], related=tuple(places[1:]))

    def lost_macros(self, upstream: Project, changed: Collection[str]) -> Iterator[Finding]:
        """Warn of uses that lose their definition, as when the rules hold only part of the rename.

        `changed` are the files that upstream has changed.
        """
        base, tip = Project(self._base.texts), Project(self._tip.texts)
        paths = sorted(filter(tip.texts.has, self._paths))
        lines = (line for p in paths for line in set(self._tip_lines(p)) - self._base_lines(p))
        words = {word.decode() for line in lines for word in re.findall(rb"\w+", line)}
        new_names = dict(finding.renames for finding in self._tip.findings if finding.renames)
        # Of the words on the branch's own lines, keep the macros that the changed files defined,
        # and that upstream defines neither there nor elsewhere under the name the rules give them.
        lost = words & _defined_names(base, changed)
        kept = _defined_names(upstream, changed)
        lost = {name for name in lost if new_names.get(name, name) not in kept}
        elsewhere = upstream.macros.definitions({new_names.get(name, name) for name in lost})
        lost = {name for name in lost if new_names.get(name, name) not in elsewhere}
        tip.advance(self._tip.plan.drafts)  # a retired macro has no uses left
        wanted = {new_names.get(name, name) for name in lost}
        for use in tip.macros.occurrences(set(wanted), paths):
            place = tip.place(use.path, use.start, use.end)
            if use.name in wanted and use.context is Context.CODE and self.has_own_line(place):
                wanted.remove(use.name)
                message = f"the branch uses {use.name}, which upstream no longer defines"
                advice = "If upstream renamed it, run `pdrefactor apply --rename` for it too."
                yield Finding(
                    Severity.WARNING,
                    message,
                    place,
                    advice,
                    rule="upstream",
                    code=FindingCode.LOST_UPSTREAM,
                )


def _defined_names(project: Project, paths: Collection[str]) -> set[str]:
    present = sorted(filter(project.texts.has, paths))
    return {definition.name for definition in project.macros.all_definitions(present)}
