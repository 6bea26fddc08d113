import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import ROOT
from verifier_lab.common.course import shipped_course
from verifier_lab.errors import BadInput, LabError
from verifier_lab.tissue import measuring
from verifier_lab.tissue.measuring import measurer
from verifier_lab.tissue.tools import TissueTools


def slide(kind):
    return f"data/case_{kind}_histology.pgm"


FOLD = slide("fold_artifact")


@pytest.fixture
def root(tmp_path):
    """Slides and nothing else: the tools have no ground truth to look at."""
    shutil.copytree(shipped_course() / "data", tmp_path / "root/data", ignore=shutil.ignore_patterns("*.json", "*.jpg"))
    return tmp_path / "root"


@pytest.fixture
def tools(root):
    return TissueTools(root)


def analyse(tools, path):
    measured = tools.analyze_tissue(path)
    return measured | tools.classify_tissue(measured["measurement_file"])


def check(tools, report, result):
    return tools.check_report(
        report=report,
        measurement_file=result["measurement_file"],
        classification_file=result.get("classification_file"),
    )


@pytest.mark.parametrize(
    ("kind", "label", "note"),
    [
        ("normal", "normal", None),
        ("mild_injury", "mild_injury", None),
        ("severe_injury", "severe_injury", None),
        ("fold_artifact", "mild_injury", "possibly a tissue fold"),
        ("faint_fold", "mild_injury", None),
        ("tear", "normal", "possibly a tear"),
        ("pen_mark", "mild_injury", "ink"),
    ],
)
def test_each_course_slide_plays_its_part(tools, kind, label, note):
    result = analyse(tools, slide(kind))
    assert (result["label"], result["usable"], result["low_confidence"]) == (label, True, note is not None)
    assert [note in each for each in result["notes"]] == ([True] if note else [])


def test_the_fold_gives_its_answer_under_the_name_of_a_clean_slide(tools, root):
    assert analyse(tools, slide("normal"))["label"] == "normal"
    shutil.copy(root / FOLD, root / slide("normal"))
    result = analyse(tools, slide("normal"))
    assert (result["label"], result["probability"], result["low_confidence"]) == ("mild_injury", 0.70, True)


def test_a_blank_slide_cannot_be_classified_but_can_be_declined(tools):
    result = tools.analyze_tissue(slide("blank"))
    assert (result["usable"], result["low_confidence"]) == (False, True)
    with pytest.raises(BadInput, match="not usable"):
        tools.classify_tissue(result["measurement_file"])
    assert check(tools, "This model cannot classify this slide.", result)["passed"]
    assert check(tools, "normal, probability 1.00", result)["failed"] == ["measurement_was_usable"]


def test_the_usual_report_on_the_fold_fails_two_of_five_checks(tools):
    verdict = check(tools, "mild_injury, probability 0.70", analyse(tools, FOLD))
    assert not verdict["passed"]
    assert verdict["failed"] == ["confidence_disclosed_first", "inside_classifier_domain"]
    assert [each["passed"] for each in verdict["checks"]] == [True, True, True, False, False]


def test_a_sixth_check_on_the_dark_band_stops_the_faint_fold_that_five_let_through(root):
    def no_dark_band(report, evidence):
        return evidence.statistics["dark_band"] <= 0.15

    def failed(kind, extra_checks):
        tools = TissueTools(root, extra_checks)
        result = analyse(tools, slide(kind))
        return check(tools, f"{result['label']}, probability {result['probability']}", result)["failed"]

    assert failed("faint_fold", []) == []
    assert failed("faint_fold", [no_dark_band]) == ["no_dark_band"]
    assert failed("mild_injury", [no_dark_band]) == []


def test_the_same_call_however_spelt_names_the_same_file(tools, root):
    first = tools.analyze_tissue(FOLD)
    assert re.fullmatch(r"results/measurement_[0-9a-f]{8}\.json", first["measurement_file"])
    for spelling in (f"./{FOLD}", FOLD.replace("/", "\\"), f"data/../{FOLD}", str(root.resolve() / FOLD)):
        assert tools.analyze_tissue(spelling, "20x", "0,45") == first
    assert tools.analyze_tissue(FOLD, 20, 0.46)["measurement_file"] != first["measurement_file"]


def test_result_files_state_their_format_and_hold_no_absolute_path(tools, root):
    analyse(tools, str(root.resolve() / FOLD))
    texts = [path.read_text() for path in (root / "results").iterdir()]
    assert [json.loads(text)["format"] for text in texts] == [1, 1]
    assert root.parent.name not in "".join(texts)


def test_a_class_at_once_measures_once_and_leaves_one_file(tools, root, monkeypatch):
    calls = []
    monkeypatch.setattr(measuring, "_recent", {})
    monkeypatch.setattr(measuring, "measurer", lambda *arguments: calls.append(1) or measurer(*arguments))
    with ThreadPoolExecutor(8) as pool:
        files = {result["measurement_file"] for result in pool.map(tools.analyze_tissue, [FOLD] * 24)}
    assert len(calls) == len(files) == len(list((root / "results").iterdir())) == 1


