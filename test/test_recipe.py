"""`make nodes`, with pip told to resolve and not to install, beside packages such as a Jetson has."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


def resolve_beside(torch, tmp_path):
    for name, version in (("torch", torch), ("numpy", "1.26.4")):
        (info := tmp_path / "system" / f"{name}-{version}.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    for name in ("Makefile", "setup.py", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    done = subprocess.run(
        ["make", ".venv/nodes/.installed", f"PYTHON={sys.executable}", "PIP_FLAGS=--dry-run"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "system"), "PIP_RETRIES": "0"},
        capture_output=True,
        text=True,
    )
    if "(from versions: none)" in done.stderr:
        pytest.skip("needs a package index")
    return done


@pytest.mark.slow
def test_a_torch_that_is_too_old_is_named_and_not_replaced(tmp_path):
    done = resolve_beside("2.5.0a0+872d972e41.nv24.8", tmp_path)
    assert done.returncode != 0
    assert "depends on torch>=2.6" in done.stdout + done.stderr


@pytest.mark.slow
def test_the_system_s_torch_and_numpy_are_kept(tmp_path):
    done = resolve_beside("2.8.0a0+5228986c39.nv25.6", tmp_path)
    assert done.returncode == 0, done.stderr
    (line,) = [line for line in done.stdout.splitlines() if line.startswith("Would install")]
    names = {each.rsplit("-", 1)[0] for each in line.split()}
    assert {"numba", "openvino"} <= names
    assert not {name for name in names if name in ("torch", "numpy") or name.startswith("nvidia")}
