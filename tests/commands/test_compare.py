import base64
import csv
import io
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import yaml
from playwright.sync_api import expect, sync_playwright
from scipy import stats

from voiceloop.commands.app import run_command_line
from voiceloop.evaluation.metric_scores import MetricScores
from voiceloop.evaluation.provenance import RunProvenance
from voiceloop.evaluation.run_evaluation import write_metrics
from voiceloop.evaluation.samples import AUDIO_KINDS, EvaluationSample, write_samples
from voiceloop.pipeline.config import resolve_params

MARKUP = '</script><img src=x onerror="alert(1)">'
TEXTS = ['=1+1, "Zoë"', MARKUP, *(f"Sentence {index}." for index in range(6))]


def write_run(directory, mcd_db=4.5, texts=TEXTS, omitted_metrics=(), code_hash="1", **params):
    """Write a project with only `params` in params.yaml, and clips of 1000 * `mcd_db` samples."""
    reports_directory, random = directory / "reports", np.random.default_rng(params.get("seed", 1))
    audio = dict.fromkeys(AUDIO_KINDS, np.zeros(800))
    audio["voice"] = np.full(round(1000 * mcd_db), 0.01)
    arrays = [np.zeros((1, 1))] * 3
    samples = [
        EvaluationSample("u", "019", text, text, True, 16000, 10, ["a"], *arrays, audio)
        for text in texts
    ]
    write_samples(reports_directory / "samples", samples)
    scores = {
        "wer": MetricScores.from_arrays(random.binomial(20, 0.05, len(texts)), 20, texts),
        "mcd_db": MetricScores.from_arrays(random.normal(mcd_db, 0.02, len(texts)), 1, texts),
        "unfinished": MetricScores.from_arrays([0] * len(texts), 1, texts),
    }
    scores = {name: metric for name, metric in scores.items() if name not in omitted_metrics}
    (directory / "stage.json").write_text(json.dumps({"loss.py": code_hash, "same.py": "1"}))
    provenance = RunProvenance.from_params(resolve_params(params), directory)
    write_metrics(reports_directory, scores, provenance)
    (directory / "params.yaml").write_text(yaml.safe_dump(params))


@pytest.fixture
def run_compare(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_run(tmp_path / "one")

    def run_command(*arguments):
        run_command_line(["compare", *arguments])
        return capsys.readouterr().out

    return run_command


def test_two_seeds_are_alike_and_fault_is_different(run_compare, tmp_path):
    write_run(tmp_path / "two", 4.56, seed=2, recipes={"full": {"phase1": {"steps": 7}}})
    write_run(tmp_path / "fault", 6, seed=1)  # the default, which the first run does not state
    stdout = run_compare("one", "two/reports", "fault")
    assert re.search(r"-\nseed +1 +2 +1\n\n", stdout) and "has changed" not in stdout
    assert "two/reports and one are alike" in stdout
    assert "fault is different from one, beyond chance: mcd_db is worse." in stdout


def test_single_sentence_gives_no_interval_and_is_not_called_alike(run_compare, tmp_path):
    write_run(tmp_path / "two", 9, TEXTS[:1])
    assert "two cannot be judged against one" in run_compare("one", "two")
    assert json.loads((tmp_path / "two/reports/metrics.json").read_text())["intervals"] == {}


def test_recorded_params_are_compared_across_recipes(run_compare, tmp_path):
    write_run(tmp_path / "two", recipe="full", code_hash="2")
    (tmp_path / "one/params.yaml").write_text("{noise: 4e0, source: data/source/}")
    (tmp_path / "two/params.yaml").write_text("recipe: paper")
    stdout = run_compare("one", "two")
    assert re.search(r"\nrecipe +compact +full\n", stdout)
    assert re.search(r"\nrecipes.\*.phase1.steps +600 +1200\n", stdout) and "hop_ms" not in stdout
    assert "differ in code or inputs: loss.py." in stdout
    assert "params.yaml of two has changed recipe since" in stdout and "of one has" not in stdout


def test_missing_data_and_different_sentences_are_reported(run_compare, tmp_path):
    write_run(tmp_path / "russian", 6, [*TEXTS[:3], "Да.", "Нет."], omitted_metrics=["wer"])
    write_run(tmp_path / "bare")
    shutil.rmtree(tmp_path / "bare/reports/samples")
    (tmp_path / "bare/reports").rename(tmp_path / "bare/copy")
    (tmp_path / "bare/params.yaml").write_text("seed: 9")  # it may be another run's
    stdout = run_compare("one", "russian", "bare/copy", "-o", "page.html")
    for expected in (
        "russian has no wer",
        "share 3 of 10 utterances",
        "mcd_db is worse",
        "bare/copy lacks reports/samples",
    ):
        assert expected in stdout
    assert "has changed" not in stdout
    assert (tmp_path / "page.html").read_text().count('class="utterance"') == 3


def test_page_is_excluded_from_git(run_compare, tmp_path):
    subprocess.run(["git", "init", "-q"], check=True)
    run_compare("one", "one", "-o", "my [page].html")
    subprocess.run(["git", "add", "-A"], check=True)
    staged_paths = subprocess.check_output(["git", "ls-files"], text=True)
    assert (tmp_path / "my [page].html").exists()
    assert "params.yaml" in staged_paths and ".html" not in staged_paths


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "name two experiments"),
        ("one", "name an experiment to compare one with"),
        ("one typo", "'typo' is not a directory with a metrics.json"),
        ("one one -o one/params.yaml", "end its name with .html"),
        ("one one --sentences 0", "must be from 1 to 300"),
        ("one truncated", "metrics.json of truncated is corrupt"),
        ("one partial", "partial has no reports/scores.json"),
    ],
)
def test_bad_input_gets_one_line(run_compare, tmp_path, arguments, message):
    for name, text in ("truncated", '{"wer": 0.'), ("partial", '{"wer": 0.1, "intervals": {}}'):
        (tmp_path / name).mkdir()
        (tmp_path / name / "metrics.json").write_text(text)
    with pytest.raises(SystemExit, match=message):
        run_compare(*arguments.split())


