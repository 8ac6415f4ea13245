"""What one file defines, and by what means."""

import re
from bisect import bisect_left
from enum import Enum
from itertools import chain
from typing import NamedTuple

from refactor.syntax.build.systems import build_definitions, build_system_of
from refactor.syntax.languages import Language, is_changelog_or_patch, is_file_template
from refactor.syntax.preprocessor.conditions import Branch, Condition, is_include_guard
from refactor.syntax.preprocessor.directives import Directive, Macro
from refactor.syntax.preprocessor.lexemes import MacroForm
from refactor.syntax.preprocessor.logic import possible
from refactor.syntax.preprocessor.tokens import words_of
from refactor.syntax.regions import Context
from refactor.syntax.source import Source, per_source

_WRITTEN_DEFINE = re.compile(
    rb"#(?:[ \t]+(?=\w+[ \t]+_*[A-Z]))?(?:cmake)?define(?:01)?[ \t]+([A-Za-z_]\w*)(?![\w{%$])"
)
_ENDS_DEFAULT = re.compile(rb"[ \t]+1\b.*\s*#\s*endif")


class Definer(Enum):
    """What gives a macro its definition."""

    DIRECTIVE = "directive"
    FILE_TEMPLATE = "configured header"
    BUILD_FILE = "build file"
    DERIVED = "derived"  # a build tool works the name out, so no file spells it
    GENERATOR = "generator"


class Definition(NamedTuple):
    """One place that defines a macro."""

    name: str  # a derived one may have a `*` for each part that is not known
    source: Source
    start: int
    definer: Definer
    given: str | None = None  # a build file's value

    @property
    def path(self) -> str:
        return self.source.path

    @property
    def macro(self) -> Macro | None:
        """The `#define` that makes it, or None for a definition in a build file."""
        directive = self.source.directive_at(self.start)
        macro = self.source.macro_of(directive) if directive else None
        return macro if macro and macro.name.start == self.start else None

    @property
    def form(self) -> MacroForm | None:
        """What a `#define` expands to, or None for a build file, a template or a generator."""
        forms = _form_cache(self.source)
        if self.start not in forms:
            macro = self.macro if self.definer is Definer.DIRECTIVE else None
            forms[self.start] = macro and MacroForm.of(macro, self.source.data)
        return forms[self.start]

    @property
    def value(self) -> list[str] | None:
        """The tokens that it gives the name, unless the build works them out."""
        if form := self.form:
            return [token.text for token in form.body]
        # `given` is the value that a build file spells, as the 2 of `-DNAME=2`.
        return None if self.given is None else words_of(self.given)

    @property
    def condition(self) -> Condition:
        return self.source.condition_at(self.start)

    @property
    def tool(self) -> str:
        """The build system whose file has it, or an empty string for one in C++."""
        system = build_system_of(self.path)
        return system.name if system and self.source.language is not Language.CPP else ""

    @property
    def is_in_every_build(self) -> bool:
        """Whether a unit that reads its file always gets it. `#cmakedefine01` always defines."""
        directive = self.source.directive_at(self.start)
        is_sure = directive and directive.keyword in ("define", "cmakedefine01") and self.macro
        return bool(is_sure) and not self.condition and not self.is_default

    @property
    def is_default(self) -> bool:
        """Whether it gives the macro a value only if it has none yet."""
        if self.definer is not Definer.DIRECTIVE or self.is_include_guard:
            return False
        # A file's first default may look like an include guard, which conditions leave out. So look
        # at the directive above: `bisect_left` gives the one after this `#define`.
        before = self.source.directives[bisect_left(self.source.directives, (self.start,)) - 2]
        is_first = before.start < self.start and before.keyword == "ifndef"
        if is_first and self.source.names_tested_by(before) == {self.name}:
            return True
        # Otherwise it is one if builds can reach it, but only with the macro undefined.
        return not possible((*self.condition, Branch(f"defined({self.name})"))) and possible(
            self.condition
        )

    @property
    def is_include_guard(self) -> bool:
        """Whether it is the `#define` right after the `#ifndef` that opens its file.

        That `#ifndef` may be the first or the second directive. `#define X 1` with an `#endif`
        right after it is a default instead.
        """
        data, directives = self.source.data, self.source.directives
        return any(
            directive.start < self.start < directive.end
            and is_include_guard(data, directives, index)
            and not _ENDS_DEFAULT.match(data, self.start + len(self.name))
            # The slice starts at 1, so `index` is that of the `#ifndef` above `directive`.
            for index, directive in enumerate(directives[1:3])
        )


@per_source
def _form_cache(_: Source) -> dict[int, MacroForm | None]:
    """Give the file's one table of the forms read so far, by where each macro's name starts."""
    return {}


@per_source
def has_guard(source: Source) -> bool:
    """Whether a unit reads this header only once."""
    # Either of the first two directives may be `#pragma once`, or the first may open a guard.
    first = source.directives[:2]
    is_once = any(d.keyword == "pragma" and b"once" in source.data[d.rest : d.end] for d in first)
    return is_once or is_include_guard(source.data, source.directives, index=0)


def definition_by(source: Source, directive: Directive) -> Definition | None:
    """Read a directive as a definition.

    In a template such as `config.h.in`, `#undef` is one too.
    """
    if not (operand := source.first_operand(directive)):
        return None
    name, start = operand
    if directive.keyword == "define":
        return Definition(name, source, start, Definer.DIRECTIVE)
    # configure turns the `#undef`s of a template that has nothing else into `#define`s.
    if directive.keyword == "undef" and (
        not is_file_template(source.path)
        or any(d.keyword == "define" for d in source.macro_directives[name])
    ):
        return None
    # It is such an `#undef`, or else a `#cmakedefine`, `#cmakedefine01` or `#mesondefine`.
    return Definition(name, source, start, Definer.FILE_TEMPLATE)


@per_source
def definitions_in(source: Source) -> dict[int, Definition]:
    """Map where each definition's name starts to the definition.

    A name that a build tool derives stands nowhere, so it gets a made-up negative key. Documents,
    changelogs and patches only quote definitions, and have none.
    """
    if source.language is Language.PROSE or is_changelog_or_patch(source.path):
        return {}
    directives = chain.from_iterable(source.macro_directives.values())
    by_directive = filter(None, (definition_by(source, directive) for directive in directives))
    found = {definition.start: definition for definition in by_directive}
    for built in build_definitions(source):
        if built.undefines:
            continue
        if built.is_spelled:
            found[built.start] = Definition(
                built.name, source, built.start, Definer.BUILD_FILE, built.value
            )
        else:  # one word may lead to several names, and no occurrence stands at any of them
            found[-len(found) - 1] = Definition(built.name, source, built.start, Definer.DERIVED)
    # A `#define` in a script or a string is one that a generator writes.
    for match in _WRITTEN_DEFINE.finditer(source.data):
        start = match.start(1)
        if start not in found and source.context_at(start) in (Context.SCRIPT, Context.STRING):
            found[start] = Definition(match[1].decode(), source, start, Definer.GENERATOR)
    return found
