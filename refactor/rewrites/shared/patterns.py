"""`OLD=NEW`: exact names, families and call shapes, and which of them a name falls under."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

REST = "..."
_SIDE = r"(?as)\s*([\w*]+)\s*(?:\((.*)\))?\s*"


class CallShape(NamedTuple):
    """The parameters of an old call, and the arguments of the new one."""

    parameters: tuple[str, ...]
    arguments: tuple[str, ...]  # C++ text in which the parameters are replaced

    @property
    def keeps_arguments(self) -> bool:
        """Whether the new call has the old one's arguments, in the same order."""
        return self.parameters == self.arguments


class Pattern(NamedTuple):
    """One `OLD=NEW`, for a name or a family."""

    old: str
    new: str
    shape: CallShape | None = None

    @property
    def is_family(self) -> bool:
        return "*" in self.old

    @property
    def needle(self) -> str:
        """Text that every matching name holds."""
        return max(self.old.split("*"), key=len)

    def fits(self, name: str) -> bool:
        """Whether the pattern applies to a name, and gives it a new form."""
        return bool(self.rename(name))

    def rename(self, name: str) -> str | None:
        """Give a name's new form, or None if it does not fit.

        A family keeps leading underscores.
        """
        if not self.is_family:
            return self.new if name == self.old else None
        prefix, suffix = self.old.split("*")
        underscores = len(name) - len(name.lstrip("_"))
        kept = max(0, underscores - (len(prefix) - len(prefix.lstrip("_"))))
        core = name[kept:]  # `_OLD_X` fits `OLD_*` once its extra underscore is set aside
        is_too_short = len(core) < len(prefix) + len(suffix)
        if is_too_short or not (core.startswith(prefix) and core.endswith(suffix)):
            return None
        return name[:kept] + self.new.replace("*", core[len(prefix) : len(core) - len(suffix)])


def names_renamed_again(patterns: Collection[Pattern]) -> Iterator[str]:
    """Yield the old names of the patterns that a second run would apply again.

    In a swap or a chain, one pattern's new name is another's old one. A call shape that keeps its
    name matches its own result, if that may have as many arguments as before.
    """
    renames = [pattern for pattern in patterns if pattern.new != pattern.old]
    families = [pattern for pattern in renames if pattern.is_family]
    new_names = {pattern.new for pattern in renames}
    for pattern in patterns:
        old, new, shape = pattern
        fits_own_result = shape and (
            len(shape.parameters) == len(shape.arguments) or REST in shape.parameters
        )
        # Two plain names overlap only if they are equal, which `new_names` answers.
        may_overlap = renames if pattern.is_family else families
        is_made_by_another = old in new_names or any(
            # Either side may be a family, so try both ways: the other's new name fits this old one,
            # or the reverse. A pattern from a name to itself only tests the fit.
            pattern.fits(other.new) or Pattern(other.new, other.new).fits(old)
            for other in may_overlap
            if other != pattern
        )
        if is_made_by_another or (old == new and fits_own_result):
            yield old


def parse_option(text: str) -> Pattern:
    """Read `OLD=NEW`. Raise ValueError with the cause if it is malformed."""
    old, equals, new = text.partition("=")
    if not equals:
        raise ValueError("expected OLD=NEW")
    return parse_pattern(old, new)


def parse_pattern(old: str, new: str) -> Pattern:
    """Read the two sides of `OLD=NEW`, or raise ValueError with the cause."""
    (old_name, parameters), (new_name, arguments) = _parse_side(old), _parse_side(new)
    if old_name.count("*") > 1 or old_name.count("*") != new_name.count("*"):
        raise ValueError("a family has exactly one * on each side")
    if not old_name.strip("*_") or old_name[0].isdigit():
        raise ValueError(f"'{old_name}' is no name or family of names")
    if parameters is None and arguments is None:
        return Pattern(old_name, new_name)
    if parameters is None or arguments is None:
        raise ValueError("a call shape has parentheses on both sides")
    named = parameters[:-1] if parameters[-1:] == (REST,) else parameters
    if not all(name.isidentifier() for name in named) or len(set(named)) < len(named):
        raise ValueError(f"the old parameters must be distinct names, with {REST} only last")
    if REST in arguments and REST not in parameters:
        raise ValueError(f"the new call uses {REST}, but the old one has none")
    return Pattern(old_name, new_name, CallShape(parameters, arguments))


