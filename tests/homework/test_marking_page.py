"""Marking in the browser, as an instructor does it."""

import http.client
import json
from urllib.parse import urlsplit

import psutil
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browsing import button
from tests.homework.classes import SITE_FLAGS, Marking, file_name, from_the_workbench, rows_of, unzipped
from tests.homework.hand_ins import BY_TIME


def name_on(page):
    return page.get_by_role("heading", level=2)


def field(page, name):
    return page.locator(f'[name="{name}"]')


def in_the_list(page, text):
    return page.get_by_role("navigation").get_by_role("link", name=text)


def expect_saved(page):
    expect(page.get_by_role("status")).to_have_text("All is saved")


def mark(page, number, marks, comment=""):
    """With the keyboard alone, from where the page has put the cursor."""
    expect(name_on(page)).to_contain_text(f"({number})")
    expect(page.get_by_text(f"On reports, by number {number}.")).to_be_visible()
    expect(field(page, "reports_read")).to_be_focused()
    page.keyboard.type("".join(f"{each}\n" for each in marks) + comment)
    page.keyboard.press("Control+Enter")


MARKS = {"11": ("3", "2", "2"), "12": ("1,5", "0", "1"), "13": ("0", "0.25", "0"), "14": ("2.5", "1", "2")}
MARKS["15"] = ("1", "1", "1")
TOTALS = {"11": "9", "12": "4.5", "13": "2.25", "14": "8.5", "15": "5"}  # Łukasz's gate has earned one more
COMMENT = "=Świetnie, Łukasz: p < 0.5 & <b>.\nMore"


@pytest.mark.parametrize("site", ["canvas", "moodle"])
def test_a_class_is_marked_though_the_server_is_killed_halfway(
    site, class_from, hand_in, small_rubric, browser, tmp_path
):
    class_from(site)
    hand_in({file_name(site, "14"): from_the_workbench("14", solved=("five_checks", "five_again", "not_done"))})
    order = ["12", "13", "11", "15", "14"] if site == "canvas" else ["11", "15", "12", "13", "14"]  # by the roster
    with Marking(tmp_path, small_rubric, *SITE_FLAGS, "--yes") as first:
        page = browser.open(first.link)
        for number in order[:2]:
            mark(page, number, MARKS[number], f"For number {number}.")
        expect(name_on(page)).to_contain_text(f"({order[2]})")
        first.process.kill()
        first.process.wait()
        assert len(rows_of(tmp_path / "upload.csv")) == 2
        mark(page, order[2], MARKS[order[2]], f"For number {order[2]}.")
        expect(page.get_by_role("alert")).to_contain_text("Run the same command again")
    with Marking(tmp_path, small_rubric, *SITE_FLAGS) as second:
        assert second.link == first.link
        mark(page, order[3], MARKS[order[3]], f"For number {order[3]}.")
        mark(page, "14", MARKS["14"], COMMENT)
        expect(name_on(page)).to_have_text("Summary and files")
        expect(page.get_by_text("5 of 5 done")).to_be_visible()
        expect(page.get_by_role("listitem").filter(has_text="Young")).to_contain_text("(16)")
        expect(page.get_by_role("alert")).to_be_empty()
        upload, packed = (tmp_path / "upload.csv").read_text("utf-8"), (tmp_path / "upload-feedback.zip").read_bytes()
    assert ("Run them?" in second.log.read_text(), second.process.returncode) == (False, 0)
    assert {line["id"]: line["total"] for line in rows_of(tmp_path / "grades.csv")} == TOTALS

    if site == "canvas":
        assert upload.splitlines() == [
            "Student,ID,Section,Homework (2)",
            *('"Lée, Ann",11,A,9', '"Chen, Wei",12,A,4.5', '"Chen, Wei",13,A,2.25'),
            *('"Żak, Łukasz",14,A,8.5', '"Ruiz, Bob",15,A,5'),
        ]
        texts = {n: unzipped(unzipped(packed)[file_name(site, n)])["feedback.txt"].decode() for n in TOTALS}
    else:
        rows = {row["Identifier"].removeprefix("Participant "): row for row in rows_of(tmp_path / "upload.csv")}
        assert {number: row["Grade"] for number, row in rows.items()} == TOTALS
        assert "=Świetnie, Łukasz: p &lt; 0.5 &amp; &lt;b&gt;.<br>More" in rows["14"]["Feedback comments"]
        assert [f"For number {number}." in rows["12"]["Feedback comments"] for number in (12, 13)] == [True, False]
        assert "Łukasz Żak_14_assignsubmission_file_feedback.txt" in unzipped(packed)
        texts = {name.split("_")[1]: content.decode() for name, content in unzipped(packed).items()}
    assert len(unzipped(packed)) == 5
    for number, total in TOTALS.items():
        assert texts[number].endswith(f"Total: {total} of 20.\n")
        assert (COMMENT if number == "14" else f"For number {number}.") in texts[number]


