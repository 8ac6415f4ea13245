"""Generated projects at two sizes, one ten times the other."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.measure import Job, compare, git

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
    "Statements in one file, formatted": lambda n: (
        _STYLE | {"a.cc": _DEFINE + _lines(f"int a@ = PT_A({'b' * 30} + {'c' * 26});", n)},
        _RENAME,
    ),
    "Strings in one Python file": lambda n: (
        {"a.h": _DEFINE, "a.py": _lines('s@ = "PT_A(@);" + f"{x} PT_A"', n * 3)},
        _RENAME,
    ),
    "One X-macro, formatted": lambda n: (_STYLE | {"a.h": _x_macro(n)}, _RENAME),
    "One X-macro, with no formatter": lambda n: ({"a.h": _x_macro(n)}, _RENAME),
    "One string, formatted": lambda n: (
        _STYLE | {"a.cc": f'{_DEFINE}auto s = PT_A("{"word " * n * 10}");\n'},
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


def report_growth(scratch: Path, rounds: int) -> None:
    print("\n| Ten times the | Seconds | Time | Memory |\n| --- | --- | --- | --- |")
    rows: dict[str, Callable[[Path, int], Job]] = {
        title: partial(_dry_run, shape) for title, shape in _SHAPES.items()
    }
    rows["Names and files, for `macros`"] = partial(_in_history, ["macros"], 0)
    rows["Names and files, for `learn`"] = partial(_in_history, ["learn", "main"], 0)
    for verb in ("rebase", "merge"):
        command = [verb, "main", *_RENAME]
        rows[f"Names and files, for `{verb}`"] = partial(_in_history, command, 1)
    rows["Commits, for `rebase`"] = lambda folder, n: _in_history(
        ["rebase", "main", *_RENAME], n // 100, folder, 100
    )
    for number, (title, job) in enumerate(rows.items()):
        jobs = {str(n): job(scratch / f"{number}-{n}", n) for n in (500, 5000)}
        small, large = compare(jobs, rounds, partial(_reset, jobs), warms=False).values()
        ratios = f"{large.seconds / small.seconds:.1f}x | {large.megabytes / small.megabytes:.1f}x"
        print(f"| {title} | {small.seconds:.2f} to {large.seconds:.2f} | {ratios} |")


def _dry_run(shape: Callable[[int], _Project], folder: Path, size: int) -> Job:
    files, options = shape(size)
    _write(folder, files)
    return Job(["pdrefactor", "apply", "--dry-run", *options], folder)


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
        _commit(folder, {f"{number}.cc": _lines("int b@ = PT_N@;", size // commits)})
    git(folder, "tag", "start")
    return Job(["pdrefactor", *arguments], folder)


def _reset(jobs: dict[str, Job]) -> None:
    for job in (job for job in jobs.values() if (job.folder / ".git").exists()):
        git(job.folder, "reset", "--quiet", "--hard", "start")


def _commit(folder: Path, files: dict[str, str]) -> None:
    _write(folder, files)
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message=Work")


def _write(folder: Path, files: dict[str, str]) -> None:
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
