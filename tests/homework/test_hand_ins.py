"""Whose file is whose, and which part it is."""

import io
import zipfile

import pytest

from verifier_lab.course.homework import hand_ins
from verifier_lab.course.homework.online_text import words_of
from verifier_lab.course.homework.students import read_class


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def contents(source, scratch):
    students, _ = read_class(source, scratch / "copies")
    return {
        each.name + each.id + " late" * each.late: {f.role: f.path.read_text() for f in reversed(each.files) if f.role}
        for each in students
    }


V, C = {"verifier": "v"}, {"check": "c"}
LAYOUTS = {
    "canvas": (
        {
            "li_7_10_verifier.md": "old",
            "li_LATE_7_12_verifier-1.md.txt": "v",
            "li_7_11_answers.md": "",
            "li_8_13_hw.zip": zipped({"hw/check.py": "c"}),
        },
        {"li7 late": V, "li8": C},
    ),
    "anonymous": (
        {"anon_Qx7Lm_1_verifier.md": "v", "anon_Qx7Lm_2_check.py": "c", "LATE_anon_12345_3_check.py": "c"},
        {"anon_Qx7Lm": V | C, "anon_12345 late": C},
    ),
    "groups": (
        {
            "lab_group_1_501_9001_verifier.md": "v",
            "lab_group_1_501_9002_check.py": "c",
            "lab_group_1_501_text.html": "",
            "the_a_team_LATE_502_9003_check.py": "c",
            "li_503_9004_2_check.py": "c",
        },
        {"lab_group_1501": V | C, "the_a_team502 late": C, "li503": C},
    ),
    "moodle": (
        {
            "Zoë Ng_5_assignsubmission_file_/Verifier.MD": "v",
            "Al B_6_assignsubmission_file_check (1).py": "c",
            "Al B_6_assignsubmission_onlinetext/x.html": "",
            "index.html": "",
        },
        {"Zoë Ng5": V, "Al B6": C},
    ),
    "zip of zips": (
        {
            "class.zip": zipped(
                {
                    "x/ann.zip": zipped({"verifier.md": "v"}),
                    "x/bob.zip": zipped({"a\\check.py": "c"}),
                    "__MACOSX/x/._ann.zip": "",
                }
            )
        },
        {"ann": V, "bob": C},
    ),
    "wrapper": ({"week 3/ann/verifier.md": "v", "week 3/bob/verifier.md": "v", ".DS_Store": ""}, {"ann": V, "bob": V}),
    "one student": (
        {"kim/part2/verifier.md": "v", "kim/code/check.py": "c", "kim/env/pyvenv.cfg": "", "kim/env/m.py": ""},
        {"kim": V | C},
    ),
    "one zip": ({"kim.zip": zipped({"kim/verifier.md": "v", "kim/venv/check.py": ""})}, {"kim": V}),
    "no folder": ({"verifier.md": "v", "check.py": "c"}, {"in": V | C}),
    "loose": (
        {"ann_verifier.md": "v", "ann_check.py": "c", "my_check.py": "c", "bo.md": "---", "bo.py": "c", "cy.pdf": ""},
        {"ann": V | C, "my_check": C, "bo": {"verifier": "---"} | C, "cy": {}},
    ),
    "again": (
        {"ann/check.py": "old", "ann (2)/check.py": "c", "ann/verifier.md": "v", "bo_late/check.py": "c"},
        {"ann": V | C, "bo late": C},
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("as_zip", [False, True])
def test_every_student_is_found_with_their_latest_files(layout, as_zip, hand_in, tmp_path):
    files, expected = LAYOUTS[layout]
    (tmp_path / "in.zip").write_bytes(zipped(files))
    assert contents(tmp_path / "in.zip" if as_zip else hand_in(files), tmp_path) == expected


@pytest.mark.parametrize("layout", ["canvas", "moodle", "wrapper", "loose", "again"])
def test_every_file_is_used_or_named(layout, hand_in, tmp_path):
    students, strays = read_class(hand_in(LAYOUTS[layout][0]), tmp_path / "copies")
    named = [*strays, *(name for each in students for name in (*each.unused, *(file.file for file in each.files)))]
    assert [sum(each.startswith(name) for each in named) for name in LAYOUTS[layout][0]] == [1] * len(named)


@pytest.mark.parametrize(
    ("names", "students"),
    [
        (["Wei Chen.zip", "Wei Chen (1).zip"], ["Wei Chen (1)", "Wei Chen"]),
        (["ann.zip", "ann_late.zip"], ["ann", "ann_late"]),
        (["week 3/student.zip", "week 3/student(2).zip"], ["student(2)", "student"]),
    ],
)
def test_two_loose_zips_of_one_name_stay_apart_and_it_is_said(names, students, hand_in, tmp_path):
    found, _ = read_class(hand_in({name: zipped({"answers.txt": name}) for name in names}), tmp_path / "copies")
    assert [(each.name, len(each.files)) for each in found] == [(name, 1) for name in students]
    assert all("may be from one student or from several" in each.doubt for each in found)


@pytest.mark.parametrize("wrapper", ["", "week 3/"])
def test_a_stray_file_does_not_make_one_student_of_a_class_of_zips(wrapper, hand_in, tmp_path):
    files = {"ann.zip": zipped({"check.py": "a"}), "bob.zip": zipped({"check.py": "b"}), "check.py": "c"}
    found = contents(hand_in({wrapper + name: content for name, content in files.items()}), tmp_path)
    assert found == {"ann": {"check": "a"}, "bob": {"check": "b"}, "check": {"check": "c"}}


def test_two_folders_are_not_read_as_one_student_in_silence(hand_in, tmp_path):
    students, _ = read_class(hand_in(LAYOUTS["again"][0]), tmp_path / "copies")
    assert [each.doubt.partition(" are read as one")[0] for each in students] == ["ann and ann (2)", ""]


@pytest.mark.parametrize(
    ("html", "words"),
    [
        ("<p>p &lt; 0.5,\n <b>so</b>&nbsp;no.</p><p>Two<br>lines</p>", "p < 0.5, so no.\n\nTwo\nlines"),
        ("<title>T</title><style>p{}</style><script>x()</script><ul><li>a</li><li>b</li></ul>", "- a\n- b"),
        ("<p>Code:</p><pre>if a:\n    b</pre>", "Code:\n\nif a:\n    b"),
        ('<a href="https://example.org/x">My work</a> <img src="y">', "My work (https://example.org/x) [a picture]"),
        ("<![if !supportLists]>1.<![endif]> One <![odd]>two", "1. One two"),
    ],
)
def test_online_text_is_read_without_its_tags(html, words):
    assert words_of(html) == words


def test_a_bad_zip_costs_only_its_owner_and_writes_nowhere_else(hand_in, tmp_path, monkeypatch):
    monkeypatch.setattr(hand_ins, "MAX_ZIP_BYTES", 2_000_000)
    monkeypatch.setattr(hand_ins, "MAX_FILE_BYTES", 1_000_000)
    deep = {"check.py": "c"}
    for _ in range(4):
        deep = {"z.zip": zipped(deep)}
    zips = {
        "big": {"check.py": " " * 3_000_000},
        "deep": deep,
        "long": {"check.py": " " * 1_500_000},
        "up": {"../../../check.py": "c"},
    }
    folder = hand_in({f"{name}.zip": zipped(files) for name, files in zips.items()} | {"cut.zip": b"PK\x03\x04"})
    (folder / "link").mkdir()
    (folder / "link/check.py").symlink_to(folder / "up.zip")
    students, _ = read_class(folder, tmp_path / "copies")
    said = {each.name: " ".join(each.problems + each.unused) for each in students}
    for name, words in {
        "big": "limit",
        "cut": "damaged",
        "deep": "other zips",
        "link": "a link",
        "long": "limit of 1 MB",
    }.items():
        assert words in said[name]
    assert [path.relative_to(tmp_path).parts[0] for path in tmp_path.rglob("*.py") if not path.is_symlink()] == [
        "copies"
    ]


@pytest.mark.parametrize(("name", "count"), [("canvas", 4), ("wrapped", 2), ("with_venv", 1), ("anonymous", 2)])
def test_the_sample_exports(name, count, shared, tmp_path):
    students, _ = read_class(shared / "inputs/hand_ins" / name, tmp_path)
    assert len(students) == count
    assert [file.file for each in students for file in each.files if "venv" in file.file] == []
