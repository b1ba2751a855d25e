import subprocess
import sys
from pathlib import Path

import pytest

from app.core.answers import types
from steersman import values

CLIENT = Path(__file__).parents[2] / "client"


def test_the_client_offers_every_type_of_answer_that_the_server_takes():
    assert values.AnswerType == types.AnswerType


@pytest.mark.slow
def test_the_client_installs_alone_beside_a_users_own_app_package(tmp_path):
    def run(*words):
        return subprocess.run(words, cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    (tmp_path / "app").mkdir()
    (tmp_path / "app/__init__.py").write_text("OWNER = 'user'")
    run(sys.executable, "-m", "uv", "venv", "--python", sys.executable, "env")
    run(sys.executable, "-m", "uv", "pip", "install", "--python", "env/bin/python", CLIENT)

    (site,) = tmp_path.glob("env/lib/*/site-packages")
    assert [each.name.split("-")[0] for each in site.glob("*.dist-info")] == ["steersman"]
    assert (site / "steersman/py.typed").exists()
    assert run("env/bin/python", "-c", "from steersman import *; import app; print(app.OWNER)") == "user\n"
    assert "--kill-on-abort" in run("env/bin/steersman", "run", "--help")
