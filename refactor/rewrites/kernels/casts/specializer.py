"""Adds a functor's missing specializations, for the types that the project has."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

from refactor.codes import FindingCode
from refactor.model.conversions import is_arithmetic
from refactor.model.project import Project
from refactor.model.system_types import system_header_of
from refactor.model.types import Types, class_definitions
from refactor.plan import Attention, Finding, Severity
from refactor.rewrites.kernels.casts.conversions.routes import Routes, fully_qualified
from refactor.rewrites.kernels.casts.conversions.table import ConversionTable
from refactor.rewrites.kernels.casts.coverage import specializations_of
from refactor.rewrites.kernels.casts.cuda_headers import (
    condition_of_includes,
    cuda_headers,
    includes_of,
    is_read_without_cuda,
)
from refactor.rewrites.kernels.casts.functors import Functor
from refactor.rewrites.kernels.casts.generic_casts import execution_spaces_of
from refactor.rewrites.kernels.casts.options import CastFunctor
from refactor.rewrites.shared.includer import Includer
from refactor.syntax.cpp.declarations import TypeName
from refactor.syntax.cpp.outline import line_after
from refactor.syntax.preprocessor.conditions import under_condition
from refactor.syntax.preprocessor.logic import implies, possible
from refactor.syntax.preprocessor.tokens import words_of


class Specializations(NamedTuple):
    """What a functor has and lacks, as pairs of a source type and a target type."""

    missing: list[tuple[str, str]]
    present: list[tuple[str, str]]  # in its own file, and as this rule would write them
    warnings: list[Finding]
    end: int  # of the last of those


class Specializer:
    """Writes the specializations that one rule asks of each cast functor."""

    def __init__(self, project: Project, rule: CastFunctor) -> None:
        """Load the conversions between number types, with those that the rule adds."""
        self._project = project
        self._rule = rule
        self._routes = Routes(project, ConversionTable(rule.added_types))
        self._definitions = cache(partial(class_definitions, project))

    def specialize(self, functor: Functor, includer: Includer) -> Specializations:
        """Sort the rule's pairs of types into those that a functor has, lacks, or cannot get."""
        aliases, pairs = self._rule.aliases, self._pairs_for(functor)
        result = Specializations(missing=[], present=[], warnings=[], end=functor.item.end)
        existing = list(specializations_of(functor, self._project, aliases)) if pairs else []
        types = Types(includer.unit, aliases)
        for pair in pairs:
            words = words_of(",".join(functor.in_order(*pair)))
            arguments = types.canonical(words, namespace=(), offset=len(functor.source.data))
            covering = [other for other in existing if other.covers(arguments)]
            obstacle = self._why_types_are_unusable(functor, includer, *pair)
            headers = cuda_headers(self._routes.table, pair)
            has_types = functor.condition + condition_of_includes(
                includer.unit, headers, functor.item.start
            )
            if not possible(has_types, with_none_of=[other.condition for other in covering]):
                # Every build that has the types already has a specialization for this pair. It
                # counts as present only in the functor's file, and as this rule writes it.
                is_like_ours = all(c.is_plain and c.path == functor.source.path for c in covering)
                if is_like_ours and not obstacle:
                    result.present.append(pair)
                    result = result._replace(
                        end=max(result.end, *(other.end for other in covering))
                    )
            elif any(possible(functor.condition + other.condition) for other in covering):
                result.warnings.append(
                    self._warning_of_gap(functor, "some builds already have them")
                )
            elif obstacle:
                result.warnings.append(self._warning_of_gap(functor, obstacle))
            else:
                result.missing.append(pair)
        return result

    def _pairs_for(self, functor: Functor) -> list[tuple[str, str]]:
        """List the rule's pairs of a source and a target type that concern a functor."""
        # A rule that is made from a log has `only`: the pairs that failed, for each functor.
        pairs, failed = list(self._rule.intermediate_types), self._rule.only
        if failed is not None:
            pairs = [pair for pair in pairs if pair in failed.get(functor.name, ())]
        elif len(functor.parameters) == 1:
            return []  # only a log shows which pairs reach a functor with a fixed type
        return [pair for pair in pairs if all(map(self._is_known_type, pair))]

    def _warning_of_gap(self, functor: Functor, cause: str) -> Finding:
        message = f"left {functor.name} without some of its specializations: {cause}"
        path, start = functor.source.path, functor.item.start
        return self._project.warning(
            FindingCode.NOT_SPECIALIZED, path, start, message, "Add them by hand."
        )

    def findings(
        self,
        functor: Functor,
        found: Specializations,
        includer: Includer,
        selector_end: int | None,
        *,
        with_selector: bool,
    ) -> Iterator[Finding]:
        """Yield the change that adds a functor's missing specializations.

        The selector is the template that calls the functor for the specialized types only.
        `with_selector` adds one. An existing one, which ends at `selector_end`, gets the new pairs.
        """
        source, start = functor.source, functor.item.start
        selected = found.missing + found.present if with_selector else found.missing
        for name in chain.from_iterable(selected):
            self._include_header_of(name, functor, includer)
        lines_by_offset: dict[int, list[str]] = defaultdict(list)
        for pair in found.missing:
            lines = self._lines_of_specialization(functor, pair, includer)
            lines_by_offset[line_after(source, functor.item.end)] += ["", *lines]
        qualified = [(fully_qualified(one), fully_qualified(other)) for one, other in selected]
        if with_selector:
            # The selector derives from the specializations, so it follows the last of them.
            selector = functor.selector(self._project, qualified)
            lines_by_offset[line_after(source, found.end)] += ["", *selector]
        elif selector_end and found.missing:
            lines_by_offset[line_after(source, selector_end)] += functor.selections(qualified)
        if not lines_by_offset:
            return
        indent = source.indent_at(start)
        yield Finding(
            Severity.CHANGE,
            _message_for_additions(functor, len(found.missing), with_selector=with_selector),
            self._project.place(source.path, start),
            edits=tuple(
                source.insert_lines(offset, "\n".join(line and indent + line for line in lines))
                for offset, lines in lines_by_offset.items()
            ),
            attention=Attention.INSERTED,
            code=FindingCode.CAST_SPECIALIZED,
        )

    def _include_header_of(self, type_name: str, functor: Functor, includer: Includer) -> None:
        """Include a type's header above a functor: the project's, or else an outside one."""
        if self._definitions(type_name):
            definition = self._usable_definitions(type_name, functor, includer)[0]
            includer.add(definition.source.path, functor.item.start)
        else:
            include_types(includer, self._routes.table, [type_name], functor.item.start)

    def _lines_of_specialization(
        self, functor: Functor, pair: tuple[str, str], includer: Includer
    ) -> list[str]:
        """Write the specialization for a pair of types, under the `#if`s of their headers."""
        source_type, target_type = pair
        via = self._rule.intermediate_types
        # If the source type cannot reach the pair's intermediate type directly, it first goes to
        # another, by preference one that the rule's other pairs convert through.
        conversion = self._routes.conversion(*pair, via=via[pair], liked=list(via.values()))
        lines = functor.specialization(
            fully_qualified(source_type), fully_qualified(target_type), conversion
        )
        headers = cuda_headers(self._routes.table, pair)
        return list(
            under_condition(
                condition_of_includes(includer.unit, headers, functor.item.start), lines
            )
        )

    def _is_known_type(self, name: str) -> bool:
        """Whether a type is built in, in the table, the project's or the system's."""
        is_known = self._routes.table.knows(name) or is_arithmetic(name)
        return bool(is_known or self._definitions(name) or system_header_of(name))

    def _why_types_are_unusable(self, functor: Functor, includer: Includer, *names: str) -> str:
        """Say why these types cannot be used where the functor stands, or give an empty string."""
        sides = execution_spaces_of(words_of(functor.head), includer.unit, functor.item.start)
        if "device" in sides and self._routes.table.is_host_only(*names):
            return "std::complex does not work in device code"
        source, start = functor.source, functor.item.start
        for header in cuda_headers(self._routes.table, names):
            is_included = bool(includes_of(includer.unit, header))
            if not is_included and is_read_without_cuda(self._project, source, start):
                return f"a source without CUDA reads this file, which lacks {header}"
        project_types = filter(self._definitions, names)
        hidden = [
            name for name in project_types if not self._usable_definitions(name, functor, includer)
        ]
        return f"{hidden[0]} cannot be made visible here in every build" if hidden else ""

    def _usable_definitions(
        self, name: str, functor: Functor, includer: Includer
    ) -> list[TypeName]:
        """List the definitions of a type that the functor sees or could include, best first."""
        start = functor.item.start
        certain = [
            found
            for found in self._definitions(name)
            if implies(functor.condition, found.source.condition_at(found.item.start))
            or self._is_always_defined(name, found)
            if found.source != functor.source or found.item.start < start
        ]
        seen = [found for found in certain if includer.unit.surely_sees(found.source.path, start)]
        return seen or [found for found in certain if includer.can_add(found.source.path)]

    def _is_always_defined(self, name: str, found: TypeName) -> bool:
        """Whether the file of `found` defines the type in every build, by one `#if` or another."""
        beside = (other for other in self._definitions(name) if other.source == found.source)
        conditions = [found.source.condition_at(other.item.start) for other in beside]
        # It does if no build can fail the conditions of all those definitions.
        return not possible(condition=(), with_none_of=conditions)


def include_types(
    includer: Includer, table: ConversionTable, names: Sequence[str], needed_at: int
) -> None:
    """Include the headers that declare these types, before the offset `needed_at`."""
    for name in names:
        for found in class_definitions(includer.unit.project, name)[:1]:
            if includer.can_add(found.source.path):
                includer.add(found.source.path, needed_at)
        for header in table.headers(name) or filter(None, [system_header_of(name)]):
            # A bare name gets quotes if it is the table's, and `<>` if it is a system header's.
            is_quoted = header.startswith('"') or (bool(table.headers(name)) and header[0] != "<")
            includer.add_by_name(header.strip('<>"'), is_quoted=is_quoted)


def _message_for_additions(functor: Functor, specializations: int, *, with_selector: bool) -> str:
    added = []
    if specializations:
        noun = "specialization" if specializations == 1 else "specializations"
        added.append(f"{specializations} {noun} of {functor.name}")
    if with_selector:
        added.append(functor.selector_name)
    return f"add {' and '.join(added)}"
