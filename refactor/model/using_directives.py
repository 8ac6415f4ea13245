"""Where `using namespace` makes a namespace's names visible without their qualifier."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from refactor.model.expansions import outermost_call, readings, uses_through_other_macros
from refactor.model.includes import reachable_from
from refactor.model.namespaces import Namespaces
from refactor.model.occurrences import Occurrence
from refactor.model.project import Project, per_project
from refactor.model.translation_unit import AS_IN_CPP
from refactor.syntax.cpp.blocks import Scope, blocks_around, head_before
from refactor.syntax.cpp.neighbours import nearest_callee, text_after
from refactor.syntax.cpp.outline import Namespace
from refactor.syntax.cpp.signatures import words
from refactor.syntax.preprocessor.conditions import Condition
from refactor.syntax.preprocessor.logic import possible
from refactor.syntax.source import Source


class _UsingDirective(NamedTuple):
    """A `using namespace`, or a macro's call that makes one."""

    source: Source
    reach: range  # where its own file has it in force
    into: Namespace | None  # the namespace that it stands in, or None for one in a function

    @property
    def condition(self) -> Condition:
        """The `#if`s around it, of which only that for C++ goes without saying."""
        around = self.source.condition_at(self.reach.start)
        return tuple(branch for branch in around if branch not in AS_IN_CPP)


def namespaces_that_see(
    project: Project, namespace: Namespace, source: Source, offset: int
) -> set[Namespace]:
    """Give the namespaces that have one's names at a place: itself, and those that use it.

    The global one, `()`, is among them also if a function around the place uses one of those.
    """

    def users_of(used: Namespace) -> Iterator[Namespace]:
        if not used:
            return
        *outer, name = used
        yield from ((*outer, spelling) for spelling in _other_spellings(project, name))
        conditions: dict[Namespace, list[Condition]] = defaultdict(list)
        for directive in _directives_for(project, name, source.path):
            if directive.source == source and offset in directive.reach:
                conditions[directive.into or ()].append(directive.condition)
            elif directive.source != source and directive.into is not None:
                conditions[directive.into].append(directive.condition)
        # Every build of the place must have one of the directives.
        here = source.condition_at(offset)
        yield from (user for user in conditions if not possible(here, conditions[user]))

    return set(reachable_from([namespace], users_of))


@per_project
def _other_spellings(project: Project, namespace: str) -> set[str]:
    """Give the name that a macro for a namespace stands for, or the macros that stand for one."""
    spellings = {d.value[-1] for d in project.bindings.definitions(namespace) if d.value}
    for mention in project.macros.occurrences([namespace], project.cpp_paths):
        macro = mention.enclosing_macro
        if macro and macro.parameters is None and words(macro.body) == (namespace,):
            spellings.add(macro.name.text)
    return spellings


@per_project
def _directives_for(project: Project, namespace: str, path: str) -> list[_UsingDirective]:
    """List the directives in a file and its includes that use a namespace, or an alias of it."""
    paths = sorted(project.includes.unit_of(path))

    def mentions_of(name: str) -> Iterator[Occurrence]:
        for mention in project.macros.occurrences([name], paths):
            # In `using lib::name` it only qualifies what is used.
            is_qualifier = text_after(mention.source, mention.end) == "::"
            if mention.is_code and (mention.enclosing_macro or not is_qualifier):
                yield mention

    def aliases_of(name: str) -> Iterator[str]:
        heads = (head_before(mention.source, mention.start) for mention in mentions_of(name))
        return (h[h.index("=") - 1] for h in heads if "namespace" in h and "=" in h)

    return [
        directive
        for name in reachable_from([namespace], aliases_of)
        for mention in mentions_of(name)
        for directive in _directives_made_by(project, mention)
        if directive.source.path in paths
    ]


def _directives_made_by(project: Project, mention: Occurrence) -> Iterator[_UsingDirective]:
    """Yield the directives that come of a namespace's name: in place, or through macros."""
    source, start = mention.source, mention.start
    follows_using = "using" in head_before(source, start)
    macro = mention.enclosing_macro
    if macro and follows_using:
        is_in_braces = any(blocks_around(source, start))
        for use in uses_through_other_macros(project, [macro.name.text]):
            if is_in_braces:  # so it serves nothing but that macro's own expansion
                yield _UsingDirective(use.source, range(use.start, use.end), into=None)
            else:
                yield _directive_at(project, use.source, use.start)
    elif not macro and (follows_using or _is_passed_to_macro_that_uses_it(project, mention)):
        yield _directive_at(project, source, start)


def _is_passed_to_macro_that_uses_it(project: Project, mention: Occurrence) -> bool:
    if not project.bindings.is_macro(nearest_callee(mention.source, mention.start)):
        return False
    call = outermost_call(project, mention.source, mention.start, mention.end)
    return any(token.text == "using" for _, tokens in readings(project, call) for token in tokens)


def _directive_at(project: Project, source: Source, start: int) -> _UsingDirective:
    """Describe a directive by the scope that it stands in."""
    block = next(blocks_around(source, start), None)
    if block and block.scope is not Scope.NAMESPACE:
        return _UsingDirective(source, range(start, block.end), into=None)
    into = Namespaces(project).around(source, start)
    return _UsingDirective(source, range(start, len(source.data)), into)
