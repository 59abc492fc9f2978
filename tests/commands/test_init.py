import ast
import shutil
import sys

import pytest
import yaml

from benchmarks.workspace import REPOSITORY_ROOT, DvcProject
from voiceloop.commands.app import run_command_line
from voiceloop.pipeline import template
from voiceloop.pipeline.stage_copies import list_copyable_stages, render_stage_copy
from voiceloop.runtime.git import run_git

PRIVATE_FILES = "memo.M4A memo.txt anna.vloop anna.html hello.wav anna/1.wav data/source/1.wav"


@pytest.fixture(autouse=True)
def isolate_git_config(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "no config"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def template_directory(tmp_path, monkeypatch):
    """Return a copy of the template, which a test may change."""
    write_files(tmp_path / "package", template.read_template())
    monkeypatch.setattr(template, "TEMPLATE_DIRECTORY", tmp_path / "package")
    return tmp_path / "package"


def run_init(*arguments):
    run_command_line(["init", *map(str, arguments)])


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)


def create_repository(directory, files):
    write_files(directory, files)
    for command in "init", "config user.name A", "config user.email a@b.c", "add .", "commit -m A":
        run_git(directory, *command.split())
    assert run_git(directory, "ls-files")


def read_params(directory):
    return yaml.safe_load((directory / "params.yaml").read_bytes())


def edit_file(path, *replacements):
    text = path.read_text()
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new, 1)
    path.write_text(text)


def test_project_is_committed_without_recordings_voices_or_pages(tmp_path, capsys):
    project = tmp_path / "my voice é"
    write_files(project, dict.fromkeys(PRIVATE_FILES.split(), ""))
    run_init(project)
    assert "Git had no user.name" in capsys.readouterr().out
    assert run_git(project, "status", "--porcelain") == ""
    tracked_files = run_git(project, "ls-files").splitlines()
    assert "dvc.yaml" in tracked_files and not set(PRIVATE_FILES.split()) & set(tracked_files)


def test_clone_ignores_recordings_voices_and_pages(tmp_path):
    create_repository(tmp_path, {".gitignore": (REPOSITORY_ROOT / ".gitignore").read_text()})
    write_files(tmp_path, dict.fromkeys([*PRIVATE_FILES.split(), "voiceloop/a.html"], ""))
    assert run_git(tmp_path, "status", "--porcelain", "-uall") == "?? voiceloop/a.html"


def test_in_existing_repository_only_project_files_are_committed(tmp_path):
    create_repository(tmp_path, {"app.py": "1"})
    write_files(tmp_path, {"app.py": "2"})
    run_git(tmp_path, "add", "app.py")
    run_init("voices/anna")
    assert not (tmp_path / "voices/anna/.git").exists()
    assert run_git(tmp_path, "status", "--porcelain") == "M  app.py"
    assert run_git(tmp_path, "log", "-1", "--format=%an %s") == "A Start a VoiceLoop project"


def test_ignored_directory_gets_its_own_repository(tmp_path):
    create_repository(tmp_path, {".gitignore": "/*/"})
    run_init("anna")
    assert run_git(tmp_path / "anna", "ls-files", "dvc.yaml") and (tmp_path / "anna/.git").is_dir()
    assert run_git(tmp_path, "ls-files") == ".gitignore"


@pytest.mark.parametrize("files", [{".gitignore": "*.log", ".dvcignore": "a"}, {"src/a.py": "1"}])
def test_existing_files_stay_and_git_still_sees_new_work(files, tmp_path):
    create_repository(tmp_path, files)
    run_init(".")
    assert {name: (tmp_path / name).read_text() for name in files} == files
    write_files(tmp_path, {"src/b.py": "", ".cache/download/1": "", "data/corpus/audio": ""})
    assert run_git(tmp_path, "status", "--porcelain", "-uall") == "?? src/b.py"


@pytest.mark.parametrize("name", ["params.yaml", "stages/a.py", "models/voice.vloop", "data"])
def test_conflicting_name_is_refused_before_any_write(name, tmp_path):
    write_files(tmp_path, {name: "mine"})
    with pytest.raises(SystemExit, match="exists already"):
        run_init(".")
    assert len(list(tmp_path.iterdir())) == 1 and (tmp_path / name).read_text() == "mine"


