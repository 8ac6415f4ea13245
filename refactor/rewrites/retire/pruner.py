"""Drops the branches that are decided, and gives the others their new conditions."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from refactor.codes import FindingCode
from refactor.rewrites.retire.cuts import lines_of, surplus_indents
from refactor.rewrites.retire.splices import Splices
from refactor.rewrites.shared.conditionals import closing_comments, with_condition
from refactor.syntax.preprocessor.directives import Directive
from refactor.syntax.preprocessor.expressions import Expression
from refactor.syntax.source import Source

Verdict = bool | bytes | None  # a branch's truth, its new condition, or None if that stays


class Ruling(NamedTuple):
    """One branch of a conditional, with what is decided about it."""

    directive: Directive
    following: Directive
    verdict: Verdict


def rulings_on(
    branches: Sequence[Directive], end: Directive, verdict_of: Callable[[Directive], Verdict]
) -> list[Ruling]:
    """Decide each branch of a conditional. Those after one that is always taken are dead."""
    rulings, is_settled = [], False
    for directive, following in zip(branches, [*branches[1:], end], strict=True):
        verdict = not is_settled and (directive.keyword == "else" or verdict_of(directive))
        rulings.append(Ruling(directive, following, verdict))
        is_settled = is_settled or verdict is True
    return rulings


def loses_exempt_line(source: Source, rulings: Sequence[Ruling]) -> bool:
    """Whether a dead branch holds a line that a `pdrefactor:` comment protects."""
    # A ruling is one branch, from its directive to the next. False says that no build takes it.
    dead = (ruling for ruling in rulings if ruling.verdict is False)
    return any(
        source.has_exemption(opening.start, following.start) for opening, following, _ in dead
    )


class Pruner:
    """Edits the conditionals of one file."""

    def __init__(
        self, source: Source, splices: Splices, decide_comment: Callable[[Expression], bool | bytes]
    ) -> None:
        """Prepare to remove a file's decided branches.

        `decide_comment` simplifies the copy of a condition in a comment after `#else` or `#endif`.
        """
        self._source, self._splices, self._decide_comment = source, splices, decide_comment

    def prune(self, rulings: Sequence[Ruling], names: Collection[str]) -> None:
        """Cut a conditional's dead branches, and unwrap or rewrite those that are left."""
        source, end = self._source, rulings[-1].following
        for directive, following, verdict in rulings:
            if verdict is False:
                start, stop = lines_of(source, directive)[0], lines_of(source, following)[0]
                self._splices.cut_lines(start, stop, names, FindingCode.CONDITIONAL_RESOLVED)
        kept = [ruling for ruling in rulings if ruling.verdict is not False]
        if not kept or kept[0].verdict is True:
            self._unwrap_taken_branch(kept, end, names)
            return
        for ruling in kept:
            self._write_simpler_test(ruling, names, is_first=ruling is kept[0])
        self._update_comments([*(ruling.directive for ruling in kept), end], names)

    def _unwrap_taken_branch(
        self, kept: list[Ruling], end: Directive, names: Collection[str]
    ) -> None:
        """Remove the directives around the branch that is always taken, and their indent."""
        source, splices = self._source, self._splices
        for directive in (*(ruling.directive for ruling in kept), end):
            splices.cut_lines(*lines_of(source, directive), names, FindingCode.CONDITIONAL_RESOLVED)
        for directive, following, _ in kept:
            for start, end_of_gap, width in surplus_indents(source, directive, following):
                start = splices.first_free(start)  # past what an outer conditional removed
                if start + width <= end_of_gap:
                    splices.replace(
                        start, start + width, b"", names, FindingCode.CONDITIONAL_RESOLVED
                    )

    def _write_simpler_test(
        self, ruling: Ruling, names: Collection[str], *, is_first: bool
    ) -> None:
        """Give a branch its simpler test. An `#elif` becomes `#else` if true, or `#if` if first."""
        directive, _, verdict = ruling
        # `keyword` is the offset at which the keyword starts, as `rest` is the one just past it.
        keyword, replace = directive.rest - len(directive.keyword), self._splices.replace
        if isinstance(verdict, bytes):
            new = with_condition(self._source, directive, verdict, is_first=is_first)
            replace(*new, names, FindingCode.CONDITION_SIMPLIFIED)
        elif verdict is True and directive.keyword != "else":
            replace(keyword, directive.end, b"else", names, FindingCode.CONDITIONAL_RESOLVED)
        elif is_first and directive.keyword.startswith("elif"):
            replace(
                keyword,
                keyword + len("el"),
                text=b"",
                names=names,
                code=FindingCode.CONDITIONAL_RESOLVED,
            )

    def _update_comments(self, directives: list[Directive], names: Collection[str]) -> None:
        """Simplify the comments on `#else` and `#endif` as their conditions were, or drop them."""
        replace = self._splices.replace
        for directive, comment, tree in closing_comments(self._source, directives):
            if tree.names.isdisjoint(names):
                continue
            if isinstance(verdict := self._decide_comment(tree), bool):
                replace(
                    directive.rest,
                    comment.end,
                    text=b"",
                    names=names,
                    code=FindingCode.CONDITIONAL_RESOLVED,
                )
            elif verdict != self._source.data[tree.start : tree.end]:
                replace(tree.start, tree.end, verdict, names, FindingCode.CONDITION_SIMPLIFIED)
