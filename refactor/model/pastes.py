"""The names that `##` puts together."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from refactor.model.expansions import outermost_call, readings, uses_through_other_macros
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project
from refactor.syntax.cpp.neighbours import (
    callees_around,
    nearest_callee,
    text_after,
    text_before,
    tokens_after,
)
from refactor.syntax.preprocessor.directives import Macro
from refactor.syntax.preprocessor.tokens import Token, UnreadableCall, code_tokens, read_arguments
from refactor.syntax.source import Source, per_source

_OPERAND = re.compile(rb"[\s\\]*(\w*)")
_MOST_CALLS = 500  # of one macro
_SHORTEST_NEEDLE = 3
_ENDS_OF_BODY = ("\r", "\n", "\t", "  ", " \r", " \n", " /", "/")  # a macro's, before any comment


class Paste(NamedTuple):
    """The operands that `##` joins into one token."""

    source: Source
    macro: Macro
    operands: list[Token]

    @property
    def pieces(self) -> list[str | None]:
        """The operands' fixed words in order, with None for each run of parameters."""
        pieces: list[str | None] = []
        for token in self.operands:
            piece = None if token.text in (self.macro.parameters or ()) else token.text
            if piece is not None or pieces[-1:] != [None]:
                pieces.append(piece)
        return pieces

    @property
    def has_fixed_word(self) -> bool:
        """Whether some operand is fixed text other than `_` or `,`, as `LIB_` in `LIB_##name`."""
        return any(piece and piece.strip("_,") for piece in self.pieces)

    @property
    def shape(self) -> str:
        """A regular expression for the names that it can build, with a group for each piece.

        A piece is a fixed word, or None for parameters, which may stand for any word.
        """
        return "".join(r"(\w*?)" if p is None else f"({re.escape(p)})" for p in self.pieces)


def _pastes_of(source: Source, macro: Macro) -> Iterator[Paste]:
    """Yield each chain of tokens that `##` joins in a macro's body."""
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
    """List the chains of tokens that `##` joins in a file's `#define`s."""
    pasting = (d for d in source.directives if source.data.find(b"##", d.rest, d.end) >= 0)
    macros = filter(None, map(source.macro_of, pasting))
    return [paste for macro in macros for paste in _pastes_of(source, macro)]


def pastes_that_fit(
    project: Project, names: Collection[str]
) -> Iterator[tuple[Paste, re.Match[str]]]:
    """Yield each paste that has a fixed word, with a match for each name that it could build."""
    # With one name on each line, one search tries them all.
    listed = "\n".join(["", *names, ""])
    encoded = listed.encode(errors="surrogateescape")
    for path, ends in project.locate(["##"], project.cpp_paths):
        data = project.read(path)
        if not any(_may_start_or_end_a_name(data, end, encoded) for end in ends):
            continue  # which spares scanning most files
        for paste in _pastes_in(project.source(path)):
            if paste.has_fixed_word and all(piece in listed for piece in paste.pieces if piece):
                yield from ((paste, m) for m in re.finditer(f"(?m)^{paste.shape}$", listed) if m[0])


def _may_start_or_end_a_name(data: bytes, end: int, lines: bytes) -> bool:
    """Whether the word before a `##` starts one of some names, or the word after it ends one.

    The `##` ends at `end`. `lines` has the names, each between two newlines.
    """
    # The text before it is reversed, so that the same pattern can read it backwards.
    longest_operand = 200
    before = _OPERAND.match(data[max(0, end - longest_operand) : end - len(b"##")][::-1])
    after = _OPERAND.match(data, end)
    head, tail = before[1][::-1] if before else b"", after[1] if after else b""
    # Underscores alone would fit too many names, so they do not count as a word.
    return bool(head.strip(b"_") and b"\n" + head in lines) or bool(
        tail.strip(b"_") and tail + b"\n" in lines
    )


