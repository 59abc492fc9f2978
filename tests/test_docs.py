import re
from pathlib import Path

import pytest

import voiceloop

REPOSITORY_ROOT = Path(__file__).parents[1]
PAGES = [REPOSITORY_ROOT / "README.md", *sorted((REPOSITORY_ROOT / "docs").glob("*.md"))]


def read_examples(page_name):
    return re.findall(r"```python\n(.*?)```", (REPOSITORY_ROOT / page_name).read_text(), re.DOTALL)


@pytest.mark.parametrize(
    ("page_name", "output_name"),
    [
        ("README.md", "train.wav"),
        ("docs/speaking.md", "price.flac"),
        ("docs/api.md", "reply.wav"),
        ("docs/documents.md", "walk.m4b"),
        ("docs/languages.md", "garage.wav"),
        ("docs/ssml.md", "night.wav"),
    ],
)
def test_python_examples_run(page_name, output_name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for example in read_examples(page_name):
        if "fit_voice(" not in example:
            exec(example, {})
    assert (tmp_path / output_name).stat().st_size > 5000


@pytest.mark.slow
def test_fitting_example_runs(tiny_corpus, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "recordings").symlink_to(tiny_corpus / "slt")
    fit_voice, settings = voiceloop.fit_voice, {"vector_steps": 2, "network_steps": 2}

    def fit_briefly(*paths, **options):
        return fit_voice(*paths, **options, settings=settings | {"vocoder_steps": 0})

    monkeypatch.setattr(voiceloop, "fit_voice", fit_briefly)
    (example,) = [code for code in read_examples("docs/api.md") if "fit_voice(" in code]
    exec(example, {})
    fitted = voiceloop.Voice.load("anna.vloop")
    assert fitted.default_speaker == "anna" and "Carnegie Mellon" in fitted.notice
    assert "train_phase2" in capsys.readouterr().out


def list_anchors(page):
    """Return the anchors that GitHub gives to the headings of `page`."""
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text().lower())
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            assert anchor in list_anchors(target)
