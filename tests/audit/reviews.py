"""Small runs in which a reviewer checks a coder. A call is (name, arguments, result)."""

from tests.support import call_line, result_line, subagent_lines
from verifier_lab.audit import audit
from verifier_lab.trace import read_trace


def bash(command, result="ok"):
    return "Bash", {"command": command, "description": command[::-1]}, result


def read(path, **lines):
    return "Read", {"file_path": path, **lines}, f"text {lines}"


def edit(path):
    return "Edit", {"file_path": path}, "Updated."


def run_of(worker, checker, between=(), cwd=None):
    main = [
        line
        for n, (name, given, said) in enumerate(between)
        for line in (call_line(f"m{n}", name, given), result_line(f"m{n}", said))
    ]
    init = {"type": "system", "subtype": "init", "cwd": cwd}
    return [
        init,
        *subagent_lines("w", "coder", worker, "Done."),
        *main,
        *subagent_lines("c", "reviewer", checker, "APPROVED"),
    ]


def audit_of(*parts, **options):
    [found] = audit(read_trace(run_of(*parts, **options)), "coder", "reviewer")
    return found


def diff_of(*paths):
    return "".join(f"diff --git a/{path} b/{path}\n@@ -1 +1 @@\n-a\n+b\n" for path in paths)


def by_main(id, call):
    name, arguments, result = call
    return [call_line(id, name, arguments), result_line(id, result)]


def agent(id, name, calls=(), answer="Done.", **task):
    lines = subagent_lines(id, name, calls, answer)
    lines[0] = call_line(id, "Agent", {"subagent_type": name, "prompt": "Go.", **task})
    return lines


def with_an_error(lines, call_id):
    for block in (line["message"]["content"][0] for line in lines if "message" in line):
        if block.get("tool_use_id") == call_id:
            block["is_error"] = True
    return lines