def test_a_slip_is_refused_and_two_tabs_do_not_undo_each_other(class_from, small_rubric, browser, tmp_path):
    class_from("moodle")
    with Marking(tmp_path, small_rubric, *SITE_FLAGS) as marking:
        page, other = (browser.open(marking.link, color_scheme=scheme) for scheme in ("dark", "light"))
        for each in (page, other):
            expect(name_on(each)).to_have_text("Ann Lée (11)")
        field(page, "reports_read").press_sequentially("155\n")
        expect(page.get_by_role("alert")).to_contain_text("“155” is not a number from 0 to 3.")
        expect(field(page, "reports_read")).to_be_focused()
        in_the_list(page, "Bob Ruiz").click()
        expect(name_on(page)).to_have_text("Bob Ruiz (15)")
        expect(page.get_by_role("alert")).to_contain_text("Not saved: Misleading reports, for Ann Lée (11).")
        page.go_back()
        expect(name_on(page)).to_have_text("Ann Lée (11)")
        expect(field(page, "reports_read")).to_have_value("")
        field(page, "reports_read").press_sequentially("1.5\n2\n0\nMine.")
        expect(page.get_by_text("Total: 5.5 of 20")).to_be_visible()
        page.get_by_text("Gate: 0 of 1 from the program").click()
        field(page, "gate").press_sequentially("1\n")
        expect(in_the_list(page, "Ann Lée")).to_contain_text("✓ 6.5")
        expect_saved(page)

        field(other, "comment").fill("From an old tab.")
        expect(other.get_by_role("alert")).to_contain_text("You had typed: From an old tab.")
        expect(field(other, "comment")).to_have_value("Mine.")

        page.route("**/entries", lambda route: route.abort())
        field(page, "reports_read").fill("2")
        field(page, "reports_read").press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("cannot reach grade")
        page.on("dialog", lambda warning: warning.accept())
        page.reload()
        expect(page.get_by_role("alert")).to_contain_text("cannot reach grade")
        page.unroute("**/entries")
        for name, text in {"reports_read": "2", "gate": "1", "comment": "Mine."}.items():
            expect(field(page, name)).to_have_value(text)
        assert Axe().run(page).violations_count == 0, Axe().run(page).generate_report()
    assert (
        "Your gate: 1 of 1. A person changed this from 0." in rows_of(tmp_path / "upload.csv")[0]["Feedback comments"]
    )


