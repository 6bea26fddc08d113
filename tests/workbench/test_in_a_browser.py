"""The one file, opened from disk with no network."""

import csv
import shutil
from contextlib import closing

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browsing import button, lane
from tests.support import ROOT
from tests.workbench.playing import code_box, code_in, go_to, outcome, play_through, run, solve, wait_for_python
from tests.workbench.plays import SOLUTIONS, STEPS, band, edited
from verifier_lab.course.homework.store import Store

RUBRIC = (ROOT / "docs/rubric.toml").read_text()


@pytest.fixture
def open_file(browser, workbench_file):
    def open_it(place="", **options):
        page = browser.open("about:blank", offline=True, **options)
        page.on("request", lambda request: requests.append(request.url.partition("#")[0]))
        page.goto(workbench_file.as_uri() + place)
        return page

    requests = []
    yield open_it
    assert {each for each in requests if not each.startswith(("data:", "blob:"))} == {workbench_file.as_uri()}


def test_every_level_is_played_and_the_downloaded_hand_in_is_graded(open_file, cli, tmp_path, drawn_slides, confining):
    page = open_file()
    play_through(page)
    expect(page.get_by_role("cell", name="✓ Solved")).to_have_count(7)
    page.get_by_role("textbox", name="Your name").fill("Łukasz Nowak")
    with page.expect_download() as started:
        button(page, "Download my hand-in").click()
    assert started.value.suggested_filename == "Łukasz Nowak.zip"
    started.value.save_as(tmp_path / "class/Łukasz Nowak.zip")
    shutil.copy(tmp_path / "class/Łukasz Nowak.zip", tmp_path / "class/Ada.zip")

    (tmp_path / "rubric.toml").write_text(RUBRIC.replace("slides_per_kind = 40", "slides_per_kind = 6"))
    done = cli("grade", "class", "--seed", 987, "--rubric", "rubric.toml", "--gradebook", "book.csv", "--yes")
    assert done.returncode == 0, done.stderr
    with (tmp_path / "book.csv").open(encoding="utf-8-sig", newline="") as file:
        _, line = csv.DictReader(file)
    points = {part: line[part] for part in ("reports", "v3", "v3_unseen", "gate", "gate_unseen", "audit")}
    assert points == {"reports": "1", "v3": "6", "v3_unseen": "2", "gate": "1", "gate_unseen": "0", "audit": "1"}
    # The same few lines on the same starting point are no sign of copying.
    assert (line["student"], line["problem"], line["missing"], line["unused"]) == ("Łukasz Nowak", "", "", "")
    assert ".py is much like" not in line["flags"]
    with closing(Store(tmp_path / "book-marking")) as store:
        shown = [(piece.task, store.content(piece.digest).decode()) for piece in store.records()[2].pieces]
    for level, task in {"reports": "reports", "tears": "v3", "blots": "v3", "reading": "audit"}.items():
        assert [under for under, text in shown if f"Mój pomysł on {level}." in text] == [task]


def test_errors_prints_and_endless_loops_lose_nothing(open_file):
    page = open_file("#level=3")
    run(
        page,
        edited(
            "dark_band",
            '    band = evidence.statistics["dark_band"]',
            '    print("<i>saw", report.label)\n    band = oops',
        ),
    )
    wait_for_python(page)
    expect(outcome(page)).to_contain_text("line 7: NameError")
    expect(page.locator(".cm-marked")).to_have_text("    band = oops")
    expect(page.locator(".printed")).to_contain_text("<i>saw ")

    endless = "print('before')\nwhile True:\n    print('again')"
    run(page, endless)
    expect(page.locator(".printed")).to_contain_text("before")
    expect(page.locator(".printed")).to_contain_text("The rest is not shown")
    expect(outcome(page)).to_contain_text("ran for 10 seconds")
    wait_for_python(page)
    button(page, "Run").click()
    button(page, "Stop").click()
    expect(outcome(page)).to_contain_text("You stopped it")
    assert code_in(page) == endless

    button(page, "Start again").click()
    assert code_in(page) == STEPS["dark_band"].start
    page.reload()
    code_box(page).press("ControlOrMeta+z")
    assert code_in(page) == endless
    solve(page, STEPS["dark_band"])  # asked for while Python starts anew
    run(page, band("0.145", "return False", "return false"))
    expect(outcome(page)).to_contain_text("Did you mean: 'False'?")
    expect(page.get_by_role("link", name="Level 3:")).to_have_text("3")  # what would be handed in is no longer solved


def test_the_slider_sets_the_limit_and_a_miss_opens_its_slide_and_lanes(open_file):
    page = open_file("#level=3", color_scheme="dark")
    wait_for_python(page)
    run(page, band("0.17"))
    expect(page.locator(".limit-plot output")).to_have_text("BAND_LIMIT = 0.17: 12 missed, 0 clean rejected")
    page.evaluate(Axe().axe_script)
    assert page.evaluate("axe.run('#page').then(found => found.violations.map(each => each.id))") == []
    page.get_by_role("slider", name="BAND_LIMIT").press("ArrowLeft")
    expect(outcome(page)).to_contain_text("Solved. It misses 10")
    assert code_in(page) == band("0.165")

    page.locator(".tile").first.click()
    dialog = page.get_by_role("dialog", name="Faint fold")
    expect(lane(dialog, "tissue-verifier")).to_contain_text("check_report")
    assert dialog.get_by_role("img", name="The slide").evaluate("image => image.naturalWidth") > 200


def test_work_outlives_a_reload_and_moves_to_another_computer(open_file, tmp_path):
    page = open_file("#level=4&step=2")
    expect(page.locator(".goal")).to_contain_text("Measure the classifier")  # the evidence must come first
    solve(page, STEPS["measure_tears"])
    page.get_by_role("link", name="Next step").click()
    expect(page.locator(".story")).to_contain_text("Tear (58 of 59 right)")
    page.get_by_role("textbox", name="For your hand-in").fill("Tears <b>lose</b> tissue.")
    code_box(page).press("ControlOrMeta+End")
    page.keyboard.type("# mine")
    page.reload()
    expect(page.locator(".cm-line").last).to_have_text("# mine")
    with page.expect_download() as started:
        button(page, "Save to a file").click()
    started.value.save_as(saved := tmp_path / "work.json")
    page.close()

    other = open_file("#level=4")
    code_box(other).press("a")
    (tmp_path / "other.json").write_text('{"entries": 3}')
    other.locator("input[type=file]").set_input_files(tmp_path / "other.json")
    expect(other.get_by_role("dialog")).to_contain_text("other.json is not saved work")
    button(other, "Close").click()
    other.locator("input[type=file]").set_input_files(saved)
    expect(other.get_by_role("dialog")).to_contain_text("work that would be lost")
    button(other, "Open it").click()
    expect(other.locator(".cm-content")).to_contain_text("slide.label == slide.truth")
    assert code_in(other) == SOLUTIONS["measure_tears"]
    other.get_by_role("link", name="Step 2").click()
    expect(other.get_by_role("textbox", name="For your hand-in")).to_have_value("Tears <b>lose</b> tissue.")


def test_the_levels_without_code_are_played_on_a_phone(open_file):
    page = open_file(width=375, height=667, is_mobile=True, has_touch=True)
    play_through(page, [1, 2, 7])
    for level in range(1, 8):
        go_to(page, level)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
