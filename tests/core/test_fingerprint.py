from praxeme.core import fingerprint


def test_code_description_depends_on_source_but_not_bytecode_or_presentation(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "_PACKAGE_DIRECTORY", tmp_path)
    descriptions = []
    for name in ("world/arm.urdf", "world/arm.py", "world/arm.pyc", "report/html.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("1")
        descriptions.append(fingerprint.describe_code.__wrapped__())
    assert descriptions[0] != descriptions[1] == descriptions[2] == descriptions[3]


def test_code_fingerprint_depends_on_installed_extra_libraries():
    default = fingerprint.compute_code_fingerprint()
    assert fingerprint.compute_code_fingerprint("pytest") != default
    assert fingerprint.compute_code_fingerprint("not-installed") == default
