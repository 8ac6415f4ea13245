"""Rewrites the matches of a pattern of code, file by file."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import partial

from refactor.codes import FindingCode
from refactor.model.project import Project
from refactor.plan import Attention, Claims, Edit, Finding, Place, Proof, Severity, splice
from refactor.rewrites.left import BY_HAND, Left
from refactor.rewrites.pattern.arguments import check_arguments
from refactor.rewrites.pattern.code_patterns import Category, CodePattern
from refactor.rewrites.pattern.match_filter import MatchFilter
from refactor.rewrites.pattern.matcher import Finder, Lookups
from refactor.rewrites.pattern.matches import Match
from refactor.rewrites.pattern.rewrite import Rewrite
from refactor.rewrites.replacements.replacement import Part, Replacement, Written
from refactor.rewrites.replacements.template_layout import fill, needs_space
from refactor.rewrites.replacements.writer import Writer
from refactor.syntax.source import Source


class CodeRewriter:
    """Takes one pattern through the files that it is given."""

    def __init__(self, project: Project, rewrite: Rewrite, *, allows_side_effects: bool) -> None:
        """Parse the rewrite's pattern, and start with no matches found."""
        self._project, self._pattern = project, CodePattern(rewrite)
        self._writer = Writer(project, allows_side_effects=allows_side_effects)
        self._filter = MatchFilter(project, self._pattern)
        self._message = f"{rewrite.pattern} -> {rewrite.text}".replace("\n", " ")
        self._near_misses: list[Place] = []
        self._in_conditions: list[Place] = []
        self.has_matched = False

    def findings(self, source: Source) -> Iterator[Finding]:
        """Yield a change for each match in a file, and a warning for each that is left.

        Near misses, and the matches that are left in an `#if`, are kept for the notes of `doubts`.
        """
        project, lookups = self._project, self._name_lookups(source)
        finder = Finder(self._pattern, source, lookups).find()
        self.has_matched |= bool(finder.matches or finder.unparsed)
        for offset in (offset for offset in finder.unparsed if not source.is_exempt(offset)):
            message = "left this: its tokens fit the pattern, but the code around it does not parse"
            yield project.warning(
                FindingCode.UNKNOWN_CONTEXT, source.path, offset, message, BY_HAND
            )
        self._near_misses += (
            project.place(source.path, offset, label=self._pattern.elements[0].text)
            for offset in finder.near_misses
            if not source.is_exempt(offset)
        )
        matches = list(self._filter.to_rewrite(source, finder.matches, lookups))
        file = _FileRewriter(self._pattern, self._writer, source, matches)
        for match, written in file.rewritten(0, len(source.data)):
            yield self._finding_for_match(source, match, written)
        for match, reason in file.left.items():
            directive = source.directive_at(match.start)
            if directive and directive.keyword != "define":  # it is in an `#if`
                self._in_conditions.append(project.place(source.path, match.start))
            else:
                code, message = (
                    reason.code or FindingCode.NOT_REWRITTEN,
                    f"left this match: {reason}",
                )
                yield project.warning(code, source.path, match.start, message, reason.advice)

    def _name_lookups(self, source: Source) -> Lookups:
        """Give the matcher the project's answers on which names are types or macros."""
        project = self._project

        def is_type(name: str, offset: int) -> bool:
            """Whether a name is surely a type here, so that `(name) - 1` is a cast."""
            declarations, directive = project.declarations, source.directive_at(offset)
            macro = source.macro_of(directive) if directive else None
            if macro and name in (macro.parameters or ()):
                return False
            nearest = declarations.local(name, source, offset)
            if nearest := nearest or declarations.member(name, source, offset):
                return nearest.is_type
            has_value = any(not found.is_type for found in declarations.in_namespaces(name))
            return not has_value and declarations.is_type(name, source, offset)

        return Lookups(is_type, project.bindings.is_macro, project.bindings.may_precede_statement)

    def doubts(self) -> Iterator[Finding]:
        """Yield one note for each cause that something like a match was left."""
        for places, message in (
            (self._near_misses, "left this: its tokens fit, but it does not read as the pattern"),
            (self._in_conditions, "left this in an #if, which could not read the new text"),
            (self._filter.namesakes, "left this: the name stands for a member or a local here"),
            (self._filter.in_helpers, "left this: the new text would come to call itself here"),
        ):
            if places:
                first, *others = places
                yield Finding(
                    Severity.NOTE,
                    message,
                    first,
                    BY_HAND,
                    tuple(others),
                    code=FindingCode.NOT_REWRITTEN,
                )

    def _finding_for_match(self, source: Source, match: Match, written: Written) -> Finding:
        """Make the finding for one match. Where the text is empty, a line left blank goes too."""
        start, end, text, keeps_tokens = written
        if not text and not source.data[(line := source.line_start(start)) : start].strip():
            is_alone = not source.data[end : source.next_line(end)].strip()
            start, end = (line, source.next_line(end)) if is_alone else (start, end)
        # A new comma might split an argument of a macro around the match.
        has_new_comma = text.count(b",") > source.data.count(b",", start, end)
        proof = Proof.SAME_TOKENS if keeps_tokens else Proof.BUILDS
        return Finding(
            Severity.CHANGE,
            self._message,
            self._project.place(source.path, match.start, match.end),
            edits=(Edit(source.path, start, end, text, proof),),
            group=f"{source.path}:{start}",
            attention=None if keeps_tokens else Attention.REWRITTEN,
            code=FindingCode.REWRITTEN,
            claims=Claims(
                needs=self._filter.new_project_names,
                # `macros` are those that the new text uses and the pattern does not.
                needs_no_self_check=not self._filter.new_macros and not has_new_comma,
            ),
        )


