"""Ordinary CUDA programs as targets, on a machine with no device."""

import pytest

from refactor.verify.cuda.host_run import with_launches_as_calls
from tests.support import FAMILY, needs_posix

pytestmark = needs_posix
SETTINGS = '[verify]\nhost-run = true\n[targets.a]\nsources = ["a.cu"]\n'
PROGRAM = """\
#define PT_N 4
__global__ void Count(float* p) { %s p[threadIdx.x] = threadIdx.x; }
int main() {
  float *device, host[4];
  if (cudaMalloc(&device, sizeof host) != cudaSuccess) return 1;
  Count<<<1, PT_N>>>(device);
  cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost);
  return host[3] == 3 ? 0 : 2;
}
"""


@pytest.fixture(autouse=True)
def no_device(need, monkeypatch):
    need("nvcc")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


def test_a_program_that_needs_a_gpu_is_not_blamed_and_its_host_run_still_judges(project):
    project.write({"a.cu": PROGRAM % "", "pdrefactor.toml": SETTINGS})
    said = project.refuses("--replace", "PT_N=3", "--verify").err
    assert "target a (host run): failed when run" in said and "target a: needs a GPU" in said
    run = project.run("apply", *FAMILY, "--verify")
    assert run.status == 0 and "target a (host run): ran" in run.out, run.text
    assert "Verification passed" not in run.out


def test_a_program_that_the_stand_in_cannot_build_has_no_host_run(project):
    project.write({"a.cu": PROGRAM % "__syncthreads();", "pdrefactor.toml": SETTINGS})
    run = project.run("apply", *FAMILY, "--verify")
    assert run.status == 0 and "there is no host run" in run.out and "__syncthreads" in run.out


@pytest.mark.parametrize("arguments", [b"'('", b'")", 1\'000', b"[] { f(); }"])
def test_a_launch_ends_with_its_arguments(arguments):
    call = b"::host_cuda::Launch(1, 2).Run([&] { k(%s); })" % arguments
    assert with_launches_as_calls(b"(k<<<1, 2>>>(%s));" % arguments) == b"(%s);" % call


@pytest.mark.parametrize(
    "callee", [b"ks[0]", b"(*p)", b"W<int>::k", b"ns :: f<int>", b"g<(2>1)>", b"::k"]
)
def test_a_launch_starts_with_its_callee(callee):
    call = b"::host_cuda::Launch(1, 2).Run([&] { %s(a); })" % callee
    assert with_launches_as_calls(b"if (c) %s<<<1, 2>>>(a);" % callee) == b"if (c) %s;" % call
