"""Every Python block in the manual runs, and every link between its pages leads somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "python" in dict(blocks(page))], ids=lambda page: page.name
)
def test_snippets_run(page, tmp_path):
    code = ["import linkmix.cli"]
    for language, text in blocks(page):
        if named := re.match(r"# ([\w-]+\.\w+)\n", text):
            (tmp_path / named[1]).write_text(text, encoding="utf-8")
        if language == "python":
            code.append(text)
        if language == "sh" and page.name == "campaigns.md":
            lines = (line.split() for line in text.splitlines())
            code += [f"linkmix.cli.app({words[1:]}, standalone_mode=False)" for words in lines]
    (tmp_path / "page.py").write_text("\n".join(code), encoding="utf-8")
    done = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_links_lead_to_files():
    for page in PAGES:
        text = re.sub(r"```.*?```|`.*?`", "", page.read_text(encoding="utf-8"), flags=re.S)
        targets = re.findall(r"\]\((?!https?:)([^)#]+)", text)
        assert [target for target in targets if not (page.parent / target).exists()] == [], page