def test_a_stray_is_matched_and_a_resubmission_is_seen(class_from, hand_in, small_rubric, browser, tmp_path):
    class_from("moodle")
    online = "<p>Because <b>light</b> &lt;fades&gt;.</p><script>document.title = 'ran'</script>"
    hand_in({"Sammy/onlinetext.html": online, "Sammy/essay #1.pdf": b"%PDF\0", "Sammy/notes.txt": "<i>Plain</i>"})
    hand_in({f"{name}/gate.py": BY_TIME for name in ("Sammy", "Ann Lée_11_assignsubmission_file")})
    with Marking(tmp_path, small_rubric, *SITE_FLAGS, "--yes") as marking:
        page = browser.open(marking.link)
        mark(page, "11", (3, 2, 1))
        expect(name_on(page)).to_have_text("Bob Ruiz (15)")
        in_the_list(page, "Sammy").click()
        for text in ("Because light <fades>.", "<i>Plain</i>", "matches nobody", "An honest report earns nothing."):
            expect(page.get_by_text(text)).to_be_visible()
        assert page.title() == "Marking the homework"
        essay = page.get_by_role("link", name="essay _1.pdf")
        assert essay.evaluate("async link => (await fetch(link.href)).text()") == "%PDF\0"
        copying = page.get_by_text("Signs of copying in 1 file")
        assert copying.bounding_box()["y"] > field(page, "comment").bounding_box()["y"]
        expect(page.get_by_text("is much like")).to_be_hidden()
        page.get_by_label("On the roster").select_option("16")
        button(page, "It is theirs").click()
        expect(name_on(page)).to_have_text("Sam Young (16)")
        field(page, "reports_read").press_sequentially("1\n0\n0\n")
        expect(page.get_by_text("2 of 6 done")).to_be_visible()
        page.goto("about:blank")
    assert {row["Full name"]: row["Grade"] for row in rows_of(tmp_path / "upload.csv")} == {
        "Ann Lée": "9",
        "Sam Young": "2",
    }

    hand_in({file_name("moodle", "11"): from_the_workbench("11", blots="A better idea.")})
    with Marking(tmp_path, small_rubric, *SITE_FLAGS) as marking:
        page = browser.open(marking.link)
        expect(in_the_list(page, "Ann Lée")).to_contain_text("mark again")
        expect(field(page, "v3_read")).to_be_focused()
        for name, text in {"reports_read": "3", "v3_read": "", "audit_read": "1"}.items():
            expect(field(page, name)).to_have_value(text)
        expect(page.get_by_text("The mark was 2.")).to_be_visible()
        expect(page.get_by_text("Changed since you marked it")).to_have_count(1)
        page.get_by_text("As it was").click()
        expect(page.get_by_text("On blots, by number 11.")).to_be_visible()
        assert [row["Full name"] for row in rows_of(tmp_path / "upload.csv")] == ["Sam Young"]
        button(page, "Keep 2").click()
        expect(in_the_list(page, "Ann Lée")).to_contain_text("✓ 9")
        expect(page.get_by_text("The mark was 2.")).to_have_count(0)


def test_only_the_link_on_this_machine_opens_it(class_from, run_grade, small_rubric, tmp_path):
    folder = class_from("canvas")
    with Marking(tmp_path, small_rubric) as marking:
        link = urlsplit(marking.link)

        def status(path, body=None, **headers):
            connection = http.client.HTTPConnection(link.hostname, link.port, timeout=60)
            connection.request("POST" if body else "GET", path, body, headers)
            with connection.getresponse() as response:
                return response.status

        entries, entry = f"{link.path}hand-ins/1/entries", json.dumps({"field": "total", "text": "20", "seen": ""})
        assert (status(link.path), status(entries, "{"), status(f"{link.path}files/a/b")) == (200, 400, 404)
        assert status("/") == status(f"/{'0' * 32}/views/1") == status(link.path.rstrip("/")) == 403
        assert status(link.path, Host=f"example.org:{link.port}") == 403
        assert status(entries, entry, Origin="http://example.org") == 403
        listening = psutil.Process(marking.process.pid).net_connections()
        assert {each.laddr.ip for each in listening if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
        assert "Another `grade` has" in run_grade(folder, status=1)


def test_the_end_of_a_mark_that_was_typed_ahead_is_not_taken_for_a_mark(class_from, small_rubric, browser, tmp_path):
    class_from("moodle")
    with Marking(tmp_path, small_rubric, *SITE_FLAGS) as marking:
        page = browser.open(marking.link)
        expect(field(page, "reports_read")).to_be_focused()
        server = psutil.Process(marking.process.pid)
        server.suspend()
        try:
            page.keyboard.press("Control+Enter")
            page.keyboard.type("2")
        finally:
            server.resume()
        expect(name_on(page)).to_have_text("Bob Ruiz (15)")
        page.keyboard.type(".5\n")
        expect(page.get_by_role("alert")).to_contain_text("none of it was taken")
        expect(field(page, "reports_read")).to_have_value("")
        page.keyboard.press("Escape")
        page.keyboard.type("2.5\n")
        expect_saved(page)
    assert {line["id"]: line["reports_read"] for line in rows_of(tmp_path / "grades.csv")}["15"] == "2.5"
