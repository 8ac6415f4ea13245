"""The matches of a pattern that are not meant: done, exempt, namesakes, or what the text calls."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from refactor.model.includes import walk
from refactor.model.project import Project
from refactor.plan import Place
from refactor.rewrites.pattern.code_patterns import CodePattern
from refactor.rewrites.pattern.matcher import Finder, Lookups, Match
from refactor.rewrites.pattern.rewrite import Malformed, Rewrite
from refactor.rewrites.replacements.names import looked_up
from refactor.syntax.cpp.declarations import class_head
from refactor.syntax.cpp.members import with_members
from refactor.syntax.cpp.neighbours import code_between
from refactor.syntax.cpp.outline import outline
from refactor.syntax.cpp.signatures import read_signature
from refactor.syntax.preprocessor.tokens import encode
from refactor.syntax.source import Source


def matches_in_own_text(pattern: CodePattern) -> list[Match]:
    """Find where a pattern matches in its own replacement text."""
    text = pattern.rewrite.text.replace("$", "_")
    return Finder(pattern, Source("a.cc", encode(f"{text};")), Lookups()).find().matches


def as_pattern(text: str) -> CodePattern | None:
    with suppress(Malformed):
        return CodePattern(Rewrite(text, ""))
    return None


def _helpers_of(source: Source, functions: Sequence[range]) -> list[range]:
    """Find the free functions of a file that some others call, through however many."""
    if not functions:
        return []
    bodies: dict[str, list[range]] = defaultdict(list)
    for item in outline(source):
        signature = read_signature(item.tokens)
        if signature and signature.has_body and len(signature.names) == 1:
            bodies[signature.names[0]].append(range(item.start, item.end))

    def callees(caller: range) -> Iterator[range]:
        code = [token.text for token in code_between(source, caller.start, caller.stop)]
        body = code[code.index("{") :] if "{" in code else []
        for name in looked_up(body):
            if name.is_called:
                yield from (bodies.get(name.text, ()))

    return list(walk(functions, callees))


class Spared:
    """It serves one pattern."""

    def __init__(self, project: Project, pattern: CodePattern) -> None:
        self._project, self._pattern = project, pattern
        self._old_names, self._new_names = (
            [name for name in looked_up([e.text for e in side]) if name.text in wanted]
            for side, wanted in (
                (pattern.elements, {e.text for e in pattern.elements if not e.family}),
                (pattern.text_elements, pattern.new_words),
            )
        )
        self.namesakes: list[Place] = []
        self.in_helpers: list[Place] = []

    @cached_property
    def macros(self) -> list[str]:
        """Those that the text brings in."""
        return sorted(filter(self._project.bindings.is_macro, self._pattern.new_words))

    @cached_property
    def needed(self) -> tuple[str, ...]:
        """The project's own names that the text brings in."""
        declarations = self._project.declarations
        declared = (
            name.text
            for name in self._new_names
            if any(name.qualifier in (None, d.owner) for d in declarations.in_namespaces(name.text))
        )
        return tuple(sorted({*self.macros, *declared}))

    @cached_property
    def _naming(self) -> set[str]:
        """The files whose code has a name that the text brings in."""
        names, project = self._pattern.new_words.difference(self.macros), self._project
        return {o.path for o in project.macros.occurrences(names, project.code_paths) if o.is_code}

    @cached_property
    def _called(self) -> set[str]:
        """The macros that the new text uses, and all the words that those expand to."""
        definitions = self._project.bindings.definitions
        return set(walk(self.macros, lambda n: (w for d in definitions(n) for w in d.value or ())))

    @cached_property
    def _wrapper(self) -> CodePattern | None:
        """The text as a pattern, if the pattern is a part of it: what that matches is done."""
        pattern = self._pattern
        return as_pattern(pattern.rewrite.text) if matches_in_own_text(pattern) else None

    def others(self, source: Source, matches: Sequence[Match], lookups: Lookups) -> Iterator[Match]:
        """Yield the matches that are to be rewritten."""
        if not matches:
            return
        definitions = list(self._definitions_in(source))
        spared, helpers = [*definitions, *self._own_class(source)], _helpers_of(source, definitions)
        done = set(self._done(source, matches, lookups))
        for match in matches:
            directive = source.directive_at(match.start)
            macro = source.macro_of(directive) if directive and self.macros else None
            if match in done or (macro and macro.name.text in self._called):
                continue
            is_exempt = source.is_exempt(match.start) or source.is_exempt(match.end - 1)
            if is_exempt or any(match.start in span for span in spared):
                continue
            if any(match.start in span for span in helpers):
                self.in_helpers.append(self._project.place(source.path, match.start))
            elif self._has_namesake(source, match):
                self.namesakes.append(self._project.place(source.path, match.start))
            else:
                yield match

    def _done(self, source: Source, matches: Sequence[Match], lookups: Lookups) -> Iterator[Match]:
        """Yield the matches inside the text that an earlier run wrote, outside its placeholders."""
        starts = [match.start for match in matches]
        if self._wrapper:
            for done in Finder(self._wrapper, source, lookups).find().matches:
                held = [range(binding.start, binding.end) for binding in done.bindings]
                for match in matches[
                    bisect_left(starts, done.start) : bisect_left(starts, done.end)
                ]:
                    is_held = any(match.start in span and match.end <= span.stop for span in held)
                    if (match.start, match.end) != (done.start, done.end) and not is_held:
                        yield match

    def _has_namesake(self, source: Source, match: Match) -> bool:
        """Where the project has a function or a variable of that name, the pattern means that."""
        declarations = self._project.declarations
        for name in self._old_names:
            if name.qualifier is not None or self._project.bindings.is_macro(name.text):
                continue
            if not (name.is_called or self._pattern.is_name):
                continue
            if declarations.in_namespaces(name.text) and (
                declarations.local(name.text, source, match.start)
                or declarations.member(name.text, source, match.start)
            ):
                return True
        return False

    def _own_class(self, source: Source) -> Iterator[range]:
        """A class keeps its name, so its constructors do."""
        if self._pattern.is_name:
            for item in outline(source):
                head = class_head(item.tokens)
                if head and head.name[-1] == self._pattern.elements[-1].text:
                    yield range(item.start, item.end)

    def _definitions_in(self, source: Source) -> Iterator[range]:
        """Yield the extent of each function that the new text names, or whose class it names.

        A functor must not come to call itself.
        """
        if source.path not in self._naming:
            return
        for item, outer in with_members(outline(source), ()):
            signature = read_signature(item.tokens)
            names = signature.names if signature and signature.has_body else ()
            path = ("", *item.namespace, *names)
            # The function itself, and its class if it is a member.
            ends = [len(path)] if names else []
            if outer or names[1:]:
                ends.append(len(path) - bool(names))
            if any(self._is_named_by_text(*path[end - 2 : end]) for end in ends if end > 1):
                yield range(item.start, item.end)

    def _is_named_by_text(self, scope: str, name: str) -> bool:
        """Whether the new text refers to `name` of the namespace or class `scope`."""
        looked_for = [new_name for new_name in self._new_names if new_name.text == name]
        if not looked_for:  # as a member, or a qualifier
            return name in self._pattern.new_words
        return any(new_name.qualifier != "" or not scope for new_name in looked_for)
