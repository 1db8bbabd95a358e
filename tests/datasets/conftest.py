import json

import pytest


@pytest.fixture
def save(tmp_path):
    """Write a value as a JSON file under the test's folder."""

    def save(name, value):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(json.dumps(value))
        return tmp_path / name

    return save
