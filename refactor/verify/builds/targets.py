"""Turns the declared targets into units, then links and runs them."""

import os
import signal
from collections.abc import Iterator, Mapping, Sequence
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
from refactor.verify.cuda.gpus import DEVICE_REPORT, choose_gpu
from refactor.verify.cuda.host_run import host_run_flags
from refactor.verify.outcome import Stage, TargetResult
from refactor.verify.scratch.diagnostics import LINK_ERROR
from refactor.verify.scratch.evidence import Evidence
from refactor.verify.scratch.view import View
from refactor.verify.steps import Runner, Step, TimedOut

_MOST_LINES = 6
_RELOCATABLE = () if IS_WINDOWS else ("-fPIC",)


class Targets(Build):
    def __init__(self, root: Path, build: settings.BuildSettings) -> None:
        """Raise UserError if a tool is missing. Targets for Windows are skipped instead."""
        super().__init__(root)
        self._generate, targets = build.generate, build.targets
        on_host = [target for target in targets if not target.is_windows]
        self._host = toolchain.host_compiler().require() if on_host else ""
        self._nvcc = toolchain.nvcc().require() if any(map(_has_cuda, on_host)) else ""
        self._gpu, self.gpu_fault = choose_gpu(self._nvcc) if self._nvcc else (None, None)
        self._declared = [*targets, *(_twins(on_host) if build.host_run and not self._gpu else ())]
        self._missing = {target: _missing_tools(target) for target in self._declared}
        self._mingw, self._wine = toolchain.mingw().find(), toolchain.wine().find()
        self._active = [target for target in self._declared if not self._missing[target]]
        if not self._active:
            self._missing[self._declared[0]][0].require()
        self._units: dict[Path, dict[str, list[CompileCommand]]] = {}  # for each view
        self._results: dict[str, TargetResult] = {}
        self.device_reports: list[tuple[int, str]] = []
        self._host_launches = 0

    def configure(self, view: View, runner: Runner, evidence: Evidence) -> Configured:
        """A source that two targets compile alike is one unit."""
        for command in self._generate:
            run_in_view(command, self.root, view, runner)
        shared: dict[CompileCommand, CompileCommand] = {}
        by_target = self._units.setdefault(view.folder, {})
        for target in self._active:
            sources = _sources(target, view[self.root])
            units = (self._unit(target, name).with_macros(evidence.in_flags) for name in sources)
            by_target[target.name] = [shared.setdefault(u._replace(target=""), u) for u in units]
        return Configured(list(shared.values()))

    def _unit(self, target: Target, source: str) -> CompileCommand:
        flags = [*(f"-I{folder}" for folder in target.include)]
        flags += [*(f"-D{macro}" for macro in target.defines), *target.flags]
        is_host_run = False
        file = Path(os.path.normpath(self.root / source))
        if target.compiler != settings.MINGW:
            compiler = toolchain.msvc_driver(target.compiler).require()
            flags = msvc.normalized(["-nologo", *flags], file, lambda _: False)
            return CompileCommand(self.root, file, compiler, tuple(flags), target.name)
        if target.is_windows:
            compiler = str(self._mingw)
        elif is_host_run := target.is_host_run and source.endswith(".cu"):
            compiler, flags = self._host, [*_RELOCATABLE, *flags, *host_run_flags()]
        elif source.endswith(".cu"):
            compiler, flags = (
                self._nvcc,
                [*self._nvcc_flags, *_RELOCATABLE, *flags, *target.cuda_flags],
            )
        else:
            compiler, flags = self._host, [*_RELOCATABLE, *flags]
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
    def _nvcc_flags(self) -> list[str]:
        architecture = [f"-arch={self._gpu.architecture}"] if self._gpu else []
        return ["-forward-unknown-to-host-compiler", "-ccbin", self._host, *architecture]

    def link_and_run(
        self, runner: Runner, objects: Mapping[CompileCommand, Path], view: View, outputs: Path
    ) -> tuple[TargetResult, ...]:
        def link(target: Target) -> None:
            _folder(outputs, target).mkdir(parents=True, exist_ok=True)
            result = self._link(runner, target, objects, view, outputs)
            self._results[target.name] = result

        def run(target: Target) -> None:
            self._results[target.name] = self._run(runner, target, view, _folder(outputs, target))

        while ready := [
            target
            for target in self._active
            if target.name not in self._results and set(target.link) <= set(self._results)
        ]:
            runner.each("Linking", ready, link, lambda target: target.name)
        programs = [t for t in self._active if t.run and not self._results[t.name].blocks]
        # Two Wine programs must not both make its prefix, so the first runs with the host's.
        later = [target for target in programs if target.is_windows][1:]
        for batch in ([target for target in programs if target not in later], later):
            runner.each("Running", batch, run, lambda target: target.name)
        return tuple(
            self._results.get(t.name) or _skipped(t, self._missing[t]) for t in self._declared
        )

    def _link(
        self,
        runner: Runner,
        target: Target,
        objects: Mapping[CompileCommand, Path],
        view: View,
        outputs: Path,
    ) -> TargetResult:
        folder = _folder(outputs, target)
        units = self._units[view.folder][target.name]
        if any(unit not in objects for unit in units):
            return TargetResult(target.name, Stage.NOT_BUILT, "a unit does not build")
        if not target.is_linked:
            tool = Path(units[0].compiler).name
            return TargetResult(target.name, Stage.COMPILED, f"with {tool}, and not linked")
        for library in (name for name in target.link if self._results[name].blocks):
            return TargetResult(target.name, Stage.NOT_BUILT, f"needs {library}")
        if target.is_windows:
            command, tool = [str(self._mingw), "-static"], "MinGW"
        elif any(unit.is_nvcc for unit in units):
            command = [self._nvcc, *self._nvcc_flags, *toolchain.cuda_library_flags(self._nvcc)]
            tool = "nvcc"
        else:
            command, tool = [self._host], Path(self._host).name
        command += ["-shared"] * target.is_library + [str(objects[unit]) for unit in units]
        libraries = (other for other in self._active if other.name in target.link)
        command += (str(_folder(outputs, library) / library.output) for library in libraries)
        try:
            step = runner.run(
                [*command, *map(view.moved, target.link_flags), "-o", str(folder / target.output)],
                view[self.root],
            )
        except TimedOut as reason:
            return TargetResult(target.name, Stage.LINK_FAILED, str(reason))
        if step.ok:
            return TargetResult(target.name, Stage.LINKED, f"with {tool}")
        errors = dict.fromkeys(LINK_ERROR.findall(step.output) or step.output.splitlines())
        return TargetResult(target.name, Stage.LINK_FAILED, "", tuple(errors)[:_MOST_LINES])

    def _run(self, runner: Runner, target: Target, view: View, folder: Path) -> TargetResult:
        command = [str(folder / target.output), *map(view.moved, target.arguments)]
        variables = {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}  # the order that nvidia-smi lists them in
        if self.gpu_fault:
            variables["CUDA_VISIBLE_DEVICES"] = ""
        if needs_wine := target.is_windows and not IS_WINDOWS:
            command, variables = [str(self._wine), *command], toolchain.wine_environment()
        try:
            step = runner.run(command, folder, variables, may_start_server=target.is_windows)
        except TimedOut as reason:
            return TargetResult(target.name, Stage.RUN_FAILED, str(reason))
        lines = [line for line in step.output.splitlines() if not DEVICE_REPORT.match(line)]
        if not step.ok:
            return TargetResult(
                target.name, Stage.RUN_FAILED, _ending(step), (*lines[-_MOST_LINES:],)
            )
        reports = [(int(number), name) for number, name in DEVICE_REPORT.findall(step.output)]
        if target.is_host_run:  # whatever it takes its device for
            self._host_launches += sum(number for number, _ in reports)
        else:
            self.device_reports += reports
        return TargetResult(target.name, Stage.RAN, "under Wine" * needs_wine, (*lines[-1:],))

    @property
    def cuda_account(self) -> str:
        results = [
            self._results.get(target.name) for target in self._active if not target.is_windows
        ]
        if not self._nvcc or any(not result or result.blocks for result in results):
            return ""
        if reports := self.device_reports:
            total = sum(number for number, _ in reports)
            return f"built with nvcc, ran {total:,} kernels on {reports[0][1]}"
        if not any(result and result.stage is Stage.RAN for result in results):
            return "built with nvcc, not run on a GPU"
        if self._gpu:
            return f"built with nvcc and ran, but no program reported a kernel on {self._gpu.name}"
        return "built with nvcc, ran on the host, not run on a GPU"

    @property
    def host_run_account(self) -> str:
        launches = self._host_launches
        return f"{launches:,} kernel launches, every block and thread" if launches else ""


