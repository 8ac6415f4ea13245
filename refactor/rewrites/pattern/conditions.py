"""Rewrites the terms of conditions, and the comments that repeat them."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import partial

from refactor.codes import FindingCode
from refactor.model.definitions import Definition
from refactor.model.expansions import expansions_of
from refactor.model.macro_ranges import range_of
from refactor.model.project import Project
from refactor.model.system_macros import platforms_defining
from refactor.plan import Attention, Claims, Edit, Finding, Proof, Severity
from refactor.rewrites.pattern.rewrite import Rewrite
from refactor.rewrites.pattern.term_patterns import TermPattern, TermRewriter
from refactor.rewrites.shared.conditionals import as_directive, closing_comments, with_condition
from refactor.syntax.preprocessor.conditions import Branch, Conditional, Unbalanced, conditionals
from refactor.syntax.preprocessor.directives import Directive, operands
from refactor.syntax.preprocessor.expressions import Expression, expression_of, parse_expression
from refactor.syntax.preprocessor.ranges import can_hold
from refactor.syntax.preprocessor.tokens import decode, encode
from refactor.syntax.source import Source

_KEYWORD_OF_A_NAME = re.compile(rb"if(n)?def\b")
_Test = tuple[str, str]  # a term's operator, and its name


class ConditionRewriter:
    """Applies one pattern to the tests of `#if`s."""

    def __init__(self, project: Project, rewrite: Rewrite) -> None:
        """Parse the rewrite as a pattern for one term of an `#if`."""
        self._project, self._pattern = project, TermPattern(rewrite)
        self._needle = encode(rewrite.needle)
        self._message = f"{rewrite.pattern} -> {rewrite.text}"
        self._new_tests: dict[_Test, bool] = {}  # each with whether the old test was `defined(X)`
        self._new_name_by_old: dict[
            str, str
        ] = {}  # the new name that is tested in place of each old
        self.has_matched = False

    def findings(self, source: Source) -> Iterator[Finding]:
        """Yield the changes to a file's conditions.

        The edits to the comments on a conditional's `#else` and `#endif` join its first change.
        """
        try:
            groups = conditionals(source.directives)
        except Unbalanced as fault:
            place = self._project.place(source.path, fault.directive.start)
            message = f"cannot follow the conditionals: {fault}"
            yield Finding(
                Severity.ERROR, message, place, "Mend the file.", code=FindingCode.UNBALANCED
            )
            return
        for conditional in groups:
            changes = [
                f
                for branch in conditional.branches
                for f in self._findings_for_branch(source, conditional, branch)
            ]
            if changes and changes[0].edits:
                comments = self._edits_to_comments(source, conditional)
                changes[0] = changes[0]._replace(edits=(*changes[0].edits, *comments))
            yield from changes

    def _findings_for_branch(
        self, source: Source, conditional: Conditional, branch: Directive
    ) -> Iterator[Finding]:
        """Yield the change to one `#if`, `#ifdef` or `#elif`, or a warning if it must be left."""
        if branch.keyword == "else" or self._needle not in source.data[branch.rest : branch.end]:
            return
        if source.is_exempt(branch.start) or not operands(source.data, branch):
            return
        warning = partial(self._project.warning, path=source.path, offset=branch.start)
        data, tree = _parsed_test(source, branch)
        if not tree:
            message = "left this condition: it only parses once it is expanded"
            yield warning(FindingCode.UNKNOWN_CONTEXT, message=message, advice="Change it by hand.")
            return
        rewriter = TermRewriter(data, tree, self._pattern)
        new_test = rewriter.as_truth(tree)
        assert isinstance(new_test, bytes)  # it is a bool only where a term's truth is known
        self.has_matched |= bool(rewriter.replaced)
        old_names = {name for term, _ in rewriter.replaced for name in term.names}
        new_trees = [parsed for _, text in rewriter.replaced if (parsed := expression_of(text))]
        new_names = {name for new_tree in new_trees for name in new_tree.names}
        if not old_names or _guards_a_definition(source, conditional, branch, old_names, new_names):
            return
        # An `#undef` above that affects only the old macro would not affect the new test.
        undefined = self._undefined_above(source, branch, old_names ^ new_names)
        if undefined and undefined <= old_names:
            message = (
                f"left this condition: {min(undefined)} is undefined above, and the new test is not"
            )
            yield warning(FindingCode.NOT_REWRITTEN, message=message, advice="Change both by hand.")
            return
        self._record_for_warnings(rewriter.replaced, new_trees)
        is_first = branch.keyword.startswith("if")
        start, end, text = with_condition(source, branch, new_test, is_first=is_first)
        if text != source.data[start:end]:
            yield Finding(
                Severity.CHANGE,
                self._message,
                self._project.place(source.path, branch.start, branch.end),
                edits=(Edit(source.path, start, end, text, Proof.SAME_TOKENS),),
                group=f"{source.path}:{conditional.end.start}",
                attention=Attention.REWRITTEN,
                code=FindingCode.TEST_REWRITTEN,
                claims=Claims(needs=tuple(sorted(new_names - old_names)), needs_no_self_check=True),
            )

    def _undefined_above(self, source: Source, branch: Directive, names: set[str]) -> set[str]:
        """Pick the macros for which an `#undef` may be in force at a directive."""
        return {n for n in names if range_of(self._project, n).may_be_undone(source, branch.start)}

    def _record_for_warnings(
        self, replaced: Sequence[tuple[Expression, str]], new_trees: Sequence[Expression]
    ) -> None:
        """Record what a condition now tests, and in place of what. `doubts` later warns from that.

        `replaced` has each old term with its new text, and `new_trees` are those texts, parsed.
        """
        old_nodes = (node for term, _ in replaced for node in term.nodes())
        was_asked_if_defined = {node.text for node in old_nodes if node.operator == "defined"}
        for new_tree in new_trees:
            for term in new_tree.terms():
                self._new_tests[term.operator, term.text] = term.text in was_asked_if_defined
        for term, new_text in replaced:
            new_names = _names_in_condition(encode(new_text))
            # Each name that is dropped gets one of those that are added as its successor.
            if added := new_names - term.names:
                self._new_name_by_old |= dict.fromkeys(term.names - new_names, min(added))

    def _edits_to_comments(self, source: Source, conditional: Conditional) -> Iterator[Edit]:
        """Yield the edits to the comments that repeat a conditional's test, as `#endif  // A` does.

        One that has the `if` too follows every change. Any other changes only if its names do. A
        comment may say `A` for `defined(A)`.
        """
        for _, comment, tree in closing_comments(source, [*conditional.branches, conditional.end]):
            keyword = _KEYWORD_OF_A_NAME.search(source.data, comment.start, tree.start)
            if keyword and tree.operator == "name":
                yield from self._edits_to_ifdef_comment(source, keyword, tree)
                continue
            text = TermRewriter(source.data, tree, self._pattern, is_comment=True).as_truth(tree)
            repeats_directive = b"if" in source.data[comment.start : tree.start]
            is_changed = text != source.data[tree.start : tree.end]
            if isinstance(text, bytes) and (
                _names_in_condition(text) != tree.names or (repeats_directive and is_changed)
            ):
                if repeats_directive:
                    yield Edit(source.path, tree.start, tree.end, text, Proof.SAME_TOKENS)
                    continue
                # After `#ifndef A`, `// A` names the macro whatever the test's sign. So if
                # `defined(A)` becomes `!B`, the comment becomes `// B`.
                new = expression_of(decode(text))
                is_negation = new is not None and new.operator == "!"
                if is_negation and tree.operator == "name" and _is_lone_ifndef(conditional):
                    text = text.removeprefix(b"!")
                yield Edit(source.path, tree.start, tree.end, text, Proof.SAME_TOKENS)

    def _edits_to_ifdef_comment(
        self, source: Source, keyword: re.Match[bytes], name: Expression
    ) -> Iterator[Edit]:
        """Yield the edit that rewrites a comment such as `/* #ifdef A */` as its directive is."""
        is_negated = bool(keyword[1])  # the `n` of `ifndef`
        test = f"{'!' if is_negated else ''}defined({name.text})"
        tree = expression_of(test)
        text = TermRewriter(encode(test), tree, self._pattern).as_truth(tree) if tree else None
        # `as_truth` may give a bool by its type, but a TermRewriter only ever gives text.
        if isinstance(text, bytes) and text != encode(test):
            new = b" ".join(as_directive(text))
            yield Edit(source.path, keyword.start(), name.end, new, Proof.SAME_TOKENS)

    def doubts(self) -> Iterator[Finding]:
        """Warn where a macro's definition, or its lack, makes a new test differ from the old."""
        yield from self._undefined_successors()
        project, tests = self._project, self._new_tests
        # A term such as `A > 1` is recorded with an empty name, and is not checked.
        found = project.macros.definitions({name for _, name in tests if name})
        # `operator` is "defined" for a new test `defined(X)`, and "name" for a bare `X`.
        for (operator, name), was_defined_test in tests.items():
            for definition in found.get(name, ()):
                if how := _how_it_differs(project, definition, operator, was_defined_test):
                    message, advice = f"{name} is defined {how}", "Change this definition too."
                    yield project.warning(
                        FindingCode.TEST_FLIPS, definition.path, definition.start, message, advice
                    )

    def _undefined_successors(self) -> Iterator[Finding]:
        """Warn where tests of a defined macro now ask for one that nothing defines."""
        project, successors = self._project, self._new_name_by_old
        new = set(successors.values())
        known = {
            *project.macros.definitions(new),
            *project.defined_outside(new),
            *platforms_defining(new),
        }
        lost = [old for old, name in successors.items() if name not in known]
        for old, (first, *_) in project.macros.definitions(lost).items():
            message = f"{old} is defined here, but the tests now ask for {successors[old]}"
            advice = "Define that too. If a header from outside does, name its folder with -I."
            yield project.warning(FindingCode.NOT_DEFINED, first.path, first.start, message, advice)


