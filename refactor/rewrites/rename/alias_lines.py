"""Spells the directives that keep an old name working, and that warn about it."""

from itertools import pairwise

from refactor.rewrites.rename.deprecation_warnings import Warner
from refactor.rewrites.rename.occurrences import Occurrences
from refactor.rewrites.shared.patterns import REST

_CAN_WARN = "defined(__GNUC__) && !defined(__ASSEMBLER__)"


def advice(old: str, new: str) -> str:
    return f"{old} is deprecated; use {new}"


def definition(found: Occurrences, old: str, warner: Warner | None) -> list[str]:
    """Give the lines that define an old name as its new one. `warner` says how they warn, if so."""
    new, pattern = found.renaming(old)
    head, body = old, new  # object-like even for a function-like macro, so arguments stay whole
    if shape := pattern.shape:
        rest = "__VA_ARGS__"
        if REST in shape.arguments[1:] and _drops_comma_before_rest(found, old):
            rest = "##__VA_ARGS__"  # an empty argument would keep the new macro's comma
        arguments = (rest if item == REST else item for item in shape.arguments)
        head, body = f"{old}({', '.join(shape.parameters)})", f"{new}({', '.join(arguments)})"
    plain = f"#define {head} {body}"
    if not warner:
        return [plain]
    if warner is Warner.CLANG_ONLY:
        return [
            plain,
            "#if defined(__clang__) && __clang_major__ >= 14",
            f'#pragma clang deprecated({old}, "use {new}")',
            "#endif",
        ]
    warning = f'_Pragma("GCC warning \\"{advice(old, new)}\\"")'
    return [f"#if {_CAN_WARN}", f"#define {head} {warning} {body}", "#else", plain, "#endif"]


def forwarding(old: str, new: str, *, warns: bool) -> list[str]:
    """Let a switch that is set under its old name take effect."""
    warning = [f'#pragma GCC warning "{advice(old, new)}"'] if warns else []
    return [f"#if defined({old}) && !defined({new})", *warning, f"#define {new} {old}", "#endif"]


def if_defined(new: str, lines: list[str]) -> list[str]:
    return [f"#ifdef {new}", *lines, "#endif"]


def if_only_new_is_defined(old: str, new: str, lines: list[str]) -> list[str]:
    return [f"#if defined({new}) && !defined({old})", *lines, "#endif"]


def _name_of_trace_macro(alias: str, of: str) -> str:
    """Name the macro which says that these lines defined `alias`, and the user did not."""
    return f"alias_{alias}_of_{of}_is_set"


def traced(old: str, new: str, backward: list[str], forward: list[str]) -> list[str]:
    """Tie a switch's names so that, once a user undefines one, the other goes at the next read.

    `backward` defines the old name from the new, and `forward` the reverse; each ends in `#endif`.
    A trace macro records which name these lines defined, so that only that one is undefined.
    """
    undoing, tying = [], []
    for alias, of, (*defining, endif) in ((old, new, backward), (new, old, forward)):
        trace = _name_of_trace_macro(alias, of)
        test = f"#if defined({trace}) && defined({alias}) && !defined({of})"
        undoing += [test, f"#undef {alias}", f"#undef {trace}", "#endif"]
        tying += [*defining, f"#define {trace}", endif]
    return undoing + tying


def undefinition(old: str, new: str, *, is_traced: bool) -> list[str]:
    """Give the `#undef` of the old name, to follow the project's own `#undef` of the new one.

    With `is_traced`, the macros that record which name an alias defined are undefined too.
    """
    traces = [_name_of_trace_macro(old, new), _name_of_trace_macro(new, old)] if is_traced else []
    return [f"#undef {name}" for name in (old, *traces)]


def _drops_comma_before_rest(found: Occurrences, old: str) -> bool:
    """Whether a definition of the old name has GNU's `, ##__VA_ARGS__`."""
    forms = (d.form for other in found.defining(old) if (d := other.definition) and d.form)
    return any((",", "##") in pairwise(token.text for token in form.body) for form in forms)