def _missing_tools(target: Target) -> list[toolchain.Tool]:
    if not target.is_windows:
        return []
    is_mingw = target.compiler == settings.MINGW
    tools = [toolchain.mingw() if is_mingw else toolchain.msvc_driver(target.compiler)]
    tools += [toolchain.wine()] * (target.run and not IS_WINDOWS)
    return [tool for tool in tools if not tool.find()]


def _skipped(target: Target, tools: Sequence[toolchain.Tool]) -> TargetResult:
    remark = f"needs {' and '.join(tool.name for tool in tools)}: {tools[0].remedy}"
    return TargetResult(target.name, Stage.SKIPPED, remark)


def _folder(outputs: Path, target: Target) -> Path:
    return outputs / (
        "windows" if target.is_windows else "host-run" if target.is_host_run else "host"
    )


def _has_cuda(target: Target) -> bool:
    return any(source.endswith(".cu") for source in target.sources)


def _twins(targets: Sequence[Target]) -> Iterator[Target]:
    """Yield, for each target that has or links CUDA code, one that runs it on the host."""
    names: dict[str, str] = {}
    for target in targets:
        if _has_cuda(target) or not names.keys().isdisjoint(target.link):
            names[target.name] = f"{target.name} (host run)"
            link = tuple(names.get(library, library) for library in target.link)
            yield target._replace(name=names[target.name], link=link, is_host_run=True)


def _sources(target: Target, tree: Path) -> list[str]:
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


def _ending(step: Step) -> str:
    return f"exit status {step.status}" if step.status > 0 else str(signal.strsignal(-step.status))