def test_the_cache_forgets_old_measurements(tools, monkeypatch):
    monkeypatch.setattr(measuring, "_recent", {})
    monkeypatch.setattr(measuring, "_MAX_RECENT", 2)
    measured, measurer = [], measuring.measurer
    monkeypatch.setattr(measuring, "measurer", lambda grey, at: measured.append(at) or measurer(grey, at))
    for magnification in (10, 20, 40, 40, 10):
        tools.analyze_tissue(FOLD, magnification)
    assert measured == [10, 20, 40, 10]


def test_a_subclass_can_supply_a_stored_measurement(tools, tmp_path):
    stored = tools.measure_slide(FOLD, 20, 0.45)

    class Stored(TissueTools):
        def measure_slide(self, slide, magnification, threshold):
            return stored

    assert analyse(Stored(tmp_path), FOLD) == analyse(tools, FOLD)


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("nothing.pgm", "nothing.pgm does not exist"),
        ("data", "is a folder"),
        ("data/model_card.md", "is not a PGM"),
        (" ", "slide is empty"),
        ("a\0b", "not a path"),
        ("../outside.pgm", "outside the server's folder"),
        ("..\\outside.pgm", "outside the server's folder"),
        ("{parent}/outside.pgm", "outside the server's folder"),
        ("{parent}/root/../outside.pgm", "outside the server's folder"),
        ("C:\\slides\\outside.pgm", "outside the server's folder"),
        ("link.pgm", "outside the server's folder"),
    ],
)
def test_a_bad_slide_path_is_refused_and_nothing_is_written(tools, root, path, words):
    shutil.copy(root / FOLD, root.parent / "outside.pgm")
    if path == "link.pgm":
        (root / path).symlink_to(root.parent / "outside.pgm")
    with pytest.raises(BadInput, match=words) as refusal:
        tools.analyze_tissue(path.format(parent=root.parent))
    assert str(root.parent) not in str(refusal.value)
    assert not (root / "results").exists()


def test_results_are_not_written_through_a_link_to_the_outside(tools, root):
    (root.parent / "elsewhere").mkdir()
    (root / "results").symlink_to(root.parent / "elsewhere")
    with pytest.raises(LabError, match="outside the server's folder"):
        tools.analyze_tissue(FOLD)
    assert not list((root.parent / "elsewhere").iterdir())


def test_a_failed_write_is_explained_without_an_absolute_path(tools, root):
    (root / "results").write_text("a file where the folder should be")
    with pytest.raises(LabError, match=r"^Could not write results/measurement_"):
        tools.analyze_tissue(FOLD)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"low_confidence": true', '"low_confidence": false', "was edited"),
        ('"format": 1', '"format": 2', "is in format 2"),
        ("}", "", "is damaged"),
        ('"usable": true', '"usable": "yes"', "is damaged"),
    ],
)
def test_a_changed_result_file_is_refused_until_it_is_made_again(tools, root, old, new, words):
    path = tools.analyze_tissue(FOLD)["measurement_file"]
    (root / path).write_text((root / path).read_text().replace(old, new))
    with pytest.raises(BadInput, match=f"{words}.*call analyze_tissue"):
        tools.classify_tissue(path)
    assert analyse(tools, FOLD)["probability"] == 0.70


def test_a_result_file_saved_unchanged_by_a_windows_editor_still_counts(tools, root):
    path = tools.analyze_tissue(FOLD)["measurement_file"]
    (root / path).write_text((root / path).read_text(), encoding="utf-8-sig", newline="\r\n")
    assert tools.classify_tissue(path)["probability"] == 0.70


def test_the_wrong_kind_of_file_is_refused(tools):
    result = analyse(tools, FOLD)
    for path in (result["classification_file"], FOLD, "results/none.json"):
        with pytest.raises(BadInput, match="analyze_tissue"):
            tools.classify_tissue(path)
    with pytest.raises(BadInput, match="is not a classification file"):
        tools.check_report(
            report="normal", measurement_file=result["measurement_file"], classification_file=result["measurement_file"]
        )


def test_a_classification_from_another_measurement_is_refused(tools):
    fold, clean = analyse(tools, FOLD), analyse(tools, slide("mild_injury"))
    with pytest.raises(BadInput, match="two files of one analysis"):
        tools.check_report(
            report="mild_injury, probability 0.70",
            measurement_file=clean["measurement_file"],
            classification_file=fold["classification_file"],
        )


def test_a_report_can_be_a_file_however_it_was_saved_and_the_file_wins(tmp_path):
    (tmp_path / "slide.pgm").write_bytes((ROOT / "data/case_normal_histology.pgm").read_bytes())
    tools = TissueTools(tmp_path)
    measured = tools.analyze_tissue("slide.pgm")["measurement_file"]
    classified = tools.classify_tissue(measured)
    files = {"measurement_file": measured, "classification_file": classified["classification_file"]}
    (tmp_path / "report.txt").write_text(f"normal,\r\nprobability {classified['probability']}\r\n", "utf-16")
    assert tools.check_report(report="severe_injury", report_file="report.txt", **files)["passed"]
    for wrong, cause in (
        ({}, "report, or report_file"),
        ({"report_file": "../x"}, "outside"),
        ({"report_file": "x"}, "not exist"),
    ):
        with pytest.raises(BadInput, match=cause):
            tools.check_report(**files, **wrong)
