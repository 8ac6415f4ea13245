import pytest


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """The folder where a run puts its scratch view and its log."""
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder
