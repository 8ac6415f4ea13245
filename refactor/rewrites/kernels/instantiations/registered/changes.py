"""Puts the parts together: the kernels, what they lack, and the code that supplies it."""

from collections import defaultdict
from collections.abc import Iterator

from refactor.codes import FindingCode
from refactor.model.project import Project
from refactor.plan import Finding
from refactor.rewrites.kernels.instantiations.registered.anchors import Anchors
from refactor.rewrites.kernels.instantiations.registered.kernels import KernelFile, Kernels
from refactor.rewrites.kernels.instantiations.registered.macros import MacroWriter
from refactor.rewrites.kernels.instantiations.registered.missing import (
    MissingInstantiation,
    find_missing,
)
from refactor.rewrites.kernels.instantiations.registered.options import Instantiate
from refactor.rewrites.kernels.instantiations.writer import InstantiationWriter, NewLine
from refactor.rewrites.shared.groups import Groups
from refactor.syntax.cpp.outline import Namespace
from refactor.syntax.preprocessor.tokens import spell


def find_changes(project: Project, rule: Instantiate) -> Iterator[Finding]:
    """Yield the new macros and instantiations, and a warning for each that cannot be written."""
    kernels = Kernels(project, rule)
    macros, writer, groups = MacroWriter(kernels), InstantiationWriter(project), Groups()
    lacking, obstacles = _missing_by_file(kernels)
    warnings = [*kernels.warnings, *obstacles]
    with_new_macro: set[Namespace] = set()  # the kernels whose new macro is called
    for file, wanted in lacking.items():
        wanted.sort(key=lambda missing: missing.registration.origin.start)
        if not project.can_edit(file.path):
            warnings.append(project.obstruction(file.path, wanted[0].registration.origin.start))
            continue
        anchors = Anchors(file, rule.guard)
        for missing in wanted:
            kernel, start = missing.kernel, missing.registration.origin.start
            if not (placed := anchors.place(missing, macros.new.get(kernel))):
                message = (
                    f"cannot write the instantiation of {kernel.name} for {spell(missing.words)}"
                )
                advice = "Give the kernel a macro that takes the type and the context."
                warnings.append(
                    project.warning(FindingCode.NOT_INSTANTIATED, file.path, start, message, advice)
                )
                continue
            site, call, condition = placed
            line = NewLine(call.text, kernel.name, missing.subject, condition, asked_at=start)
            writer.write(site, line)
            # The call needs the new macro in that header, so the two files' changes form one group,
            # which is accepted or refused as a whole.
            if call.relies_on:
                with_new_macro.add(kernel.full_name)
                groups.join(file.path, call.relies_on)
    findings = (*macros.findings(with_new_macro), *warnings, *writer.changes(), *writer.warnings())
    for finding in findings:
        yield finding._replace(group=groups.leader(finding.group))


def _missing_by_file(
    kernels: Kernels,
) -> tuple[dict[KernelFile, list[MissingInstantiation]], list[Finding]]:
    """Give the instantiations that each file in PATH lacks.

    Also give a warning for each one that cannot be added.
    """
    lacking: dict[KernelFile, list[MissingInstantiation]] = defaultdict(list)
    warnings = []
    for kernel in kernels.all:
        for file in dict.fromkeys(file for file, _ in kernel.registrations):
            if not kernels.project.in_scope(file.path):
                continue
            for found in find_missing(kernels, kernel, file):
                if isinstance(found, MissingInstantiation):
                    lacking[file].append(found)
                else:
                    warnings.append(found)
    return lacking, warnings
