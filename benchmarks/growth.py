"""Usage: python -m benchmarks.growth [WORD]. Times generated projects at two sizes.

The smaller takes about a second, and the other is ten times as large. WORD picks rows.
"""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.measure import Job, Measurement, git, prepare, run_once

_SMALLEST, _LARGEST = 500, 20_000
_DEFINE = "#define PT_A(x) x\n"
_STYLE = {".clang-format": "BasedOnStyle: Google\n"}
_RENAME = ["--rename", "PT_*=PD_LONGER_*"]
_Project = tuple[dict[str, str], list[str]]  # its files, and the options to run with
_RULES = """\
packs = []
[rules.exports]
kind = "export"
macro = "API"
[rules.instances]
kind = "instantiate"
register = ["REGISTER"]
arguments = ["backend", "kernel", "types"]
contexts = { CPU = "Cpu" }
export = ["API"]
[rules.casts]
kind = "cast-functor"
from = ["half"]
to = { wide = "float" }
"""
_KERNELS = {"pdrefactor.toml": _RULES, "api.h": "#define API\nstruct Cpu {};\n"}
_TEMPLATE = "template <typename In, typename Out>\n"
_FUNCTOR = (
    f"struct half {{}};\nstruct wide {{}};\n{_TEMPLATE}"
    "struct Cast { Out operator()(In in) const { return static_cast<Out>(in); } };\n"
)


def _lines(template: str, count: int) -> str:
    return "".join(template.replace("@", str(number)) + "\n" for number in range(count))


def _x_macro(count: int) -> str:
    return f"{_DEFINE}#define LIST \\\n" + _lines("  PT_A(v@) \\", count) + "\n"


