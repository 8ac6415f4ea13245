"""Finds the GPU that programs would run on, and whether this nvcc can serve it."""

import os
import re
from typing import NamedTuple

from refactor.codes import FindingCode
from refactor.plan import Finding, Severity
from refactor.verify.toolchain import output_of

# The first driver of each major release. Minor releases run on it too.
_OLDEST_DRIVER = {11: 450, 12: 525, 13: 580}

# Only a program knows where its kernels ran, so it says so in a line of its output.
DEVICE_REPORT = re.compile(r"^pdrefactor: ([1-9]\d*) kernels? ran on (.+?)\s*$", re.M)


class Gpu(NamedTuple):
    """One device that `nvidia-smi` lists."""

    name: str
    architecture: str


def _query_nvidia_smi(fields: str) -> list[str]:
    return output_of(["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader"]).splitlines()


def find_gpus() -> list[Gpu]:
    """List the GPUs that CUDA_VISIBLE_DEVICES allows, in its order."""
    described = (row.rpartition(", ") for row in _query_nvidia_smi("name,compute_cap"))
    gpus = [
        Gpu(name, f"sm_{number}")
        for name, _, capability in described
        if (number := capability.strip().replace(".", "")).isdigit()
    ]
    if (wanted := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return gpus
    uuids = _query_nvidia_smi("uuid") if "GPU-" in wanted else []
    visible = []
    for word in map(str.strip, wanted.split(",")):
        by_uuid = [n for n, uuid in enumerate(uuids) if word and uuid.startswith(word)]
        index = int(word) if word.isdecimal() else by_uuid[0] if len(by_uuid) == 1 else len(gpus)
        if word.startswith("MIG-"):  # a part of a card, and the cards of such a machine are alike
            index = 0
        if index >= len(gpus):
            break  # as CUDA does, at the first entry that names no device
        visible.append(gpus[index])
    return visible


def choose_gpu(nvcc: str) -> tuple[Gpu | None, Finding | None]:
    """Return the device to build for, or else a warning if there is one that cannot be used."""
    if not (gpus := find_gpus()):
        return None, None
    if not (fault := _why_gpu_is_unusable(gpus[0], nvcc)):
        return gpus[0], None
    cause, remedy = fault
    return None, Finding(
        Severity.WARNING,
        f"ran nothing on the GPU: {cause}",
        None,
        remedy,
        code=FindingCode.NOT_VERIFIED,
    )


def _why_gpu_is_unusable(gpu: Gpu, nvcc: str) -> tuple[str, str] | None:
    """Give the cause and the advice if this nvcc, or the driver, cannot serve a GPU."""
    release = re.search(r"release ((\d+)\.\d+)", output_of([nvcc, "--version"]))
    version, major = (release[1], int(release[2])) if release else ("", 0)
    targets = [int(n) for n in re.findall(r"sm_(\d+)", output_of([nvcc, "--list-gpu-code"]))]
    number = int(gpu.architecture.removeprefix("sm_"))
    if targets and number not in targets:
        is_old = number < max(targets)
        verb = "no longer targets" if is_old else "does not know"
        cause = f"nvcc {version} {verb} {gpu.architecture}, which {gpu.name} is"
        other = f"CUDA {major - 1} or older" if is_old else "a newer CUDA"
        return (
            cause,
            f"Set CUDACXX to the nvcc of {other}, or pick a card with CUDA_VISIBLE_DEVICES.",
        )
    driver = re.fullmatch(
        r"(\d{3,})\.[\d.]+", next(iter(_query_nvidia_smi("driver_version")), "").strip()
    )
    if driver and int(driver[1]) < (needed := _OLDEST_DRIVER.get(major, 0)):
        cause = f"driver {driver[0]} is too old for CUDA {version}"
        return cause, f"Install driver {needed} or later, or set CUDACXX to an older nvcc."
    return None