def test_missing_dvc_names_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "dvc", None)
    with pytest.raises(SystemExit, match=r"needs dvc.*\[pipeline\]"):
        run_init("anna")
    assert not (tmp_path / "anna").exists()


def test_activation_is_advised_only_for_another_python(monkeypatch, capsys, tmp_path):
    monkeypatch.setenv("PATH", DvcProject(tmp_path).environment["PATH"])
    run_init("one")
    assert "activat" not in capsys.readouterr().out
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda n: "/a/python" if n == "python" else which(n))
    run_init("two")
    assert "activat" in capsys.readouterr().out


def test_experiments_in_checkout_reach_no_new_project(template_directory, tmp_path):
    committed_params = read_params(template_directory)
    create_repository(template_directory, {})
    DvcProject(template_directory).set_params({"features": "mel", "world.f0": "harvest"})
    run_git(template_directory, "add", ".")
    run_init("fresh")
    assert read_params(tmp_path / "fresh") == committed_params


def test_upgrade_merges_new_template_and_keeps_user_changes(template_directory, tmp_path, capsys):
    stages = "stages:\n  a:\n    cmd: one\n    params: [x]\n    deps:\n      - b\n      - c\n"
    params = "noise: 4\nseed: 1\ngone: 1\nfit: {steps: 40, sizes: [1, 2]}\n"
    write_files(template_directory, {"dvc.yaml": stages, "params.yaml": params})
    run_init("anna")
    project = tmp_path / "anna"
    edit_file(
        project / "params.yaml", ("noise: 4", "noise: 2  # calm\nmine: 1"), ("[1, 2]", "[1, 1]")
    )
    edit_file(
        project / "dvc.yaml", ("- c\n", "- c\n      - mine\n  own:\n    cmd: ls\n"), ("x]", "x, y]")
    )
    edit_file(
        template_directory / "params.yaml",
        ("noise: 4", "noise: 3"),
        ("seed: 1", "seed: 5"),
        ("gone: 1\n", ""),
        ("[1, 2]", "[3], rate: 0.00001"),
    )
    edit_file(
        template_directory / "dvc.yaml", ("- b", "- new"), ("one", "two"), ("    params: [x]\n", "")
    )
    run_init("--upgrade", "anna")
    expected_fit = {"steps": 40, "sizes": [1, 1], "rate": 0.00001}
    assert read_params(project) == {"noise": 2, "mine": 1, "seed": 5, "fit": expected_fit}
    assert "# calm" in (project / "params.yaml").read_text()
    assert yaml.safe_load((project / "dvc.yaml").read_bytes())["stages"] == {
        "a": {"cmd": "two", "params": ["y"], "deps": ["c", "mine", "new"]},
        "own": {"cmd": "ls"},
    }
    assert "params.yaml: changed seed from 1 to 5" in capsys.readouterr().out


@pytest.mark.parametrize("name", list_copyable_stages())
def test_copied_stage_defines_what_its_main_block_calls(name):
    tree = ast.parse(render_stage_copy(name))
    functions = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
    names = {node.id for node in ast.walk(tree.body[-1]) if isinstance(node, ast.Name)}
    stage_functions = {name for name in names - {"run_stage_script"} if name.startswith("run_")}
    assert stage_functions and stage_functions <= functions
    assert "pipeline.stages" not in ast.unparse(tree.body[-1])


def test_stage_is_copied_into_new_or_existing_project_and_never_replaced(tmp_path):
    run_init("project", "--copy-stage", "align")
    (tmp_path / "project/stages/align.py").write_text("edited")
    with pytest.raises(SystemExit, match=r"align\.py exists already"):
        run_init("project", "--copy-stage", "train", "--copy-stage", "align")
    run_init("project", "--copy-stage", "train")
    assert "def run_train_phase1" in (tmp_path / "project/stages/train.py").read_text()
    assert (tmp_path / "project/stages/align.py").read_text() == "edited"


@pytest.mark.parametrize("name", ["train_phase1", "fingerprint", "../setup"])
def test_unknown_stage_creates_nothing(tmp_path, name):
    with pytest.raises(SystemExit, match=r"unknown stage.* train, "):
        run_init("project", "--copy-stage", name)
    assert not (tmp_path / "project").exists()
