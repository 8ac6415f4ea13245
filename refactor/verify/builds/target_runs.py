"""Links and runs the declared targets."""

import signal
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from refactor.platforms import IS_WINDOWS
from refactor.settings.build import Target
from refactor.verify import toolchain
from refactor.verify.builds.targets import Targets, host_run_name
from refactor.verify.compilers.commands import CompileCommand
from refactor.verify.cuda.gpus import DEVICE_REPORT
from refactor.verify.outcome import Stage, TargetResult
from refactor.verify.scratch.diagnostics import LINK_ERROR
from refactor.verify.scratch.view import View
from refactor.verify.steps import Runner, Step, TimedOut

_MOST_LINES = 6
_Objects = Mapping[CompileCommand, Path]


class TargetRun:
    """What becomes of the targets in one view."""

    def __init__(self, build: Targets, runner: Runner, view: View, outputs: Path) -> None:
        self._build, self._runner, self._view, self._outputs = build, runner, view, outputs
        self._results: dict[str, TargetResult] = {}
        self.device_reports: list[tuple[int, str]] = []  # how many kernels ran, on which device
        self._host_launches = 0

    @property
    def results(self) -> tuple[TargetResult, ...]:
        """The result of each target in the settings. One that lacked a tool counts as skipped."""
        return tuple(
            self._results.get(target.name) or _skipped_result(target, self._build.missing[target])
            for target in self._build.declared
        )

    def link_and_run(self, targets: Sequence[Target], objects: _Objects) -> None:
        """Link each target once its libraries are linked, then run the programs."""

        def link(target: Target) -> None:
            self._output_folder(target).mkdir(parents=True, exist_ok=True)
            self._results[target.name] = self._link_target(target, objects)

        def run(target: Target) -> None:
            self._results[target.name] = self._run_program(target)

        while ready := [
            target
            for target in targets
            if target.name not in self._results and set(target.link) <= set(self._results)
        ]:
            self._runner.each("Linking", ready, link, lambda target: target.name)
        programs = [t for t in targets if t.run and not self._results[t.name].stops_the_write]
        # Two Windows programs must not both create Wine's prefix, so all but the first wait.
        later = [target for target in programs if target.is_windows][1:]
        for batch in ([target for target in programs if target not in later], later):
            self._runner.each("Running", batch, run, lambda target: target.name)

    def excuse_runs_that_need_a_gpu(
        self,
        unchanged: "TargetRun | None",
        compile_unchanged: Callable[[Sequence[CompileCommand]], _Objects],
    ) -> None:
        """Stop counting as faults the failed runs that the lack of a GPU explains.

        One is excused if the `unchanged` tree's program fails in the same way or, where that could
        not be run, if its host run (its kernels on the CPU) passes.
        """
        failed = [
            target
            for target in self._build.lacking_a_gpu
            if self._results[target.name].stage is Stage.RUN_FAILED
        ]
        earlier: dict[str, TargetResult] = {}
        if failed and unchanged:
            needed = self._build.with_libraries(failed)
            units = [unit for t in needed for unit in self._build.units(unchanged._view, t)]
            unchanged.link_and_run(needed, compile_unchanged(units))
            earlier = unchanged._results
        for target in failed:
            now, was = self._results[target.name], earlier.get(target.name)
            on_host = self._results.get(host_run_name(target))
            if was and was.stage in (Stage.RAN, Stage.RUN_FAILED):
                is_excused = (was.stage, was.remark) == (now.stage, now.remark)
                remark = f"{now.remark} here, as before the change"
            else:
                is_excused = bool(on_host and on_host.stage is Stage.RAN)
                remark = f"{now.remark} here, though its host run passes"
            # Host runs are among the failed targets too. An excused one counts as skipped.
            if is_excused and target.is_host_run:
                self._results[target.name] = _no_host_run(target, remark, now.output)
            elif is_excused:
                self._results[target.name] = now._replace(stage=Stage.NEEDS_GPU, remark=remark)

    def excuse_unbuilt_host_runs(self, first_errors: Mapping[str, str]) -> None:
        """Mark a host run as skipped if it does not build, while nvcc's build of its target does.

        A host run puts kernels on the CPU with a small imitation of CUDA, so its failure says
        nothing of the change. `first_errors` has a compiler's error for each, by target name.
        """
        for target in self._build.active:
            host_run = self._results.get(host_run_name(target))
            is_built = self._results[target.name].stage not in (Stage.NOT_BUILT, Stage.LINK_FAILED)
            if host_run and is_built and host_run.stage in (Stage.NOT_BUILT, Stage.LINK_FAILED):
                output = (
                    (first_errors[host_run.name],)
                    if host_run.name in first_errors
                    else host_run.output
                )
                remark = "it needs more of CUDA than the stand-in has"
                self._results[host_run.name] = _no_host_run(host_run, remark, output[:1])

    def _output_folder(self, target: Target) -> Path:
        if target.is_windows:
            return self._outputs / "windows"
        return self._outputs / ("host-run" if target.is_host_run else "host")

    def _link_target(self, target: Target, objects: _Objects) -> TargetResult:
        """Link one target's objects and libraries, with MinGW, nvcc or the host compiler."""
        build, units = self._build, self._build.units(self._view, target)
        if any(unit not in objects for unit in units):
            return TargetResult(target.name, Stage.NOT_BUILT, "a unit does not build")
        if not target.is_linked:
            tool = Path(units[0].compiler).name
            return TargetResult(target.name, Stage.COMPILED, f"with {tool}, and not linked")
        if failed := [name for name in target.link if self._results[name].stops_the_write]:
            return TargetResult(target.name, Stage.NOT_BUILT, f"needs {failed[0]}")
        if target.is_windows:
            command, tool = [str(build.mingw), "-static"], "MinGW"
        elif any(unit.is_nvcc for unit in units):
            command = [build.nvcc, *build.nvcc_flags, *toolchain.cuda_library_flags(build.nvcc)]
            tool = "nvcc"
        else:
            command, tool = [build.host], Path(build.host).name
        command += (["-shared"] if target.is_library else []) + [
            str(objects[unit]) for unit in units
        ]
        libraries = (other for other in build.active if other.name in target.link)
        command += (str(self._output_folder(library) / library.output) for library in libraries)
        command += map(self._view.to_scratch_paths, target.link_flags)
        command += ["-o", str(self._output_folder(target) / target.output)]
        try:
            step = self._runner.run(command, self._view[build.root])
        except TimedOut as reason:
            return TargetResult(target.name, Stage.LINK_FAILED, str(reason))
        if step.ok:
            return TargetResult(target.name, Stage.LINKED, f"with {tool}")
        errors = dict.fromkeys(LINK_ERROR.findall(step.output) or step.output.splitlines())
        return TargetResult(target.name, Stage.LINK_FAILED, "", tuple(errors)[:_MOST_LINES])

    def _run_program(self, target: Target) -> TargetResult:
        """Run one program, under Wine if need be, and count the kernels that it reports."""
        folder = self._output_folder(target)
        command = [str(folder / target.output), *map(self._view.to_scratch_paths, target.arguments)]
        variables = {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}  # the order that nvidia-smi lists them in
        if self._build.gpu_fault:  # nvcc or the driver cannot serve the GPU, so hide it
            variables["CUDA_VISIBLE_DEVICES"] = ""
        if needs_wine := target.is_windows and not IS_WINDOWS:
            command, variables = [str(self._build.wine), *command], toolchain.wine_environment()
        try:
            step = self._runner.run(command, folder, variables, may_start_server=target.is_windows)
        except TimedOut as reason:
            return TargetResult(target.name, Stage.RUN_FAILED, str(reason))
        # A program reports its kernels with a line such as `pdrefactor: 12 kernels ran on NAME`.
        lines = [line for line in step.output.splitlines() if not DEVICE_REPORT.match(line)]
        if not step.ok:
            return TargetResult(
                target.name, Stage.RUN_FAILED, _how_it_ended(step), (*lines[-_MOST_LINES:],)
            )
        reports = [(int(number), name) for number, name in DEVICE_REPORT.findall(step.output)]
        if target.is_host_run:  # its kernels ran on the CPU, whichever device it names
            self._host_launches += sum(number for number, _ in reports)
        else:
            self.device_reports += reports
        return TargetResult(
            target.name, Stage.RAN, ("under Wine" if needs_wine else ""), (*lines[-1:],)
        )

    @property
    def cuda_account(self) -> str:
        """Say in one phrase how far the CUDA code got: built, run on the host, or run on a GPU.

        It is "" if there is no such code, or a target for the host has failed.
        """
        build = self._build
        results = [self._results[target.name] for target in build.active if not target.is_windows]
        if not build.nvcc or any(result.stops_the_write for result in results):
            return ""
        if reports := self.device_reports:
            total = sum(number for number, _ in reports)
            _, device = reports[0]
            return f"built with nvcc, ran {total:,} kernels on {device}"
        if not any(result.stage is Stage.RAN for result in results):
            return "built with nvcc, not run on a GPU"
        if build.gpu:
            return f"built with nvcc and ran, but no program reported a kernel on {build.gpu.name}"
        return "built with nvcc, ran on the host, not run on a GPU"

    @property
    def host_run_account(self) -> str:
        """Say how many kernel launches ran on the CPU, or give "" if none did."""
        launches = self._host_launches
        return f"{launches:,} kernel launches, every block and thread" if launches else ""


def _no_host_run(
    host_run: Target | TargetResult, cause: str, output: tuple[str, ...]
) -> TargetResult:
    """Give the result of a host run (kernels on the CPU) that is skipped, with the cause."""
    return TargetResult(host_run.name, Stage.SKIPPED, f"so there is no host run: {cause}", output)


def _skipped_result(target: Target, tools: Sequence[toolchain.Tool]) -> TargetResult:
    """Give the result of a target that lacks these tools, with how to install the first."""
    remark = f"needs {' and '.join(tool.name for tool in tools)}: {tools[0].remedy}"
    return TargetResult(target.name, Stage.SKIPPED, remark)


def _how_it_ended(step: Step) -> str:
    """Say how a program ended: with which exit status, or by which signal."""
    # `subprocess` gives a signal as its number, negated.
    return f"exit status {step.status}" if step.status > 0 else str(signal.strsignal(-step.status))