def _how_it_differs(
    project: Project, definition: Definition, operator: str, was_defined_test: bool
) -> str | None:
    """Say how a definition makes the new test come out otherwise than the old, if it does.

    The new test is `defined(X)` or `X`, by `operator`. `was_defined_test` says that the old one was
    `defined(X)`.
    """
    directive = definition.source.directive_at(definition.start)
    keyword = directive.keyword if directive else ""
    # CMake writes `#cmakedefine01 X` as 0 or 1, and a bare `#cmakedefine X` with no value.
    is_zero = keyword == "cmakedefine01" or _may_be_zero(project, definition)
    is_bare = keyword == "cmakedefine" and definition.macro and not definition.macro.body
    if operator == "defined" and is_zero and not was_defined_test:
        return "as 0 here, or may be, which the new test of `defined` takes as true"
    if operator == "name" and (definition.value == [] or is_bare):
        return "with no value here, so the new test of its value does not compile"
    if operator == "name" and is_zero and was_defined_test:
        return "as 0 here, or may be, which the new test of its value takes as false"
    return None


def _is_lone_ifndef(conditional: Conditional) -> bool:
    return [branch.keyword for branch in conditional.branches] == ["ifndef"]


def _may_be_zero(project: Project, definition: Definition) -> bool:
    """Whether a definition's value can be 0 in an `#if`."""
    source, value = definition.source, " ".join(definition.value or ())
    # Only a real `#define` has a form. A value from a build file, as in `-DX=0`, is not expanded.
    texts = expansions_of(project, source, definition.start, value) if definition.form else [value]
    # The value can be 0 if `#if VALUE` can fail.
    return any(can_hold((Branch(text, holds=False),)) for text in texts if _is_condition(text))


