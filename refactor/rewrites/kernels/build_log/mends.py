"""Takes each symbol and each error of a log to what mends it, and accounts for the rest."""

import re
from collections.abc import Iterator, Mapping, Sequence

from refactor.codes import FindingCode
from refactor.model.project import Project
from refactor.model.types import DataModel
from refactor.plan import NOT_COMPILED, Claims, FailedMend, Finding, Mend, Severity
from refactor.rewrites.kernels.build_log.casts import CastMender
from refactor.rewrites.kernels.build_log.options import BuildLog
from refactor.rewrites.kernels.exports.exporter import Exporter
from refactor.rewrites.kernels.instantiations.instantiator import (
    AlreadyInstantiated,
    Instantiator,
    Platform,
)
from refactor.rewrites.left import Left
from refactor.syntax.logs.compiler import compile_errors
from refactor.syntax.logs.lines import lines_around_failures
from refactor.syntax.logs.linker import is_cut_short, unresolved_symbols
from refactor.syntax.logs.symbols import Symbol, class_of_vtable, read_symbol

_SIGNS_OF_32_BIT_WINDOWS = r"__thiscall|\bWin32[\\/\]]|Hostx\d+.x86"
_SIGNS_OF_WINDOWS = rf"LNK20|mingw|lld-link|__imp_|\.obj\b|{_SIGNS_OF_32_BIT_WINDOWS}"
_SIGNS_OF_DATA_MODELS = {  # the first that fits counts
    DataModel.ANY_32: rf"\bi[36]86\b|arm-linux|{_SIGNS_OF_32_BIT_WINDOWS}",
    DataModel.WINDOWS_64: _SIGNS_OF_WINDOWS,
    DataModel.APPLE: r", referenced from:",
}


def mend(project: Project, rule: BuildLog, *, is_from_rule_file: bool) -> Iterator[Finding]:
    """Yield the changes that mend what the log names, and findings about the rest.

    A rule from a settings file runs again once its log is mended, so it does not report the rest.
    """
    log = rule.text
    unresolved, errors = unresolved_symbols(log), compile_errors(log)
    excerpt = "\n".join(dict.fromkeys(lines_around_failures(log)))
    models = (model for model, sign in _SIGNS_OF_DATA_MODELS.items() if re.search(sign, excerpt))
    model = next(models, DataModel.LINUX_64)
    platform = Platform(model, is_windows=bool(re.search(_SIGNS_OF_WINDOWS, excerpt)))
    changes, symbols_left = _mend_symbols(project, unresolved, platform, rule.failed)
    later = [error for text in rule.later_errors for error in compile_errors(text)]
    cast_findings, warnings = CastMender(project, rule.added_types).mend([*errors, *later])
    # The report covers the log's own errors, not those that earlier tries brought to light.
    errors_left = [warning for number, warning in warnings.items() if number < len(errors)]

    def with_symbol_check(found: Mend) -> Mend:
        """Set whether verification must find the mend's symbol in an object that it builds.

        It cannot for device code, which a host's object lacks, or for a log of another platform
        than 64-bit Linux, whose symbols are spelled otherwise.
        """
        is_device_code = unresolved[found.subject]
        return found._replace(must_define_symbol=model is DataModel.LINUX_64 and not is_device_code)

    for finding in changes:
        yield finding.with_mends(map(with_symbol_check, finding.claims.mends))
    yield from cast_findings
    if is_from_rule_file:
        return
    yield from dict.fromkeys([*symbols_left.values(), *errors_left])
    yield from _warnings_about_the_log(log, excerpt)
    # Another symbol's mend, or an earlier rule, has seen to these.
    claimed = {found.subject for change in changes for found in change.claims.mends}
    served = sorted(unresolved.keys() - symbols_left - claimed)
    # Each gets a mend with no file and no text, so that verification still looks for its symbol.
    mends = tuple(with_symbol_check(Mend(subject=text, path="")) for text in served)
    yield _summary_finding(
        len(unresolved), len(errors), len(symbols_left) + len(errors_left), mends
    )


def _warnings_about_the_log(log: str, excerpt: str) -> Iterator[Finding]:
    """Warn of an nvcc warning that foretells a link error, and of a list that was cut short."""
    if "#20280-D" in excerpt:
        message = "nvcc warned that a kernel template is launched from another unit than its own"
        advice = "That links only with -rdc=true or -static-global-template-stub=false."
        yield Finding(Severity.WARNING, message, None, advice, code=FindingCode.NOT_MENDED)
    if is_cut_short(log):
        message = "a tool cut its list of errors short, so the log does not name them all"
        advice = "Build again afterwards, or link with -Wl,--error-limit=0."
        yield Finding(Severity.WARNING, message, None, advice, code=FindingCode.NOT_MENDED)


def _summary_finding(symbols: int, errors: int, left: int, mends: tuple[Mend, ...]) -> Finding:
    """Count what the log names and what was left. With nothing changed, that is an error."""
    named = (
        f"the log names {_counted(symbols, 'unresolved symbol')} and {_counted(errors, 'error')}"
    )
    if changed := symbols + errors - left:
        # Once verification passes, `say_what_is_mended` replaces the words of `NOT_COMPILED`.
        message = f"{named}: {changed:,} {NOT_COMPILED}, {left:,} left"
        return Finding(
            Severity.NOTE, message, code=FindingCode.LOG_READ, claims=Claims(mends=mends)
        )
    advice = "" if left else "Save all that the build prints: cmake --build build > log 2>&1"
    return Finding(
        Severity.ERROR, f"nothing to mend: {named}", None, advice, code=FindingCode.NOT_MENDED
    )


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _mend_symbols(
    project: Project,
    unresolved: Mapping[str, bool],
    platform: Platform,
    failed: Sequence[FailedMend],
) -> tuple[list[Finding], dict[str, Finding]]:
    """Give the changes, and a finding for each symbol that is left.

    `unresolved` maps each symbol to whether it is device code that lacks it.
    """
    # A vtable or its like is read as the class that it belongs to.
    symbols = {text: read_symbol(class_of_vtable(text) or text) for text in unresolved}
    readable = [symbol._replace(text=text) for text, symbol in symbols.items() if symbol]
    exporter = Exporter(project, readable)
    instantiator = Instantiator(project, readable, platform, exporter, failed)

    def mend_one(symbol: Symbol) -> None:
        is_device_code = unresolved[symbol.text]
        if symbol.template:
            try:
                instantiator.instantiate(symbol)
            except AlreadyInstantiated:
                # It exists, so it may only lack an export, which is no help to device code.
                if is_device_code or not exporter.try_export(symbol):
                    raise
        elif class_of_vtable(symbol.text):
            exporter.export_class(symbol.text, symbol)
        else:
            exporter.export(symbol, is_device_code=is_device_code)

    unreadable = Left("its name cannot be read", "Mend it by hand.")
    left = {
        t: unreadable.warning(t, FindingCode.NOT_MENDED) for t, read in symbols.items() if not read
    }
    # In reverse, so that the cause of a symbol's first failure is the one that stays.
    causes = {failure.mend.subject: failure.cause for failure in reversed(failed)}
    for symbol in readable:
        try:
            mend_one(symbol)
        except Left as reason:
            left[symbol.text] = reason.warning(symbol.text, FindingCode.NOT_MENDED)
            if cause := causes.get(symbol.text):
                message = f"no way to mend {symbol.text} works: {cause}"
                left[symbol.text] = left[symbol.text]._replace(
                    severity=Severity.ERROR, message=message
                )
    return [*exporter.findings(), *instantiator.findings()], left
