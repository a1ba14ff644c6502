import pytest

import cycles


@pytest.fixture
def from_file(tmp_path):
    """Derive the cycle that a file's text describes."""

    def derive(text, **values):
        (path := tmp_path / "cycle.toml").write_text(text)
        return cycles.derive(path, **values)

    return derive
