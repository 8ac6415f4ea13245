"""Why a match cannot be rewritten where it stands."""

from collections import Counter
from contextlib import suppress
from itertools import takewhile

from refactor.model.expansions import macros_at, variants
from refactor.model.project import Project
from refactor.rewrites.pattern.code_patterns import Category
from refactor.rewrites.pattern.grouping import splits_an_argument
from refactor.rewrites.pattern.macro_bodies import MacroBodies
from refactor.rewrites.pattern.matching import Binding, Match
from refactor.rewrites.pattern.template import Template
from refactor.syntax.cpp.context import Position, Statement, Statements
from refactor.syntax.cpp.neighbours import text_after, text_before, tokens_after
from refactor.syntax.preprocessor.expansion import Expander, ExpansionPastLimit
from refactor.syntax.preprocessor.lexemes import lexemes_of
from refactor.syntax.preprocessor.tokens import bare_commas, decode, words_of
from refactor.syntax.source import Source


def obstacle_to(project: Project, template: Template, source: Source, match: Match) -> str | None:
    if source.directive_at(match.start):
        obstacle = _in_a_macro(template, source, match)
    else:
        obstacle = _directive_inside(template, source, match)
    obstacle = obstacle or _capture(template, source, match)
    obstacle = obstacle or (
        _as_a_type(project, template, source, match) if template.is_type else None
    )
    if obstacle or not template.counts_arguments:
        return obstacle
    for binding in match.bindings:
        if not binding.name.startswith("$$$") and _may_be_several(project, source, binding):
            return f"`{decode(source.data[binding.start : binding.end])}` may be several arguments"
    return None


def statement_obstacle(bodies: MacroBodies, source: Source, match: Match) -> str | None:
    """A macro of the text may be several statements, or an `if` that takes the next `else`."""
    if not (kinds := bodies.new_statements - {Statements.ONE}):
        return None
    end = match.end - source.data.endswith(b";", match.start, match.end)
    statement = Statement.around(source, match.start, end)
    if statement.position is Position.OPERAND:
        return "it is an operand, and the new macro is a statement"
    is_misread = Statements.SEVERAL in kinds or statement.is_followed_by_else
    if statement.position is Position.BODY and is_misread:
        return "it is a body without braces, and the new macro is not one whole statement"
    return None


def _as_a_type(project: Project, template: Template, source: Source, match: Match) -> str | None:
    """No parentheses can keep a type whole."""
    if splits_an_argument(project, source, match, decode(template.data)):
        return "the comma in the new type would give a macro another argument"
    if not template.data.endswith((b"*", b"&")) or source.data[match.end - 1] in b"*&":
        return None
    before, after = text_before(source, match.start), text_after(source, match.end)
    if before in ("const", "volatile") or after == "(":
        return f"the new type would not stay whole beside this `{'(' if after == '(' else before}`"
    ahead = (token.text for token in tokens_after(source, match.end))
    rest = list(takewhile(lambda word: word not in (";", "{"), ahead))
    is_in_a_list = before in ("(", ",", "<")
    if not is_in_a_list and bare_commas(rest):
        return "the new type's * or & would go only to the first name that is declared here"
    return None


def _capture(template: Template, source: Source, match: Match) -> str | None:
    for binding in match.bindings if template.declared else ():
        if hidden := template.declared.intersection(
            words_of(decode(source.data[binding.start : binding.end]))
        ):
            return f"the text declares {min(hidden)}, which the match uses too"
    return None


def _in_a_macro(template: Template, source: Source, match: Match) -> str | None:
    pattern, directive = template.pattern, source.directive_at(match.start)
    macro = source.macro_of(directive) if directive else None
    if hidden := pattern.new_words.intersection((macro.parameters or ()) if macro else ()):
        return f"{min(hidden)} is a parameter of the macro that it stands in"
    is_whole_body = not text_before(source, match.start) and not text_after(source, match.end)
    is_statement = pattern.category is Category.STATEMENT and match.kind != "declaration"
    if is_whole_body and is_statement and pattern.statements is Statements.SEVERAL:
        return "the macro that it stands in would no longer be one statement"
    held = (source.data[binding.start : binding.end] for binding in match.bindings)
    if template.moves_lists and any(text.startswith(b"##") for text in held):
        return "its ## needs the comma before it"
    return None


def _directive_inside(template: Template, source: Source, match: Match) -> str | None:
    if b"#" not in source.data[match.start : match.end]:
        return None
    uses = Counter(hole.text for hole in template.holes)
    held = [range(b.start, b.end) for b in match.bindings if uses[b.name] == 1]
    inside = (d.start for d in source.directives if match.start < d.start < match.end)
    is_held = all(any(start in span for span in held) for start in inside)
    return None if is_held else "a directive stands inside it"


def _may_be_several(project: Project, source: Source, binding: Binding) -> bool:
    tokens = lexemes_of(decode(source.data[binding.start : binding.end]))
    directive = source.directive_at(binding.start)
    macro = source.macro_of(directive) if directive else None
    if macro and macro.is_variadic and tokens[-1].text == (macro.parameters or ())[-1]:
        return True
    name = tokens[0].text
    for variant in variants() if name.isupper() and project.bindings.is_macro(name) else ():
        with suppress(ExpansionPastLimit):
            expanded = Expander(macros_at(project, source, binding.start, variant)).expand(tokens)
            words = [token.text for token in expanded]
            if "<" not in words and bare_commas(words) > bare_commas([t.text for t in tokens]):
                return True
    return False
