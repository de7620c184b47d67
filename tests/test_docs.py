"""The manual is run: `sh` and `python` blocks for real, and the rest is checked against the code.

A `console` block needs root, hardware, real data or minutes, so only its commands' names and
options are checked.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec import inspect

from edgesig.cli.main import COMMANDS, load, run
from edgesig.service.config import Config
from edgesig.service.strict_toml import read_toml

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "models/README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)


def pages_with(*languages):
    pages = [page for page in PAGES if blocks(page, *languages) or not languages]
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, *languages):
    return [(kind, text) for kind, text in BLOCK.findall(page.read_text()) if kind in languages]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    assert run(["demo", "--export", str(folder)]) == 0
    return folder


@pages_with("sh", "python")
def test_examples_run(page, samples, tmp_path):
    shutil.copytree(samples, tmp_path / "samples")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    script = "\n".join(
        text if kind == "sh" else f"python -c {shlex.quote(text)}"
        for kind, text in blocks(page, "sh", "python")
    )
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=tmp_path,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pages_with()
def test_every_command_and_option_named_exists(page):
    text = page.read_text().replace("\\\n", " ")
    typed = re.findall(r"(?:^\$ (?:sudo |\w+=\S+ )*|`(?:sudo )?)edgesig ([^`|\n#)]+)", text, re.M)
    for line in typed:
        name, *words = line.split()
        if name.startswith("-") or name.isupper():
            continue
        assert name in COMMANDS, line
        commands = [load(name)]
        while words and (group := getattr(commands[-1], "commands", None)) and words[0].isalpha():
            assert words[0] in group, line
            commands.append(group[words.pop(0)])
        options = {o for c in commands for p in c.params for o in (*p.opts, *p.secondary_opts)}
        named = {word.split("=")[0] for word in words if word.startswith("--")}
        assert named <= options | {"--help"}, line


@pages_with("toml")
def test_configurations_load(page, tmp_path):
    for _, text in blocks(page, "toml"):
        (path := tmp_path / "edgesig.toml").write_text(text)
        assert read_toml(path, Config) != Config()


@pages_with()
def test_links_lead_somewhere(page):
    for link, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / link if link else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def options_in(kind):
    for choice in getattr(kind, "types", ()):
        yield from options_in(choice)
    for field in getattr(kind, "fields", ()):
        yield field.name
        yield from options_in(field.type)


def test_every_option_is_described():
    sections = re.split(r"^## ", (ROOT / "docs/configuration.md").read_text(), flags=re.M)
    for field in inspect.type_info(Config).fields:
        options = set(options_in(field.type))
        heading = f"`[{field.name}]`" if options else "Top level"
        (section,) = (section for section in sections if section.startswith(heading))
        first_cells = " ".join(re.findall(r"^\| (`[^|]*)", section, re.M))
        described = set(re.findall(r"`(\w+)`", first_cells))
        assert described == options if options else field.name in described
