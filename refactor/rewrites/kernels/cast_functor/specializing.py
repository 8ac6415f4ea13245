"""Adds a functor's missing specializations, for the types that the project has."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from refactor.codes import Code
from refactor.model.project import Project
from refactor.model.types import Types
from refactor.plan import Attention, Finding, Severity
from refactor.rewrites.kernels.cast_functor.coverage import specializations_of
from refactor.rewrites.kernels.cast_functor.functors import Functor
from refactor.rewrites.kernels.cast_functor.options import CastFunctor
from refactor.rewrites.kernels.including import Includer
from refactor.syntax.cpp.declarations import TypeName, class_head, declared_as
from refactor.syntax.cpp.outline import Namespace, line_after, outline
from refactor.syntax.preprocessor.logic import implies, possible
from refactor.syntax.preprocessor.tokens import words_of


class Specializations(NamedTuple):
    """What a functor has and lacks, as pairs of a source type and a target type."""

    missing: list[tuple[str, str]]
    present: list[tuple[str, str]]  # in its own file, and as this rule would write them
    warnings: list[Finding]
    end: int  # of the last of those


class Specializer:
    def __init__(self, project: Project, rule: CastFunctor) -> None:
        self._project = project
        self._rule = rule
        self._classes = cache(self._find_definitions)

    def specialize(self, functor: Functor, includer: Includer) -> Specializations:
        rule, result = self._rule, Specializations([], [], [], functor.item.end)
        pairs = [p for p in product(rule.sources, rule.targets) if all(map(self._definitions, p))]
        existing = list(specializations_of(functor, self._project, rule.aliases)) if pairs else []
        types = Types(includer.unit, rule.aliases)
        for pair in pairs:
            words = words_of(",".join(functor.in_order(*pair)))
            arguments = types.canonical(words, (), len(functor.source.data))
            covering = [other for other in existing if other.covers(arguments)]
            obstacle = self._unusable(functor, includer, *pair)
            if not possible(functor.condition, unless=[other.condition for other in covering]):
                is_here = all(
                    other.is_plain and other.path == functor.source.path for other in covering
                )
                if is_here and not obstacle:
                    result.present.append(pair)
                    result = result._replace(
                        end=max(result.end, *(other.end for other in covering))
                    )
                continue
            if any(possible(functor.condition + other.condition) for other in covering):
                obstacle = "some builds already have them"
            if obstacle:
                message = f"left {functor.name} without some of its specializations: {obstacle}"
                path, start = functor.source.path, functor.item.start
                result.warnings.append(
                    self._project.warning(
                        Code.NOT_SPECIALIZED, path, start, message, "Add them by hand."
                    )
                )
            else:
                result.missing.append(pair)
        return result

    def findings(
        self, functor: Functor, found: Specializations, includer: Includer, *, with_selector: bool
    ) -> Iterator[Finding]:
        source, start = functor.source, functor.item.start
        selected = found.missing + found.present if with_selector else found.missing
        for name in (name for pair in selected for name in pair):
            includer.add(self._usable(name, functor, includer)[0].source.path, start)
        blocks: dict[int, list[str]] = defaultdict(list)
        for source_type, target_type in found.missing:
            via = self._steps(source_type, self._rule.targets[target_type])
            text = functor.specialization(_global(source_type), _global(target_type), via)
            blocks[line_after(source, functor.item.end)] += ["", *text]
        if with_selector:
            pairs = [(_global(one), _global(other)) for one, other in selected]
            blocks[line_after(source, found.end)] += ["", *functor.selector(pairs)]
        indent, number = source.indent_at(start), len(found.missing)
        added = [f"{number} specialization{'s' * (number > 1)} of {functor.name}"] * bool(number)
        if blocks:
            yield Finding(
                Severity.CHANGE,
                f"add {' and '.join(added + [functor.selector_name] * with_selector)}",
                self._project.place(source.path, start),
                edits=tuple(
                    source.insert_lines(offset, "\n".join(line and indent + line for line in lines))
                    for offset, lines in blocks.items()
                ),
                attention=Attention.INSERTED,
                code=Code.CAST_SPECIALIZED,
            )

    def _steps(self, source_type: str, via: str) -> list[str]:
        """A type that does not convert to `via` goes through one that it does convert to."""
        found = self._definitions(source_type)[0]
        words = found.item.words
        bases = set(words[: words.index("{")]) if "{" in words else set()
        heads = ((class_head(item.tokens), item) for item in outline(found.source))
        text = " ".join(
            w for head, item in heads if head and head.name[-1] in bases for w in item.words
        )
        offered = [
            t
            for t in (via, *self._rule.targets.values(), "float", "double")
            if f"operator {t} (" in text
        ]
        return list(dict.fromkeys([*offered[:1], via]))

    def _unusable(self, functor: Functor, includer: Includer, *names: str) -> str:
        hidden = [name for name in names if not self._usable(name, functor, includer)]
        return f"{hidden[0]} cannot be made visible here in every build" if hidden else ""

    def _usable(self, name: str, functor: Functor, includer: Includer) -> list[TypeName]:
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
        """Whether each branch of an `#if` has its own definition."""
        beside = (other for other in self._definitions(name) if other.source == found.source)
        return not possible((), [found.source.condition_at(other.item.start) for other in beside])

    def _definitions(self, name: str) -> list[TypeName]:
        return self._classes(tuple(name.partition("<")[0].removeprefix("::").split("::")))

    def _find_definitions(self, full_name: Namespace) -> list[TypeName]:
        paths = self._project.search(full_name[-1:], self._project.cpp_paths)
        return [
            found
            for path in paths
            for found in declared_as(self._project.source(path), full_name[-1], full_name[:-1])
            if found.name == full_name
        ]


def _global(name: str) -> str:
    """Qualify from the top: the functor's namespace may have a part of the same name."""
    return name if name.startswith("::") or "::" not in name else f"::{name}"