_SHAPES: dict[str, Callable[[int], _Project]] = {
    "Files": lambda n: (
        {"a.h": _DEFINE} | {f"{i}.cc": "int a = PT_A(1);\n" for i in range(n)},
        _RENAME,
    ),
    "Statements in one file": lambda n: (
        {"a.cc": _DEFINE + _lines(f"int a@ = PT_A({'b' * 30} + {'c' * 26});", n)},
        _RENAME,
    ),
    "Strings in one Python file": lambda n: (
        {"a.h": _DEFINE, "a.py": _lines('s@ = "PT_A(@);" + f"{x} PT_A"', n * 3)},
        _RENAME,
    ),
    "One X-macro": lambda n: ({"a.h": _x_macro(n)}, _RENAME),
    "One X-macro of a parameter": lambda n: (
        {"a.h": "#define PT_X 1\n#define L(f) \\\n" + _lines(" f(PT_X) \\", n) + "\n"},
        _RENAME,
    ),
    "One initialiser, with `--rewrite`": lambda n: (
        {"a.cc": "int a[] = {\n" + _lines("  Twice(@),", n) + "};\n"},
        ["--rewrite", "Twice($X)=>2 * $X"],
    ),
    "Statements, with the same `--rewrite`": lambda n: (
        {"a.cc": _lines("int a@ = Twice(@);", n)},
        ["--rewrite", "Twice($X)=>2 * $X"],
    ),
    "One string": lambda n: (
        {"a.cc": f'{_DEFINE}auto s = PT_A("{"word " * n * 10}");\n'},
        _RENAME,
    ),
    "Families": lambda n: (
        {"a.h": _lines("#define F@_A 1\nint a@ = F@_A;", n // 2)},
        [f"--rename=F{i}_*=G{i}_*" for i in range(n // 2)],
    ),
    "Names, with `--deprecate`": lambda n: (
        {"a.h": _lines("#define PT_N@ 1\nint a@ = PT_N@;", n)},
        [*_RENAME, "--deprecate"],
    ),
    "Conditionals, with `--never-defined`": lambda n: (
        {"a.h": _lines("#ifdef IS_OLD\nint a@;\n#else\nint b@;\n#endif", n)},
        ["--never-defined", "IS_OLD"],
    ),
    "Names, with `--inline`": lambda n: (
        {"a.h": _lines("#ifndef PT_N@\n#define PT_N@ 1\n#endif\nint a@ = PT_N@;", n)},
        ["--inline", "PT_*"],
    ),
    "Conditionals, with `--assume`": lambda n: (
        {"a.h": _lines("#if V > 3 && V < 2@\nint a@;\n#endif", n)},
        ["--assume", "V>=12"],
    ),
    "Conditionals, with `--rewrite`": lambda n: (
        {"a.h": _lines("#if OS_@ && B\nint a@;\n#endif", n)},
        ["--rewrite", "#if OS_*=>#if defined(OS_*)"],
    ),
    "Calls, with `--rewrite`": lambda n: (
        {"a.cc": "void f() {\n" + _lines("  EQ(OK, g(@));", n) + "}\n"},
        ["--rewrite", "EQ(OK, $X)=>IS_OK($X)"],
    ),
    "Files, with `--add-include`": lambda n: (
        {"a.h": _DEFINE} | {f"{i}.cc": "int a = old(1);\n" for i in range(n)},
        ["--rewrite", "old($X)=>PT_A($X)", "--add-include", "a.h"],
    ),
    "Symbols, with `--build-log`": lambda n: (
        {
            "a.cc": _lines("template <class T> void F@(T) {}\ntemplate void F@<int>(int);", n // 5),
            "log": _lines("undefined reference to `void F@<char>(char)'", n // 5),
        },
        ["--build-log", "log"],
    ),
    "Calls, with a new shape": lambda n: (
        {"a.h": _lines("int a@ = PT_B(@, f(b, c));", n)},
        ["--rename", "PT_B(a, b)=PD_B(b, a)"],
    ),
    "Symbols, with `--link-errors`": lambda n: (
        _KERNELS
        | {
            "a.h": _lines("void F@(int a);", n),
            "log": _lines("undefined reference to `F@(int)'", n),
        },
        ["--link-errors", "log"],
    ),
    "Kernels to instantiate": lambda n: (
        _KERNELS
        | {
            "a.h": '#include "api.h"\n'
            + _lines("template <typename T, typename C>\nAPI void K@(const C& c, T* t);", n // 5),
            "a.cc": '#include "a.h"\n'
            + _lines("template <typename T, typename C>\nvoid K@(const C& c, T* t) {}", n // 5)
            + _lines("REGISTER(CPU, K@, float, int) {}", n // 5),
        },
        [],
    ),
    "Casts beside a functor": lambda n: (
        _KERNELS
        | {"a.h": _FUNCTOR + _lines(_TEMPLATE + "Out F@(In a) { return static_cast<Out>(a); }", n)},
        [],
    ),
}


def report_growth(scratch: Path, word: str = "") -> None:
    print(
        "| Ten times the | Size | Seconds | Time | With a formatter |\n"
        "| --- | --- | --- | --- | --- |"
    )
    rows: dict[str, list[Callable[[Path, int], Job]]] = {
        title: [partial(_dry_run, shape, style) for style in ({}, _STYLE)]
        for title, shape in _SHAPES.items()
    }
    rows["Names and files, for `macros`"] = [partial(_in_history, ["macros"], 0)]
    rows["Slips, for `macros --misspelt`"] = [_with_slips]
    rows["Names and files, for `learn`"] = [partial(_in_history, ["learn", "main"], 0)]
    for verb in ("rebase", "merge"):
        rows[f"Names and files, for `{verb}`"] = [partial(_in_history, [verb, "main", *_RENAME], 1)]
    rows["Commits, for `rebase`"] = [
        lambda folder, n: _in_history(["rebase", "main", *_RENAME], n // 100, folder, 100)
    ]
    for title in (title for title in rows if word in title):
        (size, small, large), *others = (_two_sizes(job, scratch) for job in rows[title])
        formatted = "".join(f"{b.seconds / a.seconds:.1f}x" for _, a, b in others)
        seconds = f"{small.seconds:.1f} to {large.seconds:.1f}"
        ratio = large.seconds / small.seconds
        print(f"| {title} | {size:,} | {seconds} | {ratio:.1f}x | {formatted} |", flush=True)


def _two_sizes(
    job: Callable[[Path, int], Job], scratch: Path
) -> tuple[int, Measurement, Measurement]:
    def measured(size: int) -> Measurement:
        with tempfile.TemporaryDirectory(dir=scratch) as name:
            return run_once(job(Path(name, "project"), size))

    size = _SMALLEST
    while (small := measured(size)).seconds < 0.9 and size < _LARGEST:
        size = min(_LARGEST, int(round(size * max(1.3, 1 / small.seconds), -2)))
    return size, small, measured(size * 10)


def _dry_run(
    shape: Callable[[int], _Project], style: dict[str, str], folder: Path, size: int
) -> Job:
    files, options = shape(size)
    _write(folder, files | style)
    return Job(["pdrefactor", "apply", "--dry-run", *options], folder)


def _with_slips(folder: Path, size: int) -> Job:
    pair = "#define LIB_HAS_THING@ 1\n#ifdef LIB_HAS_THNG@\n#endif"
    _write(folder, {"a.h": _lines(pair, size)})
    return Job(["pdrefactor", "macros", "--misspelt"], folder)


def _in_history(arguments: list[str], commits: int, folder: Path, size: int) -> Job:
    """`main` has renamed the macros, and the branch that is checked out adds uses of them."""
    files = {f"{i}.h": f"#define PT_N{i} 1\nint a{i} = PT_N{i};\n" for i in range(size)}
    git(folder.parent, "init", "--quiet", "--initial-branch=main", folder.name)
    for setting in ("user.name Benchmark", "user.email benchmark@example.invalid"):
        git(folder, "config", *setting.split())
    _commit(folder, files)
    _commit(folder, {name: text.replace("PT_", "PD_LONGER_") for name, text in files.items()})
    git(folder, "checkout", "--quiet", "-b", "topic", "main^")
    for number in range(commits):
        _commit(folder, {f"{number}.cc": _lines("int b@ = PT_N@;", max(1, size // commits))})
    return Job(["pdrefactor", *arguments], folder)


def _commit(folder: Path, files: dict[str, str]) -> None:
    _write(folder, files)
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message=Work")


def _write(folder: Path, files: dict[str, str]) -> None:
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)


if __name__ == "__main__":
    prepare()
    with tempfile.TemporaryDirectory() as folder_name:
        report_growth(Path(folder_name), *sys.argv[1:2])
