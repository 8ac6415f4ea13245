import sys

import pytest

from tests.support import Project, succeed


@pytest.mark.slow
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy_does_the_same_job(project, repository, tmp_path, way):
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python"]
    succeed([sys.executable, "-m", "venv", "--without-pip", "venv"], tmp_path)
    source = f"git+{repository.root.as_uri()}"
    if way == "wheel":
        succeed([*pip, "wheel", "--no-deps", source], tmp_path)
        (source,) = tmp_path.glob("*.whl")
    succeed([*pip, "install", "--no-compile", source], tmp_path)

    other = Project(tmp_path / "other").copy_fixtures()
    succeed([tmp_path / "venv/bin/pdrefactor", "apply"], other.root, {"PYTHONPATH": ""})
    before = project.copy_fixtures().files()
    project.apply()
    assert other.files() == project.files() != before
