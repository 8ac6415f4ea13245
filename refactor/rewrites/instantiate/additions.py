"""Puts the parts together: the kernels, what they lack, and the code that supplies it."""

from collections import defaultdict
from collections.abc import Iterator

from refactor.includes import IncludeGraph
from refactor.plan import Finding
from refactor.rewrites.groups import Groups
from refactor.rewrites.instantiate.catalog import Catalog, KernelFile
from refactor.rewrites.instantiate.macros import MacroWriter
from refactor.rewrites.instantiate.needs import Need, find_needs
from refactor.rewrites.instantiate.placement import Placer
from refactor.settings.rules import Instantiate


def find_additions(graph: IncludeGraph, rule: Instantiate) -> Iterator[Finding]:
    project = graph.project
    catalog = Catalog(graph, rule)
    writer = MacroWriter(catalog)
    findings = [*catalog.warnings, *writer.findings()]
    needs: dict[KernelFile, list[Need]] = defaultdict(list)
    for kernel in catalog.kernels:
        for file in dict.fromkeys(file for file, _ in kernel.registrations):
            for found in (
                find_needs(catalog, kernel, file) if project.files.in_scope(file.path) else ()
            ):
                if isinstance(found, Need):
                    needs[file].append(found)
                else:
                    findings.append(found)
    groups = Groups()
    for file, wanted in needs.items():
        wanted.sort(key=lambda need: need.registration.origin.start)
        if project.can_edit(file.path):
            findings += Placer(catalog, file, writer.new).place(wanted, groups)
        else:
            findings.append(project.obstruction(file.path, wanted[0].registration.origin.start))
    for finding in findings:
        yield finding._replace(group=groups.leader(finding.group))
