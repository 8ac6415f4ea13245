"""Spells the directives that keep an old name working, and that warn about it."""

from refactor.rewrites.rename.occurrences import Occurrences
from refactor.rewrites.rename.warners import Warner
from refactor.rewrites.shared.patterns import REST
from refactor.syntax.preprocessor.directives import Macro

_CAN_WARN = "defined(__GNUC__) && !defined(__ASSEMBLER__)"


def advice(old: str, new: str) -> str:
    return f"{old} is deprecated; use {new}"


def _enumerator(old: str, new: str) -> str:
    return f"deprecated_{old}_use_{new}"


def alias_lines(
    found: Occurrences, old: str, macro: Macro | None, warner: Warner | None
) -> list[str]:
    """Define an old name as its new one. With no warner it is quiet."""
    new, (_, _, shape) = found.renaming(old)
    head, body = old, new  # object-like even for a function-like macro, so arguments stay whole
    if shape:
        arguments = ("__VA_ARGS__" if item == REST else item for item in shape.arguments)
        head, body = f"{old}({', '.join(shape.parameters)})", f"{new}({', '.join(arguments)})"
    plain = f"#define {head} {body}"
    if not warner:
        return [plain]
    if warner is Warner.NOTHING:
        return [
            plain,
            "#if defined(__clang__) && __clang_major__ >= 14",
            f'#pragma clang deprecated({old}, "use {new}")',
            "#endif",
        ]
    if warner is Warner.PRAGMA:
        body = f'_Pragma("GCC warning \\"{advice(old, new)}\\"") {body}'
    else:
        if not shape and macro and macro.parameters is not None:
            head, body = f"{old}(...)", f"{new}(__VA_ARGS__)"
        body = f"({_enumerator(old, new)} ? {body} : {body})"
    return [f"#if {_CAN_WARN}", f"#define {head} {body}", "#else", plain, "#endif"]


def enumerator_lines(old: str, new: str) -> list[str]:
    name = _enumerator(old, new)
    return [
        f"#if {_CAN_WARN} && !defined({name})",
        f"#define {name} {name}",
        f'enum {{ {name} __attribute__((deprecated("{advice(old, new)}"))) }};',
        "#endif",
    ]


def forwarding_lines(old: str, new: str, *, warns: bool) -> list[str]:
    """Let a switch that is set under its old name take effect."""
    warning = [f'#pragma GCC warning "{advice(old, new)}"'] if warns else []
    return [f"#if defined({old}) && !defined({new})", *warning, f"#define {new} {old}", "#endif"]
