"""`./run` in a clone of its own, on a PATH of stand-in interpreters that install nothing."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
RELEASE = (ROOT / ".python-version").read_text().strip()
PYTHON = """#!/bin/sh
case $2 in
  venv) mkdir -p "$3/bin" && cp "$0" "$3/bin/python" && cp "$0" "$3/bin/pip" ;;
  pip) ;;
  --release) echo {release} ;;
  *) [ "$3" = {release} ] && echo "$0" ;;
esac
"""


@pytest.fixture
def clone(tmp_path):
    clone = tmp_path / "a clone"
    (clone / "bin").mkdir(parents=True)
    for name in ("run", ".python-version", "pyproject.toml"):
        shutil.copy(ROOT / name, clone)
    for tool in ("bash", "cmp", "cp", "dirname", "mkdir", "rm", "tr"):
        (clone / "bin" / tool).symlink_to(shutil.which(tool))
    (clone / "bin/c++").touch(0o755)
    add_python(clone / "bin/python3", "3.99")
    return clone


def add_python(path, release):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(PYTHON.format(release=release))
    path.chmod(0o755)


def run(clone, **environment):
    command = [clone / "run", "python", "-", "--release"]
    environment["PATH"] = str(clone / "bin")
    return subprocess.run(command, cwd=clone.parent, env=environment, capture_output=True, text=True)


def test_the_wanted_release_is_chosen_over_the_default_and_installed_once(clone):
    add_python(clone / f"bin/python{RELEASE}", RELEASE)
    assert run(clone).stdout.strip() == RELEASE
    assert run(clone).stderr == ""


def test_an_environment_of_another_release_is_replaced(clone):
    add_python(clone / "elsewhere/python", RELEASE)
    add_python(clone / ".venv/bin/python", "3.11")
    shutil.copy(clone / "pyproject.toml", clone / ".venv/installed[dev].toml")
    assert run(clone, PYTHON=str(clone / "elsewhere/python")).stdout.strip() == RELEASE


@pytest.mark.parametrize("environment", [{}, {"PYTHON": "python3"}])
def test_a_missing_release_is_named_and_the_old_environment_stays(clone, environment):
    add_python(clone / ".venv/bin/python", "3.11")
    result = run(clone, **environment)
    assert result.returncode == 1
    assert f"Python {RELEASE}" in result.stderr
    assert (clone / ".venv/bin/python").exists()


def test_a_missing_compiler_is_named_before_anything_is_installed(clone):
    add_python(clone / f"bin/python{RELEASE}", RELEASE)
    (clone / "bin/c++").unlink()
    assert "C++ compiler" in run(clone).stderr
    assert not (clone / ".venv").exists()