class BuiltNames:
    """Says which of some names the project's own calls put together, from a stem and arguments."""

    def __init__(self, project: Project, names: Collection[str]) -> None:
        """Find the macros whose `##` could put each of `names` together."""
        self._project = project
        self._built_by = cache(self._find_built_by)
        # The macros that may build each name. A very short fixed word is too little to go by.
        self._macros_by_built_name: dict[str, set[str]] = defaultdict(set)
        for paste, match in pastes_that_fit(project, names):
            if any(piece and not _is_short(piece) for piece in paste.pieces):
                built_name = match[0]
                self._macros_by_built_name[built_name].add(paste.macro.name.text)

    def __contains__(self, name: str) -> bool:
        """Whether expanding the project's calls shows that some `##` makes this name."""
        return any(
            name in self._built_by(macro) for macro in self._macros_by_built_name.get(name, ())
        )

    def _find_built_by(self, macro: str) -> set[str]:
        """Give the names that `##` makes when the project's calls of a macro are expanded."""
        project = self._project
        uses = islice(uses_through_other_macros(project, [macro]), _MOST_CALLS)
        calls = {outermost_call(project, use.source, use.start, use.end) for use in uses}
        expanders = (expander for call in calls for expander, _ in readings(project, call))
        return {joining.result.text for expander in expanders for joining in expander.pastes}


def stems_of_pastes(
    project: Project, names: Iterable[str], matters: Callable[[str, str], bool]
) -> Iterator[Occurrence]:
    """Yield the occurrences of words that `##` may complete to one of `names`: LIB_ for LIB_API.

    Each name is split in two at every position, and `matters` says which of those splits to try.
    """
    tails: dict[str, list[str]] = defaultdict(list)
    for name in names:
        for head, tail in ((name[:cut], name[cut:]) for cut in range(1, len(name))):
            if head.strip("_") and matters(head, tail):
                tails[head].append(tail)
    needles = {
        needle for head, endings in tails.items() for needle in _needles_for_head(head, endings)
    }
    for piece in project.macros.matching(needles, tails.__contains__, project.code_paths):
        if piece.is_code and _may_start(project, piece, tails[piece.name]):
            yield piece


def _is_short(head: str) -> bool:
    """Whether a part of a pasted name, such as `A_`, is too short and common to search for."""
    return len(head.lstrip("_")) < _SHORTEST_NEEDLE


def _needles_for_head(head: str, tails: list[str]) -> list[str]:
    """Give the strings to search for, to find where the word `head` may be pasted to a tail.

    A search for a few letters finds too much, so it takes in what must follow them: a `##`, or the
    end of an argument or a line. With one or two letters it takes in what comes before them too,
    unless some tail is as short: such a name is rare, and its head may stand anywhere.
    """
    letters = head.lstrip("_")
    if len(letters) > _SHORTEST_NEEDLE:
        return [letters[: _SHORTEST_NEEDLE + 1]]  # one needle serves all heads that start so
    pasted = [f"{letters}#", f"{letters} #"]
    if not _is_short(head) or any(map(_is_short, tails)):
        return pasted + [letters + ending for ending in ",)\r\n\t /"]
    as_argument = [f"{sign}{head}{ending}" for sign in "( \t" for ending in (",", " ,", ")")]
    as_body = [f"{blank}{head}{ending}" for blank in " \t" for ending in _ENDS_OF_BODY]
    return pasted + as_argument + as_body


def _may_start(project: Project, piece: Occurrence, tails: list[str]) -> bool:
    """Whether `##` may join a word to one of `tails`: it is in a paste, or is an argument.

    Short words are everywhere, so such a word must also go to a macro that may paste it.
    """
    if piece.role is Role.PASTED:
        pastes = (p for p in _pastes_in(piece.source) if p.operands[0].start == piece.start)
        return any(
            re.fullmatch(paste.shape, piece.name + tail) for paste in pastes for tail in tails
        )
    # The next two tokens. An empty one means that nothing follows, as at the end of a body.
    following = [token.text for token in islice(tokens_after(piece.source, piece.end), 2)] or [""]
    if piece.role not in (Role.EXPANDED, Role.TESTED) or following[0] not in ("", ",", ")"):
        return False
    if not following[0] or not _is_short(piece.name):
        return True
    callee = nearest_callee(piece.source, piece.start)
    if project.bindings.is_macro(callee):
        return project.bindings.may_paste_or_quote(callee)
    # Of any other callee, the next argument must start a tail, as in `CAT(a, _API)`.
    is_before_tail = following[0] == "," and any(t.startswith(following[-1]) for t in tails)
    return is_before_tail or bool(project.outside_definitions(callee))


