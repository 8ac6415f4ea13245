"""Reads the errors of GCC, Clang, nvcc and MSVC, with the instantiations that led to them."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from refactor.syntax.cpp.signatures import Words, words
from refactor.syntax.logs.lines import lines_around_failures
from refactor.syntax.logs.linker import symbol_in
from refactor.syntax.logs.messages import Level, message_on
from refactor.syntax.logs.symbols import without_compiler_keywords
from refactor.syntax.preprocessor.tokens import Token, code_tokens, encode, split_list

# GCC says where it is before the errors, on a line with a file but no number.
_GCC_HEADING = re.compile(r"(?:[A-Za-z]:)?[^\s:][^:]*(?:\.\w+|/\w+): \D")
_EXCERPT = re.compile(r"\s*\d*\s+\|")
_CARET = re.compile(r"[\s|~]*\^[\s~]*")
_QUOTES_TO_SPACES = str.maketrans(dict.fromkeys("'\"\u2018\u2019\u201c\u201d«»", " "))


class CompileError(NamedTuple):
    """One error of a log."""

    path: str  # as the log spells it
    line: int
    message: str
    notes: list[str]  # a note that runs over several lines is one
    detail: str = ""  # the rest of nvcc's message, on the next line
    excerpt: tuple[str, str] | None = None  # the line of code, before the caret and from it on

    def arguments_of(self, template: str, parameters: Sequence[str]) -> dict[str, Words] | None:
        """Map a template's parameters to what they stood for, in the innermost instantiation of it.

        Give None if no note tells.
        """
        for note in self.notes:
            # A note quotes its code, which would otherwise be read as one literal.
            code = without_compiler_keywords(note).translate(_QUOTES_TO_SPACES)
            tokens = list(code_tokens(encode(code)))
            if template not in (texts := words(tokens)):
                continue
            after = tokens[texts.index(template) + 1 :]
            # A note may name them, as `[with T = int]`, or list them, as `f<int>`.
            named = dict(_template_arguments_in_note(after, parameters))
            listed = split_list(after, opening=0) if words(after[:1]) == ("<",) else None
            given = dict(zip(parameters, map(words, listed[0] if listed else ()), strict=False))
            # A listed argument that still holds a parameter, as in `f<T>`, tells nothing.
            found = {n: v for n, v in given.items() if set(v).isdisjoint(parameters)} | named
            if found:
                return found
        return None


def compile_errors(log: str) -> list[CompileError]:
    """Read each error with its notes.

    GCC's heading comes before an error, and other notes after.
    """
    errors: list[CompileError] = []
    heading: list[str] = []
    notes: list[str] = []
    lines = lines_around_failures(log)
    for index, line in enumerate(lines):
        if _EXCERPT.match(line):
            continue
        # GCC also says "error" where it only explains why a candidate does not fit.
        is_explanation = bool(errors) and any("In substitution of" in text for text in heading)
        message = message_on(line)
        if message and message.level is Level.ERROR and not symbol_in(line) and not is_explanation:
            # The error keeps this list, so later notes reach it. The empty note takes the indented
            # lines that follow.
            notes = [*heading, ""]
            path, following = message.path.replace("\\", "/"), lines[index + 1 : index + 4]
            # nvcc gives the operand or argument types on the next line.
            detail = next((text.strip() for text in following[:1] if "types are:" in text), "")
            excerpt = _quoted_code_split_at_caret(following)
            errors.append(
                CompileError(
                    path,
                    message.line,
                    message=message.complaint,
                    notes=notes,
                    detail=detail,
                    excerpt=excerpt,
                )
            )
        elif _GCC_HEADING.match(line):
            heading, notes = [line], []
        elif message or "instantiation of" in line:
            notes.append(line)
        elif notes and line[:1].isspace():
            notes[-1] += f" {line}"
    return errors


def _quoted_code_split_at_caret(lines: Sequence[str]) -> tuple[str, str] | None:
    """Split the line of code that a compiler quotes at the `^` below it, or give None."""
    for code, underline in pairwise(lines):
        if _CARET.fullmatch(underline):
            # The line number and `|` that may stand before the code are dropped.
            margin, column = underline.find("|") + 1, underline.index("^")
            return code[margin:column], code[column:]
    return None


def _template_arguments_in_note(
    tokens: Sequence[Token], parameters: Sequence[str]
) -> Iterator[tuple[str, Words]]:
    """Yield each of `parameters` with its value, from a note like `[with In = a; Out = b]`.

    Compilers separate these with `;` or with `,`.
    """
    texts = words(tokens)
    for start in range(2, len(texts)):
        if texts[start - 1] == "=" and texts[start - 2] in parameters:
            end, depth = start, 0
            while end < len(texts) and (depth or texts[end] not in (";", ",", "]")):
                depth += (texts[end] in ("<", "(", "[")) - (texts[end] in (">", ")", "]"))
                end += 1
            yield texts[start - 2], texts[start:end]
