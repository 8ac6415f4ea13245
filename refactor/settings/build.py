"""The `[verify]` and `[targets]` tables."""

import re
from typing import NamedTuple

from refactor.errors import spelling_advice
from refactor.settings.table import Table

MINGW = "mingw"


class Target(NamedTuple):
    """One `[targets.NAME]` table."""

    name: str
    is_library: bool
    is_windows: bool
    sources: tuple[str, ...]
    include: tuple[str, ...]
    defines: tuple[str, ...]
    flags: tuple[str, ...]
    cuda_flags: tuple[str, ...]
    link: tuple[str, ...]
    link_flags: tuple[str, ...]
    output: str
    run: bool
    arguments: tuple[str, ...]
    is_linked: bool = True
    compiler: str = MINGW  # for Windows
    is_host_run: bool = False  # a twin, whose kernels are built for the host


class BuildSettings(NamedTuple):
    """The `[verify]` table, with the targets."""

    targets: tuple[Target, ...] = ()
    generate: tuple[tuple[str, ...], ...] = ()
    launcher: str = ""
    timeout: int = 600
    configure: tuple[tuple[str, ...], ...] = ()
    host_run: bool = False
    test: tuple[str, ...] = ()
    test_launcher: tuple[str, ...] = ()


class VerifyFlags(NamedTuple):
    """What the command line says about verification."""

    build_dir: str | None = None
    require_gpu: bool = False
    jobs: int | None = None
    timeout: int | None = None
    launcher: str | None = None
    test: bool = False
    quick: bool = False
    prove: bool = False
    build: str | None = None  # a shell command


def read_build(file: Table) -> BuildSettings:
    """Read the `[verify]` and `[targets]` tables of the settings."""
    verify, tables = file.table("verify"), file.table("targets")
    verify.allow(
        "configure", "generate", "host-run", "launcher", "test", "test-launcher", "timeout"
    )
    timeout = verify.get("timeout", int, BuildSettings().timeout)
    if timeout < 1:
        raise verify.error("timeout", "must be at least 1 second")
    targets: list[Target] = []
    for name in tables:
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise tables.error(name, "a target's name is letters, digits, '_', '-' and '.'")
        targets.append(_read_target(name, tables.table(name), targets))
    launcher = verify.get("launcher", str, "")
    generate, configure = verify.string_lists("generate"), verify.string_lists("configure")
    host_run = verify.get("host-run", bool, False)
    test, test_launcher = verify.command("test"), verify.command("test-launcher")
    return BuildSettings(
        targets=tuple(targets),
        generate=generate,
        launcher=launcher,
        timeout=timeout,
        configure=configure,
        host_run=host_run,
        test=test,
        test_launcher=test_launcher,
    )


def _read_target(name: str, table: Table, earlier: list[Target]) -> Target:
    """Read one `[targets.NAME]` table. It may link the libraries among the `earlier` targets."""
    table.allow(
        *("kind", "platform", "sources", "include", "defines", "flags", "cuda-flags"),
        *("link", "link-flags", "output", "run", "arguments", "compiler"),
    )
    kind = table.choice("kind", ("program", "library", "objects"), "program")
    is_library, is_linked = kind == "library", kind != "objects"
    is_windows = table.choice("platform", ("host", "windows"), "host") == "windows"
    if "compiler" in table and (is_linked or not is_windows):
        raise table.error("compiler", 'needs kind = "objects" and platform = "windows"')
    for key in ("link", "link-flags", "output", "run", "arguments"):
        if key in table and not is_linked:
            raise table.error(key, 'has no meaning for kind = "objects", which is only compiled')
    libraries = [t.name for t in earlier if t.is_library and t.is_windows == is_windows]
    for library in table.strings("link"):
        if library not in libraries:
            cause = f"'{library}' is not a library for the same platform, declared above"
            raise table.error("link", cause, spelling_advice(library, libraries))
    if is_windows:
        default_output = f"{name}.dll" if is_library else f"{name}.exe"
    else:
        default_output = f"lib{name}.so" if is_library else name
    output = table.get("output", str, default_output)
    if not re.fullmatch(r"\w[\w.+-]*", output):
        raise table.error("output", "must be a file name with no folder")
    return Target(
        name,
        is_library,
        is_windows,
        sources=table.strings("sources", required=True),
        include=table.strings("include"),
        defines=table.strings("defines"),
        flags=table.strings("flags"),
        cuda_flags=table.strings("cuda-flags"),
        link=table.strings("link"),
        link_flags=table.strings("link-flags"),
        output=output,
        run=table.get("run", bool, True) and kind == "program",
        arguments=table.strings("arguments"),
        is_linked=is_linked,
        compiler=table.choice("compiler", (MINGW, "clang-cl", "cl"), MINGW),
    )