def uses_pasted_into_other_names(
    project: Project, uses: Iterable[Occurrence], renamed: Callable[[str], str]
) -> list[Occurrence]:
    """Pick the uses that a paste may make part of another name, which is not renamed alike.

    Renaming only A to B makes `CAT(A, _X)` build B_X, while other code still says A_X. The suspects
    stand beside a `##` or at the edge of an argument. One in a condition always counts.
    """
    suspects = [use for use in uses if use.is_code and (use.is_pasted or _is_edge_of_argument(use))]
    names = {use.name for use in suspects}
    lengths = set(map(len, names))

    def parts_of(word: str) -> set[str]:
        # The suspects' names in a longer word, if renaming just that part gives another result than
        # renaming the word.
        parts = {
            word[at : at + size] for size in lengths if size < len(word) for at in range(len(word))
        }
        return {
            part
            for part in parts & names
            if "".join(map(renamed, word.partition(part))) != renamed(word)
        }

    # A paste matters only if the code spells such a longer name somewhere.
    others = project.macros.matching(names, cache(parts_of), project.code_paths)
    parts = {
        part
        for word in {other.name for other in others if other.is_code}
        for part in parts_of(word)
    }
    return [use for use in suspects if use.name in parts or use.role is Role.TESTED]


def _is_edge_of_argument(use: Occurrence) -> bool:
    """Whether a use is the first or last token of an argument, where a `##` could take it.

    A name that is called does not count, nor does the X of `defined(X)`.
    """
    if (
        use.role not in (Role.EXPANDED, Role.TESTED)
        or (following := text_after(use.source, use.end)) == "("
    ):
        return False
    is_edge = following in (",", ")") or text_before(use.source, use.start) in ("(", ",")
    return is_edge and use.reads_value


def joined_arguments(piece: Occurrence) -> tuple[str, str, int] | None:
    """If a word opens a list of one-token arguments, give what pasting them all would make.

    For the `A` of `CAT(A, B)`, that is `CAT`, `AB` and the offset of the `)`.
    """
    callee, group = next(callees_around(piece.source, piece.start), (None, None))
    if not callee or not group or text_before(piece.source, piece.start) != "(":
        return None
    words = [token.text for token in code_tokens(piece.source.data, piece.start, group.end - 1)]
    return (callee.text, "".join(words[::2]), group.end - 1) if set(words[1::2]) <= {","} else None


def names_that_pastes_may_build(project: Project, names: Collection[str]) -> set[str]:
    """Pick the names that some `##` in the project may put together. This errs towards yes.

    It is enough that a name fits a paste with a fixed word, or that it starts or ends with an
    argument of a macro that only joins parameters. An argument at the name's end counts only with
    an underscore at the joint.
    """
    pastes = [
        paste for path in project.search(["##"]) for paste in _pastes_in(project.source(path))
    ]
    # Only whether a name fits matters here, so a parameter's text need not be captured.
    shapes = {paste.shape.replace("(\\w*?)", "\\w*") for paste in pastes if paste.has_fixed_word}
    # `, ## __VA_ARGS__` builds no name.
    joiners = {p.macro.name.text for p in pastes if not p.has_fixed_word and "," not in p.pieces}
    arguments = set(arguments_of(project, joiners))
    # `(?!)` matches nothing.
    fits = re.compile("|".join(shapes) or "(?!)").fullmatch
    return {
        name
        for name in names
        if fits(name)
        or any(name[:cut] in arguments for cut in range(1, len(name)))
        or any(
            name[cut:] in arguments and "_" in name[cut - 1 : cut + 1]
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
            if call and not use.is_definition:
                for start, end in call.ranges:
                    word = " ".join(
                        token.text for token in code_tokens(use.source.data, start, end)
                    )
                    if outer and word in (outer.parameters or ()):
                        joiners.add(outer.name.text)
                    else:
                        yield word
