import pytest

from refactor.verify.cuda.gpus import find_gpus
from tests.end_to_end.reference import assert_every_bit_pattern_is_right, dump_results_to


@pytest.mark.gpu
def test_the_rewritten_kernels_give_the_right_values_on_a_device(project, tmp_path, pytestconfig):
    if not (gpus := find_gpus()):
        give_up = pytest.fail if pytestconfig.getoption("--require-gpu") else pytest.skip
        give_up("nvidia-smi lists no GPU")
    dump_results_to(project.copy_fixtures(), tmp_path / "dump")
    run = project.run("apply", "--verify", "--require-gpu")
    assert run.status == 0, run.text
    assert f"kernels on {gpus[0].name}" in run.out
    assert_every_bit_pattern_is_right(tmp_path / "dump", "GPU")
