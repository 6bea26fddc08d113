from tests.quick import ONE_OF_EACH, SLOW_FILES
from tests.support import ROOT


def test_the_quick_run_names_only_tests_and_files_that_exist():
    tests = "".join(path.read_text("utf-8") for path in ROOT.glob("tests/**/test_*.py"))
    assert [name for name in ONE_OF_EACH.values() if f"def {name}(" not in tests] == []
    assert [name for name in SLOW_FILES if not (ROOT / name).exists()] == []
