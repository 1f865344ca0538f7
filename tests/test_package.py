"""The wheel, and the manual's examples."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import backtester

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)[^\n]*\n(.*?)^```", re.MULTILINE | re.DOTALL)
NEEDS_MORE = re.compile(r"fetch|sp500|cluster_forest|--scheduler|polymarket")  # real data, a network or a cluster


def test_the_wheel_has_one_top_level_name_and_runs_by_itself(tmp_path):
    source = tmp_path / "source"
    for name in ("backtester", "strategies"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source],
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = set(wheel.namelist())
        wheel.extractall(tmp_path / "site-packages")
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {"backtester"}
    for folder, prefix in (("backtester", ""), ("strategies", "backtester/")):
        assert {prefix + path.relative_to(source).as_posix() for path in (source / folder).rglob("*.*")} <= names

    script = "import backtester as b; b.run('value', 'demo', demo={'years': 2}).save('out'); print(b.__file__)"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site-packages")}
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.stdout.startswith(str(tmp_path)), done.stderr


def test_every_public_name_resolves():
    assert "run" in backtester.__all__
    assert all(getattr(backtester, name) for name in backtester.__all__)


@pytest.mark.xdist_group("vectorbt")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if re.search("```python|\nbacktester ", page.read_text())],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, cli, tmp_path, monkeypatch):
    """As written, in order, in an empty folder. A block that opens with a file's name is saved under it."""
    monkeypatch.setenv("BACKTESTER_LOG", str(tmp_path / "log"))
    namespace = {"__name__": "__main__"}
    for language, text in BLOCK.findall(page.read_text()):
        if named := re.match(r"# (\w+\.(?:py|toml))\n", text):
            Path(named[1]).write_text(text)
        elif language == "python" and "fetch_" not in text:
            exec(text, namespace)
        elif language in ("sh", "bash", "console"):
            for line in text.replace("\\\n", "").splitlines():
                if line.startswith("backtester ") and not NEEDS_MORE.search(line):
                    code, _, errors = cli(*shlex.split(line, comments=True)[1:])
                    assert code == 0, f"{line}\n{errors}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
