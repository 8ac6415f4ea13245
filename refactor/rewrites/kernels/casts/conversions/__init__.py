"""Says how number types convert. A rule of this kind changes nothing by itself."""

from refactor.rewrites.kernels.casts.conversions.options import describe, read_options
from refactor.rewrites.kind import RuleKind

KIND = RuleKind(read_options, lambda *_: (), describe=describe)
