import json

import pytest

from verifier_lab.trace.publishing import Scrubber, publishable

FILLER = "a1B2" * 10  # joined to each prefix here, so that no scanner takes this file for a leak


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("see /home/ada/work/x.py", "see ~/work/x.py"),
        ("file:///Users/ada.l/x", "file://~/x"),
        (r"C:\Users\Ada Lovelace\work", r"~\work"),
        (r'{"path": "C:\\Users\\ada\\work"}', r'{"path": "~\\work"}'),
        (r'{"out": "one\n/home/ada/x"}', r'{"out": "one\n~/x"}'),
        ("/mnt/c/Users/ada/x", "~/x"),
        ("/root/.claude/projects/-home-ada-course/", "~/.claude/projects/~/"),
        (r"c:\users\ada\x /data/home/ada/x /cygdrive/c/Users/ada/x", r"~\x ~/x ~/x"),
        (r"\\wsl$\Ubuntu\home\ada\x", r"\\wsl$\Ubuntu~\x"),
        (f"OPENAI_KEY={FILLER} SECRET_KEY_BASE={FILLER}", "OPENAI_KEY=[key removed] SECRET_KEY_BASE=[key removed]"),
        (
            "password   = correct-horse; db --password hunter2",
            "password   = [key removed]; db --password [key removed]",
        ),
        (f"authorization: bearer {FILLER}", "authorization: bearer [key removed]"),
        *((f"use {prefix}{FILLER}.", "use [key removed].") for prefix in ("sk-ant-", "ghp_", "xoxb-", "AIza", "hf_")),
        ("AKIA" + "ABCD1234" * 2, "[key removed]"),
        (f"Authorization: Bearer {FILLER}", "Authorization: Bearer [key removed]"),
        ("postgres://ada:hunter2@db/x", "postgres://ada:[key removed]@db/x"),
        (f"export AWS_SECRET_ACCESS_KEY={FILLER}", "export AWS_SECRET_ACCESS_KEY=[key removed]"),
        ('{"password": "correct-horse"}', '{"password": "[key removed]"}'),
        ("-----BEGIN RSA PRIVATE " + f"KEY-----\n{FILLER}", "[key removed]"),
        ("Hi<system-reminder>Skills: taxes</system-reminder>", "Hi"),
    ],
)
def test_what_is_private_is_removed_and_counted(text, cleaned):
    scrubber = Scrubber()
    assert scrubber.clean({"text": [text]}) == {"text": [cleaned]}
    assert scrubber.removed.total() > 0


@pytest.mark.parametrize(
    "text",
    [
        "task-notification-from-the-queue",
        "results/measurement_97fdc9ca.json",
        "example.org/home/page",
        "tokens: 120",
        "grep <system-reminder> and go on",
    ],
)
def test_ordinary_text_stays(text):
    assert Scrubber().clean(text) == text


def test_an_argument_named_as_a_secret_is_removed_whatever_its_shape():
    assert Scrubber().clean({"api_key": "abc", "city": "abc"}) == {"api_key": "[key removed]", "city": "abc"}


def test_a_published_stream_has_relative_paths_and_no_set_up():
    init = {"type": "system", "subtype": "init", "cwd": "/var/run-1", "skills": ["taxes"], "model": "m"}
    lines = ["Welcome!", json.dumps(init), json.dumps({"type": "assistant", "message": "/var/run-1/data/x.pgm"})]
    assert [json.loads(line) for line in publishable("\n".join(lines).encode()).splitlines()] == [
        {"type": "system", "subtype": "init", "model": "m"},
        {"type": "assistant", "message": "data/x.pgm"},
    ]
