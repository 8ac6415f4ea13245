"""Builds a small project for real, hands its log to the program, and builds it again."""

from tests.support import execute

PYTORCH = [
    f"-D__CUDA_NO_{name}__"
    for name in ("HALF_OPERATORS", "HALF_CONVERSIONS", "BFLOAT16_CONVERSIONS", "HALF2_OPERATORS")
]


def build(project, compiler=("g++",)):
    sources = sorted(path for path in project.files() if path.endswith((".cc", ".cu")))
    return execute([*compiler, "-std=c++17", *sources, "-o", "../program"], project.root)


def mend(project, log, *options, status=0):
    log = log if isinstance(log, bytes) else log.encode()
    run = project.run("apply", "--build-log", "-", *options, stdin=log)
    assert run.status == status, run.text
    return run


def mend_and_run(project, compiler=("g++",)):
    """Return the lines that are new in each file. The program must then succeed."""
    before, failure = project.files(), build(project, compiler)
    assert failure.status != 0
    mend(project, failure.stdout + failure.stderr, "--strict")
    assert (again := build(project, compiler)).status == 0, again.text
    assert execute(["../program"], project.root).status == 0
    added = {
        path: [
            line
            for line in text.decode().splitlines()
            if line.encode() not in before[path].splitlines()
        ]
        for path, text in project.files().items()
    }
    return {path: [line for line in lines if line] for path, lines in added.items() if lines}
