"""Every `python` and `sh` block in the README and the manual runs, page by page."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from navmine import generate

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SETS_UP = re.compile(r"^(make|pip|git) ", re.MULTILINE)


@pytest.fixture(scope="module")
def access_log():
    return "".join(generate.shop_log())


def as_python(page):
    """Join a page's blocks into one script, so that names and files carry over between them."""
    text = page.read_text(encoding="utf-8")
    script = ["import subprocess as _subprocess", "_names = {'__name__': '__main__'}"]
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        if language == "python":
            at_its_line = "\n" * text.count("\n", 0, block.start(2)) + code
            script.append(f"exec(compile({at_its_line!r}, {str(page)!r}, 'exec'), _names)")
        elif page.name != "README.md" or not SETS_UP.search(code):
            script.append(
                f"_subprocess.run(['bash', '-euo', 'pipefail', '-c', {code!r}], check=True)"
            )
    return "\n".join(script)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_run(page, access_log, tmp_path):
    (tmp_path / "access.log").write_text(access_log)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-c", as_python(page)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
