"""The text of `pdrefactor doctor`."""

import sys

from refactor import __version__
from refactor.errors import UserError
from refactor.format.clang_format import find_clang_format
from refactor.platforms import IS_WINDOWS
from refactor.report.terminal import Paint
from refactor.settings.project import SETTINGS_FILE, Settings
from refactor.verify import toolchain
from refactor.verify.cuda.gpus import choose_gpu, find_gpus


def diagnosis_lines(settings: Settings, paint: Paint) -> list[str]:
    """Give one line for each setting and each tool that a run would use."""
    gpus = [f"{gpu.name} ({gpu.architecture})" for gpu in find_gpus()]
    nvcc = toolchain.nvcc().find()
    # Besides the GPU, `choose_gpu` gives a warning if there is one that cannot be used.
    if nvcc and (fault := choose_gpu(nvcc)[1]):
        gpus.append(f"{fault.message}. {fault.advice}")
    rows = {
        "pdrefactor": f"{__version__} on Python {sys.version.split()[0]}",
        "project": str(settings.root),
        "settings": str(settings.file or f"none: there is no {SETTINGS_FILE}"),
        "rules": ", ".join(rule.id for rule in settings.rules),
        "exclude": ", ".join(settings.exclude),
        "targets": ", ".join(target.name for target in settings.build.targets),
        "formatter": _describe_formatter(settings),
        "C++ compiler": _describe_tool(toolchain.host_compiler()),
        "nvcc": _describe_tool(toolchain.nvcc()),
        "GPU": ", ".join(gpus) or "none that nvidia-smi lists",
        "MinGW": _describe_tool(toolchain.mingw()),
        "Wine": "not needed" if IS_WINDOWS else _describe_tool(toolchain.wine()),
        "cl": toolchain.msvc_driver("cl").find() or "not found",
        "clang-cl": _describe_tool(toolchain.msvc_driver("clang-cl")),
        "launcher": _describe_launcher(settings.build.launcher),
    }
    width = max(map(len, rows))
    return [
        f"{paint(key.ljust(width), 'bold')}  {paint(text or 'none')}" for key, text in rows.items()
    ]


def _describe_tool(tool: toolchain.Tool) -> str:
    found = tool.find()
    return _with_version(found) if found else f"not found; install: {tool.remedy}"


def _describe_launcher(name: str) -> str:
    """Say where the configured launcher is, or give "" if there is none.

    It is not asked for its version: the settings may name any program, and only verification runs
    those.
    """
    return name and (toolchain.launcher(name).find() or f"{name}: not found")


def _describe_formatter(settings: Settings) -> str:
    if not settings.reformat:
        return "turned off"
    try:
        return _with_version(find_clang_format(settings.clang_format))
    except UserError as error:
        return error.cause


def _with_version(program: str) -> str:
    """Give a program's path with its version line: the first, or nvcc's with "release"."""
    lines = toolchain.output_of([program, "--version"]).splitlines()
    version = next((line for line in lines if "release" in line), lines[0] if lines else "")
    return f"{program} ({version.strip()})" if version else program
