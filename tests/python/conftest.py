import os

import pytest


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TDLAB_PLUGINS", raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", os.fspath(tmp_path / "data"))