class _FileRewriter:
    """Writes the matches of one file, the inner ones first."""

    def __init__(
        self, pattern: CodePattern, writer: Writer, source: Source, matches: Sequence[Match]
    ) -> None:
        self._pattern, self._writer, self._source, self._matches = pattern, writer, source, matches
        self._written: dict[Match, Written] = {}
        self.left: dict[Match, Left] = {}

    def rewritten(
        self, start: int, end: int, outer: Match | None = None
    ) -> Iterator[tuple[Match, Written]]:
        """Yield each outermost match that changes between two offsets, with its new text.

        If a match is left, those inside it count. `outer` is the match whose placeholder is being
        filled, and is skipped.
        """
        first, last = (bisect_left(self._matches, at, key=lambda m: m.start) for at in (start, end))
        for match in self._matches[first:last]:
            if match == outer or match.start < start or match.end > end:
                continue
            written = self._written_for(match)
            if written and written.text != self._source.data[written.start : written.end]:
                yield match, written
                start = written.end

    def _written_for(self, match: Match) -> Written | None:
        """Give a match's new text, or None with the cause in `left`. Each is written only once."""
        if match not in self._written and match not in self.left:
            try:
                self._written[match] = self._write_match(match)
            except Left as reason:
                self.left[match] = reason
        return self._written.get(match)

    def _write_match(self, match: Match) -> Written:
        """Fill the text in for one match, and have the writer fit it in. May raise Left."""
        pattern, source = self._pattern, self._source
        # A binding's or a match's `kind` is tree-sitter's name for its node, as `type_descriptor`.
        held = [
            Part(name, start, end, is_list=name.startswith("$$$"), is_type="type" in kind)
            for name, start, end, kind in match.bindings
        ]
        template = pattern.template_for(match.family_part)
        span = range(match.start, match.end)
        filled = fill(template, source, span, held, partial(self._text_of, match))
        # A call may parse as a type. A `typedef` has "type" in its kind, but is a declaration.
        is_type = pattern.category is Category.TYPE or (
            "type" in match.kind and not (pattern.call or pattern.is_keyword_declaration)
        )
        held = [part for part in held if part.start < part.end]  # drop the empty lists
        replacement = Replacement(source, match.start, match.end, held, filled, is_type)
        check_arguments(self._writer.project, pattern, replacement)
        start, end, text, keeps_tokens = self._writer.write(replacement)
        # Keep the text from running together with a neighbour into one token.
        before, after = source.data[max(0, start - 2) : start], source.data[end : end + 2]
        text = (b" " if needs_space(before, text) else b"") + text
        text += b" " if needs_space(text or before, after) else b""
        return Written(start, end, text, keeps_tokens)

    def _text_of(self, outer: Match, part: Part) -> bytes:
        """Give what a placeholder holds, with the matches inside it rewritten."""
        inner = self.rewritten(part.start, part.end, outer)
        # These edits are only spliced into a text, so they need no path.
        edits = (Edit("", written.start, written.end, written.text) for _, written in inner)
        return splice(self._source.data, edits, part.start, part.end)
