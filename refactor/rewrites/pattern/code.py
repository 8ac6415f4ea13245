"""Rewrites the matches of a pattern of code, file by file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from refactor.codes import Code
from refactor.model.expansions import macros_at, variants
from refactor.model.includes import walk
from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.plan import Attention, Edit, Finding, Place, Proof, Severity
from refactor.rewrites.pattern.code_patterns import CodePattern
from refactor.rewrites.pattern.macro_bodies import MacroBodies
from refactor.rewrites.pattern.matching import Finder, Match
from refactor.rewrites.pattern.obstacles import obstacle_to, statement_obstacle
from refactor.rewrites.pattern.rewrite import Malformed, Rewrite
from refactor.rewrites.pattern.template import Template
from refactor.rewrites.pattern.writing import Writer
from refactor.rewrites.shared.effects import effects_changed, has_side_effect
from refactor.syntax.cpp.declarations import class_head
from refactor.syntax.cpp.members import with_members
from refactor.syntax.cpp.outline import outline
from refactor.syntax.cpp.signatures import read_signature
from refactor.syntax.preprocessor.expansion import Expander, ExpansionPastLimit
from refactor.syntax.preprocessor.lexemes import lexemes_of
from refactor.syntax.preprocessor.tokens import decode, encode
from refactor.syntax.source import Source

_BY_HAND = "Change it by hand, or exempt it."


def matches_in_own_text(pattern: CodePattern) -> list[Match]:
    text = pattern.rewrite.text.replace("$", "_")
    return Finder(pattern, Source("a.cc", encode(f"{text};"))).find().matches


def as_pattern(text: str) -> CodePattern | None:
    with suppress(Malformed):
        return CodePattern(Rewrite(text, ""))
    return None


class CodeRewriter:
    def __init__(self, project: Project, rewrite: Rewrite) -> None:
        self._project, self._pattern = project, CodePattern(rewrite)
        self._template = Template(self._pattern)
        self._message = f"{rewrite.pattern} -> {rewrite.text}".replace("\n", " ")
        self._new_words = self._pattern.new_words
        self._near_misses: list[Place] = []
        self.has_matched = False

    @cached_property
    def _uses(self) -> list[Occurrence]:
        """Those of the names that the text brings in."""
        return list(self._project.macros.occurrences(self._new_words, self._project.code_paths))

    @cached_property
    def _macros(self) -> tuple[str, ...]:
        return tuple(sorted({use.name for use in self._uses if use.defined_macro}))

    @cached_property
    def _naming(self) -> set[str]:
        return {use.path for use in self._uses if use.is_code and use.name not in self._macros}

    @cached_property
    def _called(self) -> set[str]:
        definitions = self._project.bindings.definitions
        return set(walk(self._macros, lambda n: (w for d in definitions(n) for w in d.value or ())))

    @cached_property
    def _wrapper(self) -> CodePattern | None:
        """The text as a pattern, if the pattern is a part of it: what that matches is done."""
        pattern = self._pattern
        return as_pattern(pattern.rewrite.text) if matches_in_own_text(pattern) else None

    def findings(self, source: Source) -> Iterator[Finding]:
        project, finder = self._project, Finder(self._pattern, source).find()
        self.has_matched |= bool(finder.matches or finder.unparsed)
        for offset in (offset for offset in finder.unparsed if not source.is_exempt(offset)):
            message = "left this: its tokens fit the pattern, but the code around it does not parse"
            yield project.warning(Code.UNKNOWN_CONTEXT, source.path, offset, message, _BY_HAND)
        self._near_misses += (
            project.place(source.path, offset, label=self._pattern.elements[0].text)
            for offset in finder.near_misses
            if not source.is_exempt(offset)
        )
        matches = []
        for match in self._not_spared(source, finder.matches) if finder.matches else ():
            if obstacle := obstacle_to(project, self._template, source, match):
                yield self._left(source, match, obstacle)
            else:
                matches.append(match)
        writer = Writer(project, self._template, source, matches)
        for match in writer.outermost(0, len(source.data)):
            yield from self._rewrite(source, writer, match)

    def _rewrite(self, source: Source, writer: Writer, match: Match) -> Iterator[Finding]:
        project, text = self._project, writer.text_for(match)
        if text == source.data[match.start : match.end]:
            return
        is_same = bool(self._macros) and self._expands_alike(source, match, text)
        bodies = None
        if self._macros and not is_same:
            bodies = MacroBodies(project, self._pattern.rewrite, source, match.start)
            if obstacle := statement_obstacle(bodies, source, match):
                yield self._left(source, match, obstacle)
                return
            if (careful := writer.through(bodies.templates).text_for(match)) != text:
                text, is_same = careful, self._expands_alike(source, match, careful)
        yield self._change(source, match, text, is_same=is_same)
        repeated = bodies.repeated if bodies else []
        if not is_same and (repeated or self._moves_effects):
            for inner in writer.within(match.start, match.end):
                yield from self._side_effects(source, inner, repeated)

    def _left(self, source: Source, match: Match, obstacle: str) -> Finding:
        message = f"left this match: {obstacle}"
        return self._project.warning(
            Code.NOT_REWRITTEN, source.path, match.start, message, _BY_HAND
        )

    def doubts(self) -> Iterator[Finding]:
        if self._near_misses:
            first, *others = self._near_misses
            message = "left this: its tokens fit, but it does not read as the pattern does"
            yield Finding(
                Severity.NOTE, message, first, _BY_HAND, tuple(others), code=Code.NOT_REWRITTEN
            )

    def _not_spared(self, source: Source, matches: Sequence[Match]) -> Iterator[Match]:
        """Spare what is exempt or done, and the definitions of all that the text calls."""
        spared = [*self._definitions_in(source), *self._own_class(source)]
        for done in Finder(self._wrapper, source).find().matches if self._wrapper else ():
            held = [range(binding.start, binding.end) for binding in done.bindings]
            inner = (m for m in matches if done.start <= m.start < done.end and m[:2] != done[:2])
            spared += (
                range(m.start, m.start + 1)
                for m in inner
                if not any(m.start in h and m.end <= h.stop for h in held)
            )
        for match in matches:
            directive = source.directive_at(match.start)
            macro = source.macro_of(directive) if directive and self._macros else None
            if macro and macro.name.text in self._called:
                continue
            is_exempt = source.is_exempt(match.start) or source.is_exempt(match.end - 1)
            if not is_exempt and not any(match.start in span for span in spared):
                yield match

    def _own_class(self, source: Source) -> Iterator[range]:
        """A class keeps its name, so its constructors do."""
        if self._pattern.is_name:
            for item in outline(source):
                head = class_head(item.tokens)
                if head and head.name[-1] == self._pattern.elements[-1].text:
                    yield range(item.start, item.end)

    def _definitions_in(self, source: Source) -> Iterator[range]:
        """A functor must not come to call itself."""
        names = self._new_words
        if source.path not in self._naming:
            return
        for item, outer in with_members(outline(source), ()):
            signature = read_signature(item.tokens)
            own = [*(signature.names if signature and signature.has_body else ())]
            if not names.isdisjoint(own[-2:] + [*item.namespace[-1:]] * bool(outer)):
                yield range(item.start, item.end)

    def _change(self, source: Source, match: Match, text: bytes, *, is_same: bool) -> Finding:
        proof = Proof.SAME_TOKENS if is_same else Proof.BUILDS
        start, end = match[:2]
        if not text and not source.data[(line := source.line_start(start)) : start].strip():
            is_alone = not source.data[end : source.next_line(end)].strip()
            start, end = (line, source.next_line(end)) if is_alone else (start, end)
        return Finding(
            Severity.CHANGE,
            self._message,
            self._project.place(source.path, match.start, match.end),
            edits=(Edit(source.path, start, end, text, proof),),
            group=f"{source.path}:{start}",
            attention=None if is_same else Attention.REWRITTEN,
            code=Code.REWRITTEN,
            needs=self._macros,
            is_plain=not self._macros and not self._template.moves_commas,
        )

    def _expands_alike(self, source: Source, match: Match, text: bytes) -> bool:
        sides = [lexemes_of(decode(own)) for own in (source.data[match.start : match.end], text)]
        for variant in variants():
            macros = macros_at(self._project, source, match.start, variant)
            try:
                old, new = ([t.text for t in Expander(macros).expand(side)] for side in sides)
            except ExpansionPastLimit:
                return False
            if old != new:
                return False
        return True

    @cached_property
    def _moves_effects(self) -> bool:
        old = [element.text for element in self._pattern.elements if element.is_placeholder]
        return old != [hole.text for hole in self._template.holes]

    def _side_effects(
        self, source: Source, match: Match, repeated: Sequence[str]
    ) -> Iterator[Finding]:
        """`repeated` are the placeholders that a macro of the text repeats."""
        held = {
            binding.name: source.data[binding.start : binding.end] for binding in match.bindings
        }
        uses = [*(hole.text for hole in self._template.holes), *repeated]
        order = [list(held).index(name) for name in uses]
        effects = list(effects_changed(list(held.values()), order))
        for number, (name, times) in enumerate(Counter(b.name for b in match.bindings).items()):
            if 0 < order.count(number) < times and has_side_effect(held[name]):
                effects.append(f"no longer repeats `{decode(held[name])}`")
        for effect in effects:
            message = f"this rewrite {effect}, which may have a side effect"
            yield self._project.warning(
                Code.SIDE_EFFECT, source.path, match.start, message, "Check it."
            )
