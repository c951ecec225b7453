"""The examples in the manual run, and the protocol's needs nothing of ours."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import gpula

TOP = Path(__file__).parents[2]


def run_python(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_page(name, tmp_path):
    """A page's blocks make one script."""
    blocks = re.findall(r"^```python\n(.*?)^```", (TOP / "docs" / name).read_text(), re.M | re.S)
    script = tmp_path / "page.py"
    script.write_text("\n".join(blocks))
    return script.read_text(), run_python(script)


def test_python_page(tmp_path):
    script, printed = run_page("python.md", tmp_path)
    assert printed.splitlines() == re.findall(r"^ *print\(.*  # (.*)", script, re.M)


def test_protocol_page(tmp_path):
    pytest.importorskip("msgpack")
    script, printed = run_page("protocol.md", tmp_path)
    assert not re.search(r"import .*gpula", script)
    assert printed == "ok (1.0, 1.0)\n"


@pytest.mark.skipif("libasan" in os.environ.get("LD_PRELOAD", ""), reason="once is enough")
def test_dask_example():
    pytest.importorskip("distributed")
    lines = run_python(TOP / "examples/sweep.py").splitlines()
    assert lines == ["solvers made: 1", "the centre is warmest with the heater at (20, 20)"]
    assert not [row for row in gpula.objects() if row["name"]]


def test_slurm_page(tmp_path):
    (script,) = re.findall(
        r"^```bash\n(.*?)^```", (TOP / "docs/clusters.md").read_text(), re.M | re.S
    )
    programs = [os.environ.get(f"GPULA_TEST_{name}", "") for name in ("DAEMON", "CLIENT")]
    path = os.pathsep.join([*(str(Path(p).parent) for p in programs if p), os.environ["PATH"]])
    job = ["bash", "-c", script, "job.sh", "gpula-client", "--json", "status"]
    printed = subprocess.check_output(job, env={**os.environ, "PATH": path, "LD_PRELOAD": ""})
    (its_pid,) = map(int, re.findall(rb'"pid": *(\d+)', printed))
    assert its_pid != gpula.status()["pid"]
    assert not Path(f"/proc/{its_pid}").exists()


def test_building_without_the_library_is_explained(tmp_path):
    pytest.importorskip("setuptools")
    hidden = {**os.environ, "PKG_CONFIG_PATH": "", "PKG_CONFIG_LIBDIR": str(tmp_path)}
    command = [sys.executable, TOP / "client/python/setup.py", "--version"]
    done = subprocess.run(command, env=hidden, cwd=tmp_path, capture_output=True, check=False)
    assert b"Install the packages libgpulaclient-dev" in done.stderr


def test_a_missing_library_is_explained():
    hide = "import sys; sys.modules['gpula._core'] = None\n"
    printed = run_python("-c", hide + "try: import gpula\nexcept ImportError as e: print(e)")
    assert "Install the package libgpulaclient0" in printed


def test_the_package_has_the_version_of_the_library():
    project = tomllib.loads((TOP / "client/python/pyproject.toml").read_text())["project"]
    assert project["version"] == gpula._core.library_version


def test_every_method_is_a_function_too():
    methods = {name for name in dir(gpula.Connection) if not name.startswith("_")}
    assert methods - set(dir(gpula)) == {"close"}
