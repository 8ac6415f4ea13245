"""The matches of a pattern that are not meant: done, exempt, namesakes, or what the text calls."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import pairwise

from refactor.model.expansions import uses_through_other_macros
from refactor.model.includes import reachable_from
from refactor.model.project import Project
from refactor.plan import Place
from refactor.rewrites.pattern.code_patterns import CodePattern
from refactor.rewrites.pattern.matcher import Finder, Lookups
from refactor.rewrites.pattern.matches import Match
from refactor.rewrites.pattern.rewrite import Malformed, Rewrite
from refactor.rewrites.replacements.names import looked_up
from refactor.syntax.cpp.blocks import Scope, blocks_around, head_before
from refactor.syntax.cpp.declarations import class_head
from refactor.syntax.cpp.members import with_members
from refactor.syntax.cpp.neighbours import code_between, text_after, text_before
from refactor.syntax.cpp.outline import outline
from refactor.syntax.cpp.signatures import read_signature
from refactor.syntax.preprocessor.tokens import encode
from refactor.syntax.source import Source


def matches_in_own_text(pattern: CodePattern) -> list[Match]:
    """Find where a pattern matches in its own replacement text."""
    # The text is read as one statement of a C++ file, with its placeholders as plain names.
    text = pattern.rewrite.text.replace("$", "_")
    # The file's name only selects C++. Empty `Lookups` take no name for a type or a macro.
    return Finder(pattern, Source("a.cc", encode(f"{text};")), Lookups()).find().matches


def as_pattern(text: str) -> CodePattern | None:
    """Parse a text as a pattern of code, or give None if it is none."""
    with suppress(Malformed):
        return CodePattern(Rewrite(text, ""))
    return None


def _helpers_of(source: Source, functions: Sequence[range]) -> list[range]:
    """Find the file's functions that `functions` call by name, directly or through one another.

    The type of `a` in `a.f()` is not known, so every member `f` of the file counts.
    """
    if not functions:
        return []
    bodies: dict[str, list[range]] = defaultdict(list)
    scope_of: dict[range, str] = {}  # the innermost class or namespace that each belongs to
    free: set[range] = set()
    for item, outer in with_members(outline(source), outer=()):
        signature = read_signature(item.tokens)
        if signature and signature.has_body:
            *_, scope, name = ("", *item.namespace, *signature.names)
            bodies[name].append(extent := range(item.start, item.end))
            scope_of[extent] = scope
            if not outer and len(signature.names) == 1:
                free.add(extent)

    def callees(caller: range) -> Iterator[range]:
        code = [token.text for token in code_between(source, caller.start, caller.stop)]
        body = code[code.index("{") :] if "{" in code else []
        for name in looked_up(body):
            if name.is_called:
                wanted = name.qualifier or scope_of.get(caller)
                found = bodies.get(name.text, ())
                yield from (
                    extent for extent in found if extent in free or scope_of[extent] == wanted
                )
        for sign, member in pairwise(body):
            if sign in (".", "->"):
                yield from (extent for extent in bodies.get(member, ()) if extent not in free)

    return list(reachable_from(functions, callees))


def _declares_constructor(source: Source, match: Match) -> bool:
    """Whether what looks like a call, such as `P(int);`, starts a member of the class `P`."""
    if text_before(source, match.start) not in ("{", ";", "}", ":"):
        return False
    block = next(blocks_around(source, match.start), None)
    if not block or block.scope is not Scope.CLASS:
        return False
    is_first_word = not head_before(source, match.start)  # unlike after the `:` of `a ? b : P()`
    return is_first_word and block.name == text_after(source, match.start)


class MatchFilter:
    """Picks out the matches of one pattern that must not be rewritten."""

    def __init__(self, project: Project, pattern: CodePattern) -> None:
        """Prepare to pick out the matches that must not be rewritten.

        Two sorts are listed for the report: those where a name means a local (`namesakes`), and
        those in a function that the new text's own function calls (`in_helpers`).
        """
        self._project, self._pattern = project, pattern
        # The names that the compiler looks up: the pattern's, and those that only the text has.
        self._old_names, self._new_names = (
            [name for name in looked_up([e.text for e in side]) if name.text in wanted]
            for side, wanted in (
                (pattern.elements, {e.text for e in pattern.elements if not e.family}),
                (pattern.text_elements, pattern.new_words),
            )
        )
        self._is_hidden_at_a_use = cache(self._find_if_hidden_at_a_use)
        self.namesakes: list[Place] = []
        self.in_helpers: list[Place] = []

    @cached_property
    def new_macros(self) -> list[str]:
        """The macros that the new text uses and the pattern does not."""
        return sorted(filter(self._project.bindings.is_macro, self._pattern.new_words))

    @cached_property
    def new_project_names(self) -> tuple[str, ...]:
        """The macros and declared names of the project that only the replacement text uses."""
        declarations = self._project.declarations
        declared = (
            name.text
            for name in self._new_names
            # The text has the name bare, or qualified by the namespace that declares it.
            if any(name.qualifier in (None, d.owner) for d in declarations.in_namespaces(name.text))
        )
        return tuple(sorted({*self.new_macros, *declared}))

    @cached_property
    def _files_with_new_names(self) -> set[str]:
        """The files whose code has a name that only the replacement text uses."""
        names, project = self._pattern.new_words.difference(self.new_macros), self._project
        return {o.path for o in project.macros.occurrences(names, project.code_paths) if o.is_code}

    @cached_property
    def _words_of_new_macros(self) -> set[str]:
        """The macros that the new text uses, and all the words that those expand to."""
        definitions = self._project.bindings.definitions
        return set(
            reachable_from(
                self.new_macros, lambda n: (w for d in definitions(n) for w in d.value or ())
            )
        )

    @cached_property
    def _pattern_of_results(self) -> CodePattern | None:
        """The new text as a pattern, which finds the results of earlier runs.

        It is None unless the text holds a match of the pattern, as with `f($X)=>g(f($X))`.
        """
        pattern = self._pattern
        return as_pattern(pattern.rewrite.text) if matches_in_own_text(pattern) else None

    def to_rewrite(
        self, source: Source, matches: Sequence[Match], lookups: Lookups
    ) -> Iterator[Match]:
        """Yield the matches that are to be rewritten.

        One inside a function that the new text calls is spared, or that would call itself. So is
        one in the helpers of such a function.
        """
        if not matches:
            return
        definitions = list(self._functions_named_by_text(source))
        spared = [*definitions, *self._classes_named_by_pattern(source)]
        helpers = _helpers_of(source, definitions)
        already_rewritten = set(self._inside_earlier_results(source, matches, lookups))
        for match in matches:
            directive = source.directive_at(match.start)
            macro = source.macro_of(directive) if directive and self.new_macros else None
            # A macro that the new text uses must not come to use that text itself.
            if match in already_rewritten or (
                macro and macro.name.text in self._words_of_new_macros
            ):
                continue
            is_exempt = source.is_exempt(match.start) or source.is_exempt(match.end - 1)
            if is_exempt or any(match.start in span for span in spared):
                continue
            if _declares_constructor(source, match):
                continue
            if any(match.start in span for span in helpers):
                self.in_helpers.append(self._project.place(source.path, match.start))
            elif self._is_shadowed(source, match):
                self.namesakes.append(self._project.place(source.path, match.start))
            else:
                yield match

    def _inside_earlier_results(
        self, source: Source, matches: Sequence[Match], lookups: Lookups
    ) -> Iterator[Match]:
        """Yield the matches inside the text that an earlier run wrote, outside its placeholders."""
        starts = [match.start for match in matches]
        if self._pattern_of_results:
            for done in Finder(self._pattern_of_results, source, lookups).find().matches:
                held = [range(binding.start, binding.end) for binding in done.bindings]
                for match in matches[
                    bisect_left(starts, done.start) : bisect_left(starts, done.end)
                ]:
                    is_held = any(match.start in span and match.end <= span.stop for span in held)
                    if (match.start, match.end) != (done.start, done.end) and not is_held:
                        yield match

    def _is_shadowed(self, source: Source, match: Match) -> bool:
        """Whether a name in the pattern means a local or a member at this match.

        That counts only if a namespace of the project declares the name too: the pattern means
        that.
        """
        declarations, directive = self._project.declarations, source.directive_at(match.start)
        macro = source.macro_of(directive) if directive else None
        for name in self._old_names:
            # No local or member can hide a qualified name or a macro.
            if name.qualifier is not None or self._project.bindings.is_macro(name.text):
                continue
            # An operand that the new text keeps, as `n` in `f(n)=>g(n)`, may mean anything.
            is_kept = any(element.text == name.text for element in self._pattern.text_elements)
            if is_kept and not (name.is_called or self._pattern.is_name):
                continue
            if declarations.in_namespaces(name.text) and (
                self._is_hidden_at(name.text, source, match.start)
                or (macro and self._is_hidden_at_a_use(name.text, macro.name.text))
            ):
                return True
        return False

    def _is_hidden_at(self, name: str, source: Source, offset: int) -> bool:
        """Whether a name means a local or a member at a place."""
        declarations, place = self._project.declarations, (source, offset)
        return bool(declarations.local(name, *place) or declarations.member(name, *place))

    def _find_if_hidden_at_a_use(self, name: str, macro: str) -> bool:
        """Whether a name in a macro's body means a local or a member where the macro is used."""
        if all(found.scope is Scope.NAMESPACE for found in self._project.declarations.of(name)):
            return False
        uses = uses_through_other_macros(self._project, [macro])
        return any(self._is_hidden_at(name, use.source, use.start) for use in uses)

    def _classes_named_by_pattern(self, source: Source) -> Iterator[range]:
        """If the pattern is just a name, yield the extent of each class of that name.

        A class keeps its name, so its constructors do.
        """
        if self._pattern.is_name:
            for item in outline(source):
                head = class_head(item.tokens)
                if head and head.name[-1] == self._pattern.elements[-1].text:
                    yield range(item.start, item.end)

    def _functions_named_by_text(self, source: Source) -> Iterator[range]:
        """Yield the extent of each function that the new text names, or whose class it names.

        A functor must not come to call itself.
        """
        if source.path not in self._files_with_new_names:
            return
        for item, outer in with_members(outline(source), outer=()):
            signature = read_signature(item.tokens)
            names = signature.names if signature and signature.has_body else ()
            # A full name: for `f` in the body of `ns::A`, `item.namespace` is (ns, A). The empty
            # name is the global scope, so that each name has a scope before it.
            path = ("", *item.namespace, *names)
            candidates = [path] if names else []
            if outer or len(names) > 1:
                # It is a member, even a variable with an initializer, so its class counts too.
                candidates.append(path[:-1] if names else path)
            if any(self._is_named_by_text(*full[-2:]) for full in candidates if len(full) > 1):
                yield range(item.start, item.end)

    def _is_named_by_text(self, scope: str, name: str) -> bool:
        """Whether the new text refers to `name` of the namespace or class `scope`."""
        looked_for = [new_name for new_name in self._new_names if new_name.text == name]
        if not looked_for:  # the text may still have it, as `f` in `a.f()` or `A` in `A::g()`
            return name in self._pattern.new_words
        # A qualifier may be an alias of `scope`, unless it is known to have that name itself. An
        # empty one is a leading `::`, for the global scope.
        homes = {"", *(found.owner for found in self._project.declarations.in_namespaces(name))}
        return any(
            new_name.qualifier == scope or new_name.qualifier not in homes
            for new_name in looked_for
        )
