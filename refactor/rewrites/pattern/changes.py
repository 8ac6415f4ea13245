"""Takes one pattern through a project."""

from collections.abc import Iterator

from refactor.codes import FindingCode
from refactor.errors import UserError
from refactor.model.project import Project
from refactor.plan import Finding, Severity
from refactor.rewrites.pattern.code import CodeRewriter
from refactor.rewrites.pattern.code_patterns import CodePattern
from refactor.rewrites.pattern.conditions import ConditionRewriter
from refactor.rewrites.pattern.match_filter import as_pattern, matches_in_own_text
from refactor.rewrites.pattern.rewrite import Malformed, Rewrite
from refactor.rewrites.pattern.term_patterns import TermPattern
from refactor.syntax.languages import Language, may_be_cpp
from refactor.syntax.preprocessor.tokens import encode


def find_changes(
    project: Project, rewrite: Rewrite, *, is_new: bool, allows_side_effects: bool
) -> Iterator[Finding]:
    """Yield one pattern's changes in every file, and the warnings and notes that go with them.

    A rule `is_new` if it comes from the command line. Only then is the user told of code that
    nearly matches, or that nothing does.
    """
    rewriter: ConditionRewriter | CodeRewriter
    try:
        if rewrite.is_condition:
            rewriter = ConditionRewriter(project, rewrite)
        else:
            rewriter = CodeRewriter(project, rewrite, allows_side_effects=allows_side_effects)
    except Malformed as error:
        raise UserError(f"rewrite '{rewrite}': {error}", error.pointer) from None
    for path, _ in list(project.locate([rewrite.needle], filter(may_be_cpp, project.scope))):
        if (source := project.source(path)).language is not Language.CPP:
            continue
        findings = list(rewriter.findings(source))
        edit = next((edit for finding in findings for edit in finding.edits), None)
        if edit and project.obstacle(path):
            yield project.obstruction(path, edit.start)
        else:
            yield from findings
    # The doubts about a condition are warnings that a test may flip, so every run gives them.
    if is_new or rewrite.is_condition:
        yield from rewriter.doubts()
    if is_new and not rewriter.has_matched:
        # If the code has the new text's longest word, an earlier run may have rewritten everything.
        is_done = any(project.search([Rewrite(rewrite.text, "").needle], project.cpp_scope))
        severity = Severity.WARNING if project.is_whole and not is_done else Severity.NOTE
        yield Finding(severity, f"{rewrite.pattern} matches nothing", code=FindingCode.NO_MATCH)


def changes_own_text(rewrite: Rewrite) -> bool:
    """Whether a second run would rewrite the text that this pattern writes."""
    if rewrite.is_condition:
        return TermPattern(rewrite).matches_own_text
    pattern = CodePattern(rewrite)
    text = pattern.rewrite.text
    if not (matches := matches_in_own_text(pattern)):
        return False
    # With `f($X)=>g(f($X))`, a second run finds `g(f(x))` and leaves the `f(x)` in it. That fails
    # if the match is the whole text, as for a swap, or if the text does not parse as a pattern.
    is_whole = any(match.start == 0 and match.end >= len(encode(text)) for match in matches)
    return is_whole or not as_pattern(rewrite.text)
