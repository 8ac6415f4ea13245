"""Takes each symbol and each error of a log to what mends it, and accounts for the rest."""

import re
from collections.abc import Iterator, Mapping

from refactor.codes import Code
from refactor.model.project import Project
from refactor.model.types import DataModel
from refactor.plan import Finding, Severity
from refactor.rewrites.kernels.build_log.casts import CastMender
from refactor.rewrites.kernels.build_log.exports import Exporter
from refactor.rewrites.kernels.build_log.instantiating import AlreadyInstantiated, Instantiator
from refactor.rewrites.left import Left
from refactor.syntax.logs.compiler import compile_errors
from refactor.syntax.logs.linker import unresolved_symbols
from refactor.syntax.logs.symbols import Symbol, class_of_table, read_symbol

_SIGNS_OF_MODELS = {
    DataModel.ANY_32: r"__thiscall|\bi[36]86\b|\bWin32[\\/\]]|arm-linux|Hostx\d+.x86",
    DataModel.WINDOWS_64: r"LNK20|mingw|lld-link|__imp_|\.obj\b",
    DataModel.APPLE: r", referenced from:",
}
_VTABLE = "it is a vtable or type information, which the class's first virtual function brings"


def mend(project: Project, log: str, *, is_standing: bool) -> Iterator[Finding]:
    """A rule that stands in a file has nothing to say once its log is mended."""
    unresolved, errors = unresolved_symbols(log), compile_errors(log)
    models = (model for model, sign in _SIGNS_OF_MODELS.items() if re.search(sign, log))
    changes, symbols_left = _mend_symbols(project, unresolved, next(models, DataModel.LINUX_64))
    casts = CastMender(project)
    cast_findings, errors_left = casts.mend(errors)
    yield from changes
    yield from cast_findings
    if is_standing:
        return
    yield from dict.fromkeys([*symbols_left.values(), *errors_left])
    if "#20280-D" in log:
        message = "nvcc warned that a kernel template is launched from another unit than its own"
        advice = "That links only with -rdc=true or -static-global-template-stub=false."
        yield Finding(Severity.WARNING, message, None, advice, code=Code.NOT_MENDED)
    named = f"the log names {_count(len(unresolved), 'unresolved symbol')}"
    named += f" and {_count(len(errors), 'error')}"
    left = len(symbols_left) + len(errors_left)
    if mended := len(unresolved) + len(errors) - left:
        message = f"{named}: {mended:,} mended, {left:,} left"
        resolved = tuple(text for text in unresolved if text not in symbols_left)
        yield Finding(Severity.NOTE, message, code=Code.LOG_READ, resolves=resolved)
    else:
        advice = "" if left else "Save all that the build prints: cmake --build build > log 2>&1"
        yield Finding(
            Severity.ERROR, f"nothing to mend: {named}", None, advice, code=Code.NOT_MENDED
        )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _mend_symbols(
    project: Project, unresolved: Mapping[str, bool], model: DataModel
) -> tuple[list[Finding], dict[str, Finding]]:
    """Give the changes, and a warning for each symbol that is left."""
    symbols = {text: read_symbol(class_of_table(text) or text) for text in unresolved}
    readable = list(filter(None, symbols.values()))
    exporter = Exporter(project, readable)
    instantiator = Instantiator(project, readable, model, exporter)

    def mend_one(text: str, symbol: Symbol | None) -> None:
        if symbol and symbol.template:
            try:
                return instantiator.instantiate(symbol)
            except AlreadyInstantiated as reason:
                if unresolved[text] or not exporter.export_if_hidden(symbol):
                    raise reason from None
        elif class_of_table(text):
            raise Left(_VTABLE, "Define that function, or export the whole class.")
        elif not symbol:
            raise Left("its name cannot be read", "Mend it by hand.")
        else:
            exporter.export(symbol, is_device_code=unresolved[text])
        return None

    left = {}
    for text, symbol in symbols.items():
        try:
            mend_one(text, symbol)
        except Left as reason:
            left[text] = reason.warning(text, Code.NOT_MENDED)
    return [*exporter.findings.values(), *instantiator.findings()], left
