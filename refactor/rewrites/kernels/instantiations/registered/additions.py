"""Puts the parts together: the kernels, what they lack, and the code that supplies it."""

from collections import defaultdict
from collections.abc import Iterator

from refactor.model.project import Project
from refactor.plan import Finding
from refactor.rewrites.kernels.instantiations.registered.kernels import KernelFile, Kernels
from refactor.rewrites.kernels.instantiations.registered.macros import MacroWriter
from refactor.rewrites.kernels.instantiations.registered.missing import (
    MissingInstantiation,
    find_missing,
)
from refactor.rewrites.kernels.instantiations.registered.options import Instantiate
from refactor.rewrites.kernels.instantiations.registered.placement import Placer
from refactor.rewrites.shared.groups import Groups
from refactor.syntax.cpp.outline import Namespace


def find_additions(project: Project, rule: Instantiate) -> Iterator[Finding]:
    kernels = Kernels(project, rule)
    writer = MacroWriter(kernels)
    findings = list(kernels.warnings)
    lacking: dict[KernelFile, list[MissingInstantiation]] = defaultdict(list)
    for kernel in kernels.all:
        for file in dict.fromkeys(file for file, _ in kernel.registrations):
            if project.in_scope(file.path):
                for found in find_missing(kernels, kernel, file):
                    if isinstance(found, MissingInstantiation):
                        lacking[file].append(found)
                    else:
                        findings.append(found)
    groups = Groups()
    called: set[Namespace] = set()
    for file, wanted in lacking.items():
        wanted.sort(key=lambda missing: missing.registration.origin.start)
        if project.can_edit(file.path):
            placer = Placer(kernels, file, writer.new)
            findings += placer.place(wanted, groups)
            called |= placer.relied_on
        else:
            findings.append(project.obstruction(file.path, wanted[0].registration.origin.start))
    for finding in (*writer.findings(called), *findings):
        yield finding._replace(group=groups.leader(finding.group))
