import json
import re
from typing import get_args

import pytest

from edgesig.service.messages import Outcome
from edgesig.service.web.server import PAGES
from edgesig.service.web.settings import Language

TEXTS = {path.stem: json.loads(path.read_bytes()) for path in PAGES.glob("languages/*.json")}
ENGLISH = TEXTS["en"]


def blanks(texts):
    return {key: sorted(re.findall(r"{(\w+)}", text)) for key, text in texts.items() if text}


def test_the_settings_offer_exactly_the_languages_that_exist():
    assert set(get_args(Language)) == set(TEXTS)


@pytest.mark.parametrize("language", sorted(TEXTS))
def test_every_language_has_the_same_keys_and_blanks(language):
    assert blanks(TEXTS[language]) == blanks(ENGLISH)
    assert TEXTS[language]["language"] == language


def test_every_key_that_a_page_names_has_a_text():
    source = "".join(path.read_text("utf-8") for path in PAGES.glob("*.*"))
    named = set(re.findall(r'(?:data-text=|data-label=|\bt\()"([\w.]+)"', source))
    assert len(named) > 40
    assert named <= ENGLISH.keys()


def test_every_outcome_has_words():
    for outcome in Outcome:
        assert f"outcome.{outcome}" in ENGLISH
        assert f"kiosk.{outcome}.hint" in ENGLISH or outcome is Outcome.BUSY


def test_every_reason_for_signing_again_has_words():
    package = PAGES.parents[2]
    source = "".join(path.read_text("utf-8") for path in package.rglob("*.py"))
    reasons = set(re.findall(r'UnusableInkError\(\s*"(\w+)"', source))
    assert {"tap", "dropped"} <= reasons
    assert {f"notice.{reason}" for reason in reasons} <= ENGLISH.keys()
