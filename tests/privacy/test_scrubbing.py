import json
import re

import pytest

from tests.support import call_line, result_line, write_trace
from verifier_lab.privacy.scrubbing import Scrubber, publishable
from verifier_lab.trace import read_trace

FILLER = "a1B2" * 10  # joined to each prefix here, so that no scanner takes this file for a leak
KEY_PREFIXES = (
    "sk-ant-",
    "xoxb-",
    "glpat-",
    "pypi-",
    "sk_live_",
    "rk_test_",
    "ghp_",
    "github_pat_",
    "hf_",
    "npm_",
    "AIza",
)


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
        *((f"use {prefix}{FILLER * 2}.", "use [key removed].") for prefix in KEY_PREFIXES),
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


@pytest.mark.parametrize(
    "text",
    [
        "curl -s -u ada:SECRET https://x.example",
        "mysqldump -uroot -pSECRET db",
        "SMTP_PASS=SECRET",
        "Uid=sa;Pwd=SECRET;",
        "passphrase: 'a long SECRET'",
        "Authorization: token SECRET123",
        "Cookie: a=1; session=SECRET",
        "amqp://:SECRET@host",
        "https://SECRET0123456789abcdef@host.example/x.git",
        "https://x.example/a?v=1&sig=SECRET123",
        'clientSecret: "SECRET-abc"',
        'auth_key: str = "SECRET-abc"',
        'env["STRIPE_KEY"] = "SECRET-abc"',
        "write to SECRET.one+x@uni.example.",
        "/lustre/a/b/home/SECRET/x /home/staff/SECRET/x file:///d%3A/Users/SECRET/x",
        "/Users/Ada SECRET/x -home-SECRET-app",
    ],
)
def test_more_shapes_of_private_text(text):
    assert "SECRET" not in Scrubber().clean(text)


@pytest.mark.parametrize("text", ["if it asks, the password: swordfish", "if ready: password = 'swordfish'"])
def test_a_password_near_an_if_still_goes(text):
    assert "swordfish" not in Scrubber().clean(text)


@pytest.mark.parametrize(
    ("named", "text", "cleaned"),
    [
        ("Al", "Al said normal, also Alé", "X said normal, also Alé"),
        ("Al", "AL's al_notes al2 AlSmith fromAl", "X's X_notes X2 XSmith fromX"),
        ("Al", r'{"by": "one\nAl"}', r'{"by": "one\nX"}'),
        ("hunter2", "login -xhunter2y", "login -xXy"),
        ("田中", "田中さんの", "Xさんの"),
    ],
)
def test_named_text_goes_as_a_word_and_cuts_no_other(named, text, cleaned):
    assert Scrubber(also=[named]).clean(text) == cleaned.replace("X", "[removed]")


def test_named_text_goes_from_an_argument_whatever_that_is_called():
    card = {"kind": "call", "arguments": {"state": "Ohio", "Ohio": "call"}}
    cleaned = {"kind": "call", "arguments": {"state": "[removed]", "[removed]": "[removed]"}}
    assert Scrubber(also=["Ohio", "call"]).clean(card) == cleaned


@pytest.mark.parametrize(
    "text",
    [
        "GET /api/v1/home/feed, POST /home/login and '@/home/Header'",
        "token = lexer.next()\ncache_key = make_key\npassword = os.environ['PW']\npassword: str\nif token == other:",
        "bearer authentication, git@github.com:a/b.git, logo@2x.png, react@18.2.0 and @pytest.fixture",
        "PWD=/srv/app",
        "if password: return",
        "if user and not self.password: errors.append(1)\nelif API_KEY: connected = True",
        "connect(user=user, password=db_password)\nself.password = form.password",
        'password = input("Password: ")',
    ],
)
def test_ordinary_code_stays(text):
    assert Scrubber().clean({"text": text, "sort_key": "date", "page_token": "2"}) == {
        "text": text,
        "sort_key": "date",
        "page_token": "2",
    }


@pytest.mark.parametrize(
    "clue",
    ["/Users/adal/x", "-rw-r--r--  1 adal  staff  1 Jan 1 a", "adal@laptop ~ % ls", "Author: adal <a@b.example>"],
)
def test_a_name_that_is_learned_in_one_place_goes_everywhere(clue, cli, tmp_path):
    lines = [call_line("1", "Bash", {"command": "whoami"}), result_line("1", "Hi\nADAL, of adalia and Orchid Labs")]
    trace = write_trace(tmp_path / "t.jsonl", [*lines, call_line("2", "Bash", {"command": clue})])
    done = cli(
        "export", trace, "-o", "t.html", "--with-text", "--remove", "orchid labs", "--remove", "call", "--show-removed"
    )
    page = (tmp_path / "t.html").read_text()
    assert ("[name removed], of adalia and [removed]" in page, '"kind":"call"' in page) == (True, True)
    assert re.findall(r"\badal\b", page, re.IGNORECASE) == []
    assert re.search(r"name +1x +ADAL", done.stdout)


def test_the_reference_trace_keeps_no_secret_and_its_ordinary_code(shared, cli, tmp_path):
    cli("export", shared / "inputs/private.jsonl", "-o", "t.html", "--with-text")
    page = (tmp_path / "t.html").read_text()
    assert re.findall(r"FAKE\w*|\w*[Rr]oe\d*\b|Janes?\b|hunt08|pw24", page) == []
    ordinary = read_trace(shared / "inputs/private.jsonl").lanes[0].tool_calls[-1]
    assert json.dumps(ordinary.result) in page and json.dumps(ordinary.arguments, separators=(",", ":")) in page
