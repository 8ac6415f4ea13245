"""The one writer of instantiations: it lays out new lines and makes the edits that insert them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from refactor.codes import FindingCode
from refactor.model.mentions import is_generated
from refactor.model.project import Project
from refactor.plan import Attention, Claims, Finding, Mend, Severity
from refactor.rewrites.kernels.instantiations.sites import LineSite
from refactor.syntax.preprocessor.conditions import Condition, under_condition
from refactor.syntax.source import Source


class NewLine(NamedTuple):
    """The text of one instantiation, or of a macro call that makes some."""

    text: str
    template: str
    types: str = ""  # for the report
    condition: Condition = ()  # what it needs besides its site's condition
    mend: Mend | None = None  # what verification is to confirm
    asked_at: int | None = None  # the offset that the report shows, if not its site's


_LinesBySite = dict[LineSite, list[NewLine]]


class InstantiationWriter:
    """Collects the new lines of one rule, and gives one finding for each place that gets some."""

    def __init__(self, project: Project) -> None:
        self._project = project
        # The new lines by file and offset. Sites at one offset may differ in namespace or `#if`.
        self._new_lines_by_place: dict[tuple[Source, int], _LinesBySite] = defaultdict(dict)

    def write(self, site: LineSite, line: NewLine) -> None:
        """Add a line to those that go in at a site. `changes` later turns them into edits."""
        sites = self._new_lines_by_place[site.scope.source, site.scope.offset]
        sites.setdefault(site, []).append(line)

    def changes(self) -> Iterator[Finding]:
        """Yield one insertion for each place, with all the lines that go there."""
        for (source, offset), sites in self._new_lines_by_place.items():
            lines = [line for at_site in sites.values() for line in at_site]
            # The report points at the code that asked for the line, such as a registration, if any.
            shown = offset if lines[0].asked_at is None else lines[0].asked_at
            yield Finding(
                Severity.CHANGE,
                f"instantiate {_describe_lines(lines)}",
                self._project.place(source.path, shown),
                edits=(source.insert_lines(offset, "\n".join(_laid_out(sites))),),
                group=source.path,
                attention=Attention.INSERTED,
                code=FindingCode.INSTANTIATED,
                claims=Claims(mends=tuple(line.mend for line in lines if line.mend)),
            )

    def warnings(self) -> Iterator[Finding]:
        """Warn once for each generated file that gets a line."""
        one_offset_each = dict(self._new_lines_by_place.keys())
        for source, offset in one_offset_each.items():
            if is_generated(source):
                message, advice = "changed a generated file", "Update its generator too."
                yield self._project.warning(
                    FindingCode.GENERATED_FILE, source.path, offset, message, advice
                )


def _by_template(lines: Sequence[NewLine]) -> dict[str, list[NewLine]]:
    grouped = defaultdict(list)
    for line in lines:
        grouped[line.template].append(line)
    return grouped


def _describe_lines(lines: Sequence[NewLine]) -> str:
    """Say what some lines instantiate, as in `Abs for float, double; Sign for int`."""
    parts = []
    for template, of_template in _by_template(lines).items():
        types = ", ".join(dict.fromkeys(line.types for line in of_template if line.types))
        parts.append(f"{template} for {types}" if types else template)
    return "; ".join(parts)


def _laid_out(sites: Mapping[LineSite, Sequence[NewLine]]) -> list[str]:
    """Give the lines for the sites at one offset, inside their namespaces and `#if`s.

    Neighbouring sites with the same condition share one `#if`.
    """
    text: list[str] = []
    for (condition, has_blank_line_before), alike in groupby(
        sites, lambda s: (s.condition, s.has_blank_line_before)
    ):
        block = []
        for site in alike:
            block += _in_namespace(site.opens, _paragraphs_by_template(sites[site], site.indent))
        if has_blank_line_before:
            text.append("")
        text += under_condition(condition, block)
    return text


def _paragraphs_by_template(lines: Sequence[NewLine], indent: str) -> list[str]:
    """Lay lines out in one paragraph for each template, without repeats.

    A paragraph starts with the lines that need no `#if`.
    """
    text: list[str] = []
    for of_template in _by_template(lines).values():
        by_condition: dict[Condition, dict[str, None]] = defaultdict(dict)
        for line in sorted(of_template, key=lambda line: bool(line.condition)):
            by_condition[line.condition][indent + line.text.replace("\r\n", "\n")] = None
        if text:
            text.append("")
        for condition, statements in by_condition.items():
            text += under_condition(condition, list(statements))
    return text


def _in_namespace(namespace: Sequence[str], lines: Sequence[str]) -> list[str]:
    closing = [f"}}  // namespace {name}" for name in reversed(namespace)]
    return [*(f"namespace {name} {{" for name in namespace), *lines, *closing]
