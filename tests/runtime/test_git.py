from voiceloop.runtime.git import exclude_from_git, run_git


def test_excluded_paths_are_not_staged_and_others_are(tmp_path):
    run_git(tmp_path, "init")
    private_paths = [tmp_path / name for name in ("a [1]*.vloop", "#b ", "new/clips")]
    for _ in range(2):
        exclude_from_git(tmp_path, *private_paths)
    (tmp_path / "new/clips").mkdir(parents=True)
    for name in "a [1]*.vloop", "#b ", "new/clips/1.wav", "a 1.vloop", "new/notes.txt":
        (tmp_path / name).touch()
    run_git(tmp_path, "add", "-A")
    assert run_git(tmp_path, "ls-files").splitlines() == ["a 1.vloop", "new/notes.txt"]
    assert (tmp_path / ".git/info/exclude").read_text().count("clips") == 1


def test_exclusion_needs_neither_repository_nor_git(tmp_path, monkeypatch):
    exclude_from_git(tmp_path / "a")
    monkeypatch.setenv("PATH", "")
    exclude_from_git(tmp_path / "a")
    assert not list(tmp_path.iterdir())
