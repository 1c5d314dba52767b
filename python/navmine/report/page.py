"""Puts a report's data, styles and scripts into one file."""

from __future__ import annotations

import json
from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import Any, BinaryIO

from navmine import __version__
from navmine.text import printable

_ASSETS = Path(__file__).with_name("assets")


def write(data: dict[str, Any], title: str, file: BinaryIO) -> None:
    """Write the page. Its policy lets these scripts run and no others, and allows no request."""
    if not isinstance(title, str):
        raise TypeError(f"title= is a str, not {title!r}")
    scripts = ["\n".join(map(_asset, ["ranking.js", "report.js"])).encode()]
    if "flow" in data["sections"]:
        scripts.append(_plotly_script())
    page = Template(_asset("report.html")).substitute(
        title=escape(printable(title)),
        version=__version__,
        script_hashes=" ".join(f"'sha256-{_digest(script)}'" for script in scripts),
        styles=_asset("report.css"),
        # Without a "<", no page name can end the element that holds the data.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )
    body, end_tag, rest = page.encode().rpartition(b"</body>")
    file.write(body)
    for script in scripts:
        file.writelines([b"<script>", script, b"</script>\n"])
    file.write(end_tag + rest)


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _digest(script: bytes) -> str:
    return b64encode(sha256(script).digest()).decode()


def _plotly_script() -> bytes:
    """Read plotly.js from its Python package, whose import would take longer than the report."""
    package = find_spec("plotly")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("the report needs plotly: pip install plotly", name="plotly")
    script = Path(package.origin).with_name("package_data") / "plotly.min.js"
    return script.read_bytes().replace(b"\r\n", b"\n")  # as a browser does before it hashes