def _is_condition(text: str) -> bool:
    """Whether a macro's value parses as a condition.

    `true` is excepted: `can_hold` takes it as unknown, as C may read it as 0, but in C++ it is 1.
    """
    expression = expression_of(text)
    return expression is not None and all(node.operator != "true" for node in expression.nodes())


def _names_in_condition(condition: bytes) -> set[str]:
    return tree.names if (tree := expression_of(condition.decode(errors="replace"))) else set()


def _guards_a_definition(
    source: Source, conditional: Conditional, branch: Directive, old: set[str], new: set[str]
) -> bool:
    """Whether a branch must keep its test, as it controls the definition of a macro in the rewrite.

    It is a default or an include guard if it tests whether an `old` macro is defined, and the next
    directive sets that. Or else the conditional sets one of the `new` macros.
    """
    directives, (first, *_), end = source.directives, *conditional
    following = directives[bisect_left(directives, branch) + 1]
    if any(following in source.macro_directives.get(name, ()) for name in old):
        return branch.keyword.endswith("def") or b"defined" in source.data[branch.rest : branch.end]
    settings = (d for name in new - old for d in source.macro_directives.get(name, ()))
    return any(first.start < directive.start < end.start for directive in settings)


def _parsed_test(source: Source, branch: Directive) -> tuple[bytes, Expression | None]:
    """Parse a directive's test, if it can be, and give the text that the tree's offsets count in.

    `#ifdef A` is read as `defined(A)`, and `#ifndef A` as `!defined(A)`.
    """
    tokens = operands(source.data, branch)
    if not branch.keyword.endswith("def"):
        return source.data, parse_expression(tokens)
    negation = "!" if branch.keyword.endswith("ndef") else ""
    text = encode(f"{negation}defined({tokens[0].text})")
    return text, expression_of(text.decode(errors="replace"))