@pytest.mark.slow
def test_experiments_are_read_from_dvc_cache(run_compare, tmp_path, monkeypatch):
    write_run(tmp_path / "two", 6, seed=2)
    (project := tmp_path / "repository/my project").mkdir(parents=True)
    monkeypatch.chdir(project)
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "site"))
    monkeypatch.setenv("DVC_NO_ANALYTICS", "1")
    stage = {"cmd": "cp -r ../../${run}/reports .", "metrics": ["reports/metrics.json"]}
    stage["outs"] = ["reports/samples", "reports/scores.json"]
    (project / "dvc.yaml").write_text(yaml.safe_dump({"stages": {"copy": stage}}))
    (project / "params.yaml").write_text("run: one")
    (project / ".gitignore").write_text("/reports/")
    dvc = f"{sys.executable} -m dvc"
    script = f"""git init -q .. && git config user.name test && git config user.email t@example.org
        git commit -qm Empty --allow-empty && {dvc} init -q --subdir
        {dvc} config core.check_update false && git add . && git commit -qm Start
        {dvc} repro && git add . && git commit -qm Run && {dvc} exp run -n fault -S run=two"""
    subprocess.run(["sh", "-ec", script], check=True)

    stdout = run_compare("HEAD", "fault", "workspace", "-o", "page.html")
    assert re.search(r"\nseed +1 +2 +2\n", stdout) and "fault is different from HEAD" in stdout
    clips = re.findall(r"audio/flac;base64,([^\"]*)", (project / "page.html").read_text())
    lengths = [soundfile.info(io.BytesIO(base64.b64decode(clip))).frames for clip in clips]
    assert lengths == [4500, 6000, 6000, 800] * len(TEXTS)
    for arguments, message in (
        ("HEAD falt", "did you mean 'fault'"),
        ("HEAD HEAD~1", "HEAD~1 has no reports/metrics.json"),
        ("HEAD HEAD~2", "older than this project"),
        ("HEAD fault -o reports/samples/page.html", "belongs to the pipeline"),
    ):
        with pytest.raises(SystemExit, match=message):
            run_compare(*arguments.split())
    for path in project.glob(".dvc/cache/files/*/*/*"):
        if not re.match(rb'{\s*"wer', path.read_bytes()):
            path.unlink()
    assert "HEAD lacks reports/samples" in run_compare("HEAD", "workspace", "-o", "page.html")
    shutil.rmtree(project / ".dvc/cache")
    with pytest.raises(SystemExit, match="DVC's cache lacks the file: add the DVC remote"):
        run_compare("HEAD", "workspace")


@pytest.fixture(scope="module")
def browser():
    if not (chromium_path := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path)


