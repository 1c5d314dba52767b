"""Run navmine's main job from an installed copy, with nothing but its declared dependencies.

Run it with the Python of the environment to check, from any folder: it works in a scratch one.
"""

import contextlib
import importlib.metadata
import json
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

import navmine
from arro3.io import write_parquet


def command(*arguments: str) -> str:
    program = shutil.which("navmine", path=sysconfig.get_path("scripts"))
    assert program, "the navmine command is not installed"
    return subprocess.check_output([program, *arguments], encoding="utf-8")


def check_files() -> None:
    package = Path(navmine.__file__).resolve().parent
    assert package.parent == Path(sysconfig.get_path("platlib")).resolve(), package
    assert navmine.__version__ == importlib.metadata.version("navmine")
    for name in ("py.typed", "_core.pyi", "report/assets/report.html"):
        assert (package / name).is_file(), name


def check_main_job() -> None:
    command("generate", "shop-log", "-o", "access.log")
    sessions = navmine.read("access.log")
    paths = navmine.top_paths(sessions)
    assert len(paths) >= 10
    assert sessions.report.dropped

    rows = map(json.loads, command("paths", "access.log", "--to", "jsonl").splitlines())
    assert [tuple(row["pages"]) for row in rows] == [path.pages for path in paths]
    assert paths[0].pages[-1] in command("paths", "access.log")
    assert paths[0].pages[-1] in command("patterns", "access.log")

    command("stream", "access.log", "--state", "forest.nav")
    assert navmine.TKPForest.load("forest.nav").top()[0].pages == paths[0].pages

    command("report", "access.log", "-o", "report.html")
    assert "Plotly" in Path("report.html").read_text(encoding="utf-8")

    write_parquet(sessions, "sessions.parquet")
    assert list(navmine.top_paths("sessions.parquet")) == list(paths)


if __name__ == "__main__":
    check_files()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        check_main_job()
    print(f"navmine {navmine.__version__} works from {Path(navmine.__file__).parent}")
