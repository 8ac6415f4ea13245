"""Turns the declared targets into units."""

import os
from collections.abc import Iterator, Sequence
from glob import glob
from pathlib import Path

from refactor.errors import UserError
from refactor.platforms import IS_WINDOWS
from refactor.settings import build as settings
from refactor.settings.build import Target
from refactor.verify import toolchain
from refactor.verify.builds.base import Build, Configured, run_in_view
from refactor.verify.compilers import msvc
from refactor.verify.compilers.commands import CompileCommand
from refactor.verify.cuda.gpus import choose_gpu
from refactor.verify.cuda.host_run import host_run_flags
from refactor.verify.scratch.evidence import Evidence
from refactor.verify.scratch.view import View
from refactor.verify.steps import Runner

_RELOCATABLE = () if IS_WINDOWS else ("-fPIC",)


class Targets(Build):
    """The `[targets]` of the settings, with the tools that they need."""

    def __init__(self, root: Path, build: settings.BuildSettings) -> None:
        """Raise UserError if a tool is missing. Targets for Windows are skipped instead."""
        super().__init__(root)
        self._generate, targets = build.generate, build.targets
        on_host = [target for target in targets if not target.is_windows]
        self.host = toolchain.host_compiler().require() if on_host else ""
        self.nvcc = toolchain.nvcc().require() if any(map(_has_cuda, on_host)) else ""
        self.gpu, self.gpu_fault = choose_gpu(self.nvcc) if self.nvcc else (None, None)
        self.declared = [
            *targets,
            *(_host_run_targets(on_host) if build.host_run and not self.gpu else ()),
        ]
        self.missing = {target: _missing_tools(target) for target in self.declared}
        self.mingw, self.wine = toolchain.mingw().find(), toolchain.wine().find()
        self.active = [target for target in self.declared if not self.missing[target]]
        if not self.active:
            self.missing[self.declared[0]][0].require()  # raises, to name the first missing tool
        self._units: dict[Path, dict[str, list[CompileCommand]]] = {}  # for each view

    def configure(self, view: View, runner: Runner, evidence: Evidence) -> Configured:
        """Run the settings' `generate` commands, and make each target's compile commands.

        A source that two targets compile alike is one unit.
        """
        for command in self._generate:
            run_in_view(command, self.root, view, runner)
        shared: dict[CompileCommand, CompileCommand] = {}
        by_target = self._units.setdefault(view.folder, {})
        for target in self.active:
            sources = _source_files(target, view[self.root])
            units = (
                self._compile_command(target, name).with_macros(evidence.in_flags)
                for name in sources
            )
            by_target[target.name] = [shared.setdefault(u._replace(target=""), u) for u in units]
        return Configured(list(shared.values()))

    def _compile_command(self, target: Target, source: str) -> CompileCommand:
        """Make the command for one source of a target, with its platform's compiler."""
        flags = [*(f"-I{folder}" for folder in target.include)]
        flags += [*(f"-D{macro}" for macro in target.defines), *target.flags]
        is_host_run = False
        file = Path(os.path.normpath(self.root / source))
        if target.compiler != settings.MINGW:  # MINGW is the default, also for a host's target
            compiler = toolchain.msvc_driver(target.compiler).require()
            # These flags name no source yet. `normalized` adds `file` at their end.
            flags = msvc.normalized(["-nologo", *flags], file, is_source=lambda _: False)
            return CompileCommand(self.root, file, compiler, tuple(flags), target.name)
        if target.is_windows:
            compiler = str(self.mingw)
        elif is_host_run := target.is_host_run and source.endswith(".cu"):
            compiler, flags = self.host, [*_RELOCATABLE, *flags, *host_run_flags()]
        elif source.endswith(".cu"):
            compiler = self.nvcc
            flags = [*self.nvcc_flags, *_RELOCATABLE, *flags, *target.cuda_flags]
        else:
            compiler, flags = self.host, [*_RELOCATABLE, *flags]
        language = ["-x", "c"] if source.endswith(".c") else []
        return CompileCommand(
            self.root,
            file,
            compiler,
            (*flags, *language, str(file)),
            target.name,
            is_host_run=is_host_run,
        )

    @property
    def nvcc_flags(self) -> list[str]:
        """The flags that every nvcc command gets: the host compiler, and the GPU's architecture."""
        architecture = [f"-arch={self.gpu.architecture}"] if self.gpu else []
        return ["-forward-unknown-to-host-compiler", "-ccbin", self.host, *architecture]

    def units(self, view: View, target: Target) -> list[CompileCommand]:
        """Give a target's compile commands in a view, or none if that was not configured."""
        return self._units[view.folder][target.name] if view.folder in self._units else []

    @property
    def lacking_a_gpu(self) -> list[Target]:
        """The targets that have or link CUDA code, and their host runs, if there is no device."""
        with_cuda = _targets_with_cuda([target for target in self.active if not target.is_windows])
        return [] if self.gpu else with_cuda

    def with_libraries(self, targets: Sequence[Target]) -> list[Target]:
        """List these targets and all that they link, in the order of their declaration."""
        names = {target.name for target in targets}
        for target in reversed(self.active):  # a library is declared above its users
            if target.name in names:
                names.update(target.link)
        return [target for target in self.active if target.name in names]


def _missing_tools(target: Target) -> list[toolchain.Tool]:
    """List the compiler, or Wine, if a Windows target needs it and it is not installed."""
    if not target.is_windows:
        return []
    is_mingw = target.compiler == settings.MINGW
    tools = [toolchain.mingw() if is_mingw else toolchain.msvc_driver(target.compiler)]
    if target.run and not IS_WINDOWS:
        tools.append(toolchain.wine())
    return [tool for tool in tools if not tool.find()]


def _has_cuda(target: Target) -> bool:
    return any(source.endswith(".cu") for source in target.sources)


def _targets_with_cuda(targets: Sequence[Target]) -> list[Target]:
    """Pick those that have or link CUDA code."""
    found: dict[str, Target] = {}
    for target in targets:  # one pass will do, as a library is declared above its users
        if _has_cuda(target) or not found.keys().isdisjoint(target.link):
            found[target.name] = target
    return list(found.values())


def host_run_name(target: Target) -> str:
    return f"{target.name} (host run)"


def _host_run_targets(targets: Sequence[Target]) -> Iterator[Target]:
    """Yield, for each target with CUDA code, a copy that runs its kernels on the CPU."""
    names = {target.name: host_run_name(target) for target in _targets_with_cuda(targets)}
    for target in _targets_with_cuda(targets):
        link = tuple(names.get(library, library) for library in target.link)
        yield target._replace(name=names[target.name], link=link, is_host_run=True)


def _source_files(target: Target, tree: Path) -> list[str]:
    """List the files that a target's `sources` name or match, in a tree."""
    sources: list[str] = []
    for pattern in target.sources:
        is_literal = os.path.isabs(pattern) or (tree / pattern).is_file()
        found = (
            [tree / pattern]
            if is_literal
            else sorted(tree / p for p in glob(pattern, root_dir=tree, recursive=True))
        )
        if not (files := [file for file in found if file.is_file()]):
            raise UserError(f"targets.{target.name}.sources: '{pattern}' matches no file")
        sources += [pattern] if is_literal else (str(file.relative_to(tree)) for file in files)
    return list(dict.fromkeys(sources))