@pytest.fixture
def page(browser, run_compare, tmp_path):
    """Open the page that compares `one`, whose clips are shorter, with `1e-3`."""
    write_run(tmp_path / "1e-3", 6)
    run_compare("one", "1e-3", "-o", "page.html")
    page, unexpected_events = browser.new_page(), []
    for event_name in "console", "pageerror", "dialog":
        page.on(event_name, lambda event: unexpected_events.append(event))
    # This exposes the page's own player to the test, and seeds its random order.
    page.add_init_script("""
        const NativeAudio = Audio; let seed = 7;
        Audio = function () { return window.player = new NativeAudio(); };
        Math.random = () => (seed = seed * 16807 % 2147483647) / 2147483647;""")
    page.goto((tmp_path / "page.html").as_uri())
    yield page
    page.close()
    assert unexpected_events == []


def press_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def play_both_sides(page):
    """Play A and B, and return whether A is the shorter."""
    durations = []
    for key in "ab":
        press_keys(page, key)
        page.wait_for_function("player.currentTime > 0")
        durations.append(page.evaluate("player.duration"))
    return durations[0] < durations[1]


def download_text(page, button_name):
    with page.expect_download() as download:
        page.get_by_role("button", name=button_name).press("Enter")
    return download.value.path().read_text("utf-8-sig")


def assert_results_hidden(page):
    assert not page.locator("audio:visible, table:visible").count()
    assert not re.search("chance|worse|mcd_db", page.locator("body").inner_text())


@pytest.mark.slow
def test_blind_test_by_keyboard_is_tallied_and_saved(page):
    assert_results_hidden(page)
    press_keys(page, "Tab", "Tab", "Tab", "Enter", "1")
    expect(page.get_by_role("status")).to_have_text("Play both A and B first.")
    play_both_sides(page)
    press_keys(page, "2", "u")
    a_is_shorter = []
    for index in range(len(TEXTS)):
        expect(page.locator("#count")).to_have_text(f"Sentence {index + 1} of 8")
        assert not re.search(r"\bone\b|1e-3", page.locator("#trial").inner_html())
        assert_results_hidden(page)
        a_is_shorter.append(play_both_sides(page))
        press_keys(page, "0" if index in (0, 7) else "1" if a_is_shorter[-1] else "2")
    assert set(a_is_shorter) == {True, False}

    press_keys(page, "a", "1", "Enter", "f")  # none of these does anything after the last choice
    assert_results_hidden(page)
    press_keys(page, "u")
    expect(page.locator("#count")).to_have_text("Sentence 8 of 8")
    press_keys(page, "1" if play_both_sides(page) else "2", "Tab", "Enter")
    expect(page.locator("#chance")).to_contain_text("You preferred one, beyond chance")
    expect(page.get_by_text("1e-3 is different from one")).to_be_visible()
    assert json.loads(download_text(page, "Save the tally")) == {
        "experiments": ["one", "1e-3"],
        "preferred": [7, 0],
        "no_preference": 1,
        "p": pytest.approx(stats.binomtest(7, 7).pvalue),
    }
    votes = list(csv.DictReader(io.StringIO(download_text(page, "Save the votes"))))
    assert {vote["text"] for vote in votes} == {f"'{TEXTS[0]}", *TEXTS[1:]}
    assert [vote["a"] for vote in votes] == ["one" if flag else "'1e-3" for flag in a_is_shorter]
    assert [vote["preferred"] for vote in votes] == ["", *["one"] * 7]


@pytest.mark.slow
def test_stray_keys_do_not_end_blind_test(page):
    page.get_by_role("button", name="Start").press("Enter")
    for prefers_shorter in True, True, True, False:
        press_keys(page, "f", "F", "Enter", "Space", "Escape", "x")
        assert_results_hidden(page)
        press_keys(page, "1" if play_both_sides(page) == prefers_shorter else "2")
    expect(page.locator("#count")).to_have_text("Sentence 5 of 8")
    press_keys(page, "f", "Tab", "Enter")
    expect(page.locator("#chance")).to_contain_text("within chance")
    tally = json.loads(download_text(page, "Save the tally"))
    assert tally["p"] == pytest.approx(stats.binomtest(3, 4).pvalue)


@pytest.mark.slow
def test_skipping_shows_results_until_test_starts(page):
    page.get_by_role("button", name="Skip the test").press("Enter")
    expect(page.get_by_role("heading", name=MARKUP)).to_be_visible()
    page.get_by_role("button", name="Start").press("Enter")
    assert_results_hidden(page)


@pytest.mark.slow
def test_results_are_visible_when_no_blind_test_is_possible(page, run_compare, tmp_path):
    shutil.rmtree(tmp_path / "1e-3/reports/samples")
    run_compare("one", "1e-3", "-o", "page.html")
    page.reload()
    expect(page.get_by_text("1e-3 is different from one")).to_be_visible()
    assert not page.get_by_role("button", name="Start").count()
