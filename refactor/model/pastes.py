"""The names that `##` puts together."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from refactor.model.expansions import final_uses, outermost_call, readings
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project
from refactor.syntax.cpp.neighbours import callees_around, text_after, text_before
from refactor.syntax.preprocessor.directives import Macro
from refactor.syntax.preprocessor.tokens import Token, UnreadableCall, code_tokens, read_arguments
from refactor.syntax.source import Source, per_source

_OPERAND = re.compile(rb"[\s\\]*(\w*)")
_SHORTEST_NEEDLE = 3  # a search for fewer letters finds too much, so it takes in what follows


class Paste(NamedTuple):
    source: Source
    macro: Macro
    operands: list[Token]

    @property
    def pieces(self) -> list[str | None]:
        """Its fixed words in order, with None for each run of parameters."""
        pieces: list[str | None] = []
        for token in self.operands:
            piece = None if token.text in (self.macro.parameters or ()) else token.text
            if piece is not None or pieces[-1:] != [None]:
                pieces.append(piece)
        return pieces

    @property
    def has_stem(self) -> bool:
        return any(piece and piece.strip("_,") for piece in self.pieces)

    @property
    def shape(self) -> str:
        """A pattern for what it can build, with a group for each piece."""
        return "".join(r"(\w*?)" if p is None else f"({re.escape(p)})" for p in self.pieces)


def _pastes_of(source: Source, macro: Macro) -> Iterator[Paste]:
    chain: list[Token] = []
    is_joined = False
    for token in macro.body:
        if token.text == "##":
            is_joined = True
            continue
        if not is_joined:
            if len(chain) > 1:
                yield Paste(source, macro, chain)
            chain = []
        chain.append(token)
        is_joined = False
    if len(chain) > 1:
        yield Paste(source, macro, chain)


@per_source
def _pastes_in(source: Source) -> list[Paste]:
    pasting = (d for d in source.directives if source.data.find(b"##", d.rest, d.end) >= 0)
    macros = filter(None, map(source.macro_of, pasting))
    return [paste for macro in macros for paste in _pastes_of(source, macro)]


def pastes_that_fit(
    project: Project, names: Collection[str]
) -> Iterator[tuple[Paste, re.Match[str]]]:
    """Yield each paste with a fixed word, and each name that it could build."""
    listed = "\n".join(["", *names, ""])
    encoded = listed.encode(errors="surrogateescape")
    for path, ends in project.locate(["##"], project.cpp_paths):
        data = project.read(path)
        if not any(_may_start_or_end_one(data, end, encoded) for end in ends):
            continue  # which spares scanning most files
        for paste in _pastes_in(project.source(path)):
            if paste.has_stem and all(piece in listed for piece in paste.pieces if piece):
                yield from ((paste, m) for m in re.finditer(f"(?m)^{paste.shape}$", listed) if m[0])


def _may_start_or_end_one(data: bytes, end: int, lines: bytes) -> bool:
    """Whether the `##` that ends at `end` has the start or the end of one of `lines` beside it."""
    before = _OPERAND.match(data[max(0, end - 200) : end - 2][::-1])
    after = _OPERAND.match(data, end)
    head, tail = before[1][::-1] if before else b"", after[1] if after else b""
    return bool(head.strip(b"_") and b"\n" + head in lines) or bool(tail and tail + b"\n" in lines)


def built_by(project: Project, pastes: Iterable[Paste]) -> set[str]:
    """Give all that is pasted where the project calls the macros that have these pastes."""
    uses = final_uses(project, {paste.macro.name.text for paste in pastes})
    calls = {outermost_call(project, use.source, use.start, use.end) for use in uses}
    expanders = (expander for call in calls for expander, _ in readings(project, call))
    return {joining.result.text for expander in expanders for joining in expander.pastes}


def first_pieces(
    project: Project, names: Iterable[str], matters: Callable[[str, str], bool]
) -> Iterator[Occurrence]:
    """Yield the words that a paste may complete to a name. `matters` is asked of each cut."""
    heads = {
        name[:cut]
        for name in names
        for cut in range(1, len(name))
        if name[:cut].strip("_") and matters(name[:cut], name[cut:])
    }
    needles = set()
    for head in heads:
        reach = len(head) - len(head.lstrip("_")) + _SHORTEST_NEEDLE
        if len(head) >= reach:
            needles.add(head[:reach])
        else:
            needles.update(
                head + ending for ending in (",", ")", "#", " #", " ,", " )", "\n", "\r")
            )
    for piece in project.macros.matching(needles, heads.__contains__, project.code_paths):
        if piece.is_code and (piece.role is Role.PASTED or _ends_operand(piece)):
            yield piece


def entangled(
    project: Project, uses: Iterable[Occurrence], renamed: Callable[[str], str]
) -> list[Occurrence]:
    """Pick the uses that a paste may make part of another name, which is not renamed alike."""
    suspects = [use for use in uses if use.is_code and (use.is_pasted or _is_edge_of_argument(use))]
    names = {use.name for use in suspects}
    lengths = set(map(len, names))

    def parts_of(word: str) -> set[str]:
        parts = {
            word[at : at + size] for size in lengths if size < len(word) for at in range(len(word))
        }
        return {
            part for part in parts & names if word.replace(part, renamed(part)) != renamed(word)
        }

    others = project.macros.matching(names, cache(parts_of), project.code_paths)
    parts = {
        part
        for word in {other.name for other in others if other.is_code}
        for part in parts_of(word)
    }
    return [use for use in suspects if use.name in parts or use.role is Role.TESTED]


def _is_edge_of_argument(use: Occurrence) -> bool:
    if (
        use.role not in (Role.EXPANDED, Role.TESTED)
        or (following := text_after(use.source, use.end)) == "("
    ):
        return False
    is_edge = following in (",", ")") or text_before(use.source, use.start) in ("(", ",")
    return is_edge and use.reads_value


def _ends_operand(piece: Occurrence) -> bool:
    if piece.role not in (Role.EXPANDED, Role.TESTED):
        return False
    return text_after(piece.source, piece.end) in ("", ",", ")")


def joined_arguments(piece: Occurrence) -> tuple[str, int] | None:
    """If a word opens a list of plain words, give them as one, and where the list ends."""
    _, group = next(callees_around(piece.source, piece.start), (None, None))
    if not group or text_before(piece.source, piece.start) != "(":
        return None
    words = [token.text for token in code_tokens(piece.source.data, piece.start, group.end - 1)]
    return ("".join(words[::2]), group.end - 1) if set(words[1::2]) == {","} else None


def names_that_pastes_may_build(project: Project, names: Collection[str]) -> set[str]:
    """This errs towards yes: a fixed stem, or an argument of a joining macro, is enough."""
    pastes = [
        paste for path in project.search(["##"]) for paste in _pastes_in(project.source(path))
    ]
    shapes = {paste.shape.replace("(\\w*?)", "\\w*") for paste in pastes if paste.has_stem}
    joiners = {p.macro.name.text for p in pastes if not p.has_stem and "," not in p.pieces}
    stems = set(arguments_of(project, joiners))
    fits = re.compile("|".join(shapes) or "(?!)").fullmatch
    return {
        name
        for name in names
        if fits(name)
        or any(name[:cut] in stems for cut in range(2, len(name)))
        or any(
            name[cut:] in stems and "_" in name[cut - 1 : cut + 1]
            for cut in range(1, len(name) - 1)
        )
    }


def arguments_of(project: Project, joiners: set[str]) -> Iterator[str]:
    """Yield the words that are passed to these macros, or to those that forward to them."""
    seen: set[str] = set()
    while pending := joiners - seen:
        seen |= pending
        for use in project.macros.occurrences(pending, project.cpp_paths):
            try:
                call = read_arguments(use.source.data, use.end)
            except UnreadableCall:
                continue
            outer = use.enclosing_macro
            for start, end in call.ranges if call and not use.is_definition else ():
                word = " ".join(token.text for token in code_tokens(use.source.data, start, end))
                if outer and word in (outer.parameters or ()):
                    joiners.add(outer.name.text)
                else:
                    yield word