def _parse_side(text: str) -> tuple[str, tuple[str, ...] | None]:
    """Split `NAME` or `NAME(a, b)` into the name and, for a call, its arguments."""
    match = re.fullmatch(_SIDE, text)
    if not match:
        raise ValueError(f"'{text}' is no identifier, family or call")
    if match[2] is None:
        return match[1], None
    from refactor.syntax.preprocessor.tokens import UnreadableCall, decode, encode, read_arguments

    call = encode(f"({match[2]})")
    try:
        arguments = read_arguments(call, start=0)
    except UnreadableCall as error:
        raise ValueError(f"'{text}': {error}") from None
    if not arguments or arguments.end != len(call):
        raise ValueError(f"'{text}' has unbalanced parentheses")
    pieces = tuple(decode(call[start:end]).strip() for start, end in arguments.ranges)
    return match[1], () if pieces == ("",) else pieces


def check_distinct(patterns: Iterable[Pattern]) -> None:
    """Raise ValueError if two patterns give one old name different new ones."""
    seen: dict[str, Pattern] = {}
    for pattern in patterns:
        if seen.setdefault(pattern.old, pattern) != pattern:
            raise ValueError(f"{pattern.old} is renamed twice, in different ways")


class Renaming(NamedTuple):
    """A name's new spelling, and the pattern that gives it."""

    new: str
    pattern: Pattern


class _RankedFamily(NamedTuple):
    """A family, behind the fields that sort it among those which fit one name."""

    negated_length: int
    number: int
    family: Pattern


class Renamer:
    """Applies a set of patterns at once: exact names first, then the longest family."""

    def __init__(self, patterns: Iterable[Pattern]) -> None:
        """Index the exact patterns by their old name, and the families by their needle."""
        self.patterns = tuple(patterns)
        self._exact_patterns = {
            pattern.old: pattern for pattern in self.patterns if not pattern.is_family
        }
        families = [pattern for pattern in self.patterns if pattern.is_family]
        # Under LIB_*=LIB_V2_*, LIB_V2_X is already done; a second run must not rename it again.
        done = [
            Pattern(family.new, family.new)
            for family in families
            if family.new != family.old and family.fits(family.new)
        ]
        self._families_by_needle: dict[str, list[_RankedFamily]] = {}
        for number, family in enumerate(families + done):
            ranked = _RankedFamily(-len(family.old), number, family)  # the longest sorts first
            self._families_by_needle.setdefault(family.needle, []).append(ranked)
        self._needle_lengths = set(map(len, self._families_by_needle))
        self._cached_renamings: dict[str, Renaming | None] = {}

    def match(self, name: str) -> Renaming | None:
        """Say what becomes of a name, or None if it stays as it is."""
        if name not in self._cached_renamings:
            self._cached_renamings[name] = self._find_renaming(name)
        return self._cached_renamings[name]

    def _find_renaming(self, name: str) -> Renaming | None:
        """Give a name's new form and the pattern that makes it, or None if nothing would change."""
        if name[:1].isdigit():
            return None  # a family such as `*UL` would fit the number `1UL`
        candidates = (
            [self._exact_patterns[name]] if name in self._exact_patterns else self.fitting(name)
        )
        for pattern in candidates:
            if (new := pattern.rename(name)) is not None:
                is_reshaped = pattern.shape and not pattern.shape.keeps_arguments
                return Renaming(new, pattern) if new != name or is_reshaped else None
        return None

    def fitting(self, name: str) -> list[Pattern]:
        """List the families whose needle is in a name: the longest pattern first, then as given."""
        substrings = {
            name[at : at + size] for size in self._needle_lengths for at in range(len(name) + 1)
        }
        found = (ranked for text in substrings for ranked in self._families_by_needle.get(text, ()))
        return [ranked.family for ranked in sorted(found)]

    def __call__(self, name: str) -> str:
        """Give a name's new spelling, or the name itself if no pattern fits."""
        renaming = self.match(name)
        return renaming.new if renaming else name
