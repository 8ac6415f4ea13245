"""Generated CMake projects, judged by an oracle that applies, configures, builds and runs."""

import os
import random
from collections import Counter

import pytest

from tests.support import Project, execute, succeed

SEEDS = range(int(os.environ.get("SOUNDNESS_SEEDS", "16")))
# Each gives the lines of CMake, of the template and of the header that define a name as 1.
DEFINERS = [
    lambda n: ("", "", f"#define {n} 1"),
    lambda n: (f"add_compile_definitions({n}=1)", "", ""),
    lambda n: (f'option({n} "" ON)', f"#cmakedefine01 {n}", ""),
    lambda n: (f"set({n} 1)", f"#define {n} @{n}@", ""),
    lambda n: (f"set(part {n[3:]})\nadd_definitions(-DPT_${{part}})", "", ""),
    lambda n: (f"string(TOUPPER {n.lower()} v)\nset(${{v}} ON)", f"#cmakedefine {n} 1", ""),
    lambda n: ("", "", f"#define {n} 1  // pdrefactor: ignore"),
    lambda n: ("", "", ""),
]
TESTS = [
    lambda n: f"#if {n}",
    lambda n: f"#ifdef {n}",
    lambda n: f"#if FEATURE({n[3:]})",
    lambda n: f"#if CAT(P, {n[1:]})  // pdrefactor: ignore",
    lambda n: f"#if {n}  // pdrefactor: ignore",
]


def generate(seed):
    chance, lists, template, header, body = random.Random(seed), [], [], [], []
    for name in ("PT_A", "PT_B"):
        definer = chance.choices(DEFINERS, [3, 3, 3, 3, 1, 1, 1, 1])[0]
        for lines, line in zip((lists, template, header), definer(name), strict=True):
            lines.append(line)
        body += [chance.choices(TESTS, [4, 4, 3, 1, 1])[0](name), f'puts("{name[3:]}");', "#endif"]
    lists += ["configure_file(c.h.in c.h)", "include_directories(${CMAKE_BINARY_DIR})"]
    header += ["#define FEATURE(x) PT_##x", "#define CAT(a, b) a##b"]
    includes = ["#include <stdio.h>", '#include "c.h"', '#include "a.h"']
    files = {
        "CMakeLists.txt": [
            *("cmake_minimum_required(VERSION 3.20)", "project(p C)", *lists),
            "add_executable(main main.c)",
        ],
        "c.h.in": template,
        "a.h": header,
        "main.c": [*includes, "int main(void) {", *body, "}"],
    }
    rename = chance.choice(["PT_*=PD_*", "PT_*=PD_*", "PT_A=PD_A"])
    return {path: "\n".join([*lines, ""]) for path, lines in files.items()}, ("--rename", rename)


def behaviour(project, build):
    succeed(["cmake", "-B", build, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"], project.root)
    is_built = execute(["cmake", "--build", build], project.root).status == 0
    return is_built and succeed([build / "main"], project.root).out


@pytest.mark.slow
def test_verification_never_passes_what_the_oracle_fails(tmp_path):
    outcomes = Counter()
    for seed in SEEDS:
        files, rename = generate(seed)
        project, build = Project(tmp_path / f"{seed}/source").write(files), tmp_path / f"{seed}/old"
        before = behaviour(project, build)
        passes, passes_quickly = (
            project.run("apply", *rename, "--dry-run", "--verify", "-p", build, *quick).status == 0
            for quick in ([], ["--quick"])
        )
        assert passes == passes_quickly, seed
        if (run := project.run("apply", *rename)).status:
            assert "would be in other builds" in run.err  # the self-check saw a paste
            continue
        is_right = behaviour(project, build.with_name("new")) == before
        assert is_right or not passes, seed
        outcomes["wrong" if not is_right else "passed" if passes else "refused, though right"] += 1
    print(dict(outcomes))
    assert min(outcomes["wrong"], outcomes["passed"]) >= len(SEEDS) // 5
