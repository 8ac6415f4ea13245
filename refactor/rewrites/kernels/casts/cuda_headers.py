"""Which builds of a file have CUDA's headers, and so can read a specialization for its types."""

from collections.abc import Sequence

from refactor.model.includes import Include, includes_in
from refactor.model.project import Project
from refactor.model.system_macros import is_cuda_header
from refactor.model.translation_unit import TranslationUnit
from refactor.rewrites.kernels.casts.conversions.table import ConversionTable
from refactor.syntax.preprocessor.conditions import Branch, Condition
from refactor.syntax.preprocessor.logic import possible, still_needed_for_one_of
from refactor.syntax.source import Source

ONLY_NVCC: Condition = (Branch("defined(__CUDACC__)"),)


def cuda_headers(table: ConversionTable, names: Sequence[str]) -> list[str]:
    """List the headers of CUDA that these types need, as in `<cuda_fp16.h>`."""
    return sorted(
        {header for header in table.headers(*names) if is_cuda_header(header.strip("<>"))}
    )


def includes_of(unit: TranslationUnit, header: str) -> list[Include]:
    """List the includes of a header such as `<cuda_fp16.h>`, in a file and in all that it reads."""
    found = (include for source in unit.sources for include in includes_in(source))
    return [include for include in found if f"<{include.name}>" == header]


def condition_of_includes(unit: TranslationUnit, headers: Sequence[str], offset: int) -> Condition:
    """Give the `#if`s that text at an offset needs, for its file to have these headers there."""
    known = unit.source.condition_at(offset)
    needed: Condition = ()
    for header in headers:
        conditions = [i.source.condition_at(i.directive.start) for i in includes_of(unit, header)]
        needed += still_needed_for_one_of(conditions, known + needed)
    return needed


def is_read_without_cuda(project: Project, source: Source, offset: int) -> bool:
    """Whether a place is read by a host compiler's unit that need not have any header of CUDA."""
    includes = project.includes
    if not possible(source.condition_at(offset), with_none_of=[ONLY_NVCC]):
        return False

    def has_cuda(path: str) -> bool:
        """Whether a file, or a header that it reads, includes one of CUDA's under no `#if`."""
        files = map(project.source, includes.unit_of(path))
        return any(
            is_cuda_header(include.name) and not file.condition_at(include.directive.start)
            for file in files
            for include in includes_in(file)
        )

    units = filter(includes.is_unit, includes.readers(source.path) - {source.path})
    return any(not path.endswith(".cu") and not has_cuda(path) for path in units)
