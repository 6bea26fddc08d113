"""What the launcher promises, in each way that Linux has of keeping it. Every file, process and port is ours."""

import os
import shutil
import socket
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support import missing, processes_in, wait_until
from verifier_lab.confining import confinement, launcher, toolchain
from verifier_lab.confining.confinement import Confinement, Limits, limit_named_in
from verifier_lab.confining.process import run_to_the_end

pytestmark = [pytest.mark.usefixtures("confining"), pytest.mark.skipif(sys.platform != "linux", reason="Linux's ways")]

# In front of the C library, it makes this kernel answer as that of Ubuntu 22.04 does.
OLD_LANDLOCK = """
#define _GNU_SOURCE
#include <dlfcn.h>
long syscall(long number, long a, long b, long c, long d, long e, long f) {
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    return number == 444 && c == 1 ? 1 : real(number, a, b, c, d, e, f);
}
"""


@pytest.fixture(scope="session")
def old_landlock(tmp_path_factory):
    library = tmp_path_factory.mktemp("old_landlock") / "old.so"
    compiler = shutil.which("cc") or missing("there is no C compiler")
    subprocess.run([compiler, "-shared", "-fPIC", "-xc", "-", "-o", library], input=OLD_LANDLOCK.encode(), check=True)
    return {"LD_PRELOAD": str(library)}


@pytest.fixture(params=["namespaces", "referee", "namespaces, old kernel", "referee, old kernel"])
def kernel(request, monkeypatch):
    """The variables for the launcher itself."""
    way, _, age = request.param.partition(", ")
    if failure := failure_of(way):
        missing(f"this system has no {way}: {failure}")
    monkeypatch.setattr(confinement, "_way_to_confine", lambda: (way, None))
    return request.getfixturevalue("old_landlock") if age else {}


def failure_of(way, known={}):  # noqa: B006
    if way not in known:
        known[way] = confinement._failure_of(way)
    return known[way]


each_way = pytest.mark.parametrize("kernel", ["namespaces", "referee"], indirect=True)


@pytest.fixture
def run(kernel, tmp_path):
    (folder := tmp_path / "copy").mkdir()

    def run(program, *, shell=False, **allowed):
        command = ["sh", "-ec", program] if shell else [sys.executable, "-c", program]
        launch = Confinement(**allowed).launch(command, folder)
        return run_to_the_end(launch.command, folder, launch.variables | kernel, 120)

    return run


def those_that_work(run, attempts, **allowed):
    program = f"""
import fcntl, os, resource, socket
for attempt in {attempts!r}:
    try:
        exec(attempt)
        print(attempt)
    except OSError:
        pass
"""
    status, output = run(program, **allowed)
    assert status == 0, output
    return output.splitlines()


def test_no_file_outside_is_changed_in_any_way(run, tmp_path):
    (file := tmp_path / "private").write_text("made up")
    file.chmod(0o600)
    before = file.stat()
    changes = [
        "os.chmod({}, 0o666)",
        "os.fchmod(os.open({}, os.O_RDONLY), 0o666)",
        "os.chown({}, -1, os.getgid())",
        "os.utime({}, (0, 0))",
        "os.truncate({}, 0)",
        "os.open({}, os.O_RDONLY | os.O_TRUNC)",
        "os.setxattr({}, 'user.note', b'x')",
    ]
    attempts = [change.format(repr(name)) for change in changes for name in (str(file), "link", "../private")]
    (tmp_path / "copy/link").symlink_to(file)
    assert those_that_work(run, [*attempts, "open('link').read()"], read=(file,)) == ["open('link').read()"]
    after = file.stat()
    assert (file.read_text(), after.st_mode, after.st_ctime_ns) == ("made up", before.st_mode, before.st_ctime_ns)


def test_ordinary_work_on_its_own_files_goes_on(run, tmp_path):
    steps = """
printf '#!/bin/sh\necho ran\n' > a; chmod +x a; cp -p a b; touch -d 2001-01-01 b; sed -i s/ran/copied/ a; ln -s a c
tar cf all.tar a b c; mkdir out; tar xf all.tar -C out; out/b; out/c; truncate -s 3 a; git init -q .; git add b
yes | head -1; sleep 60 & kill $!; timeout 0.1 sleep 60 || echo timed out"""
    assert run(steps, shell=True) == (0, "ran\ncopied\ny\ntimed out\n")
    copied = (tmp_path / "copy/out/b").stat()
    assert (bool(copied.st_mode & stat.S_IXUSR), time.localtime(copied.st_mtime).tm_year) == (True, 2001)


def test_no_process_outside_gets_a_signal(run):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as other:
        attempts = [
            f"os.kill({other.pid}, 15)",
            f"os.killpg({other.pid}, 15)",
            f"import signal; signal.pidfd_send_signal(os.pidfd_open({other.pid}), 15)",
            f"resource.prlimit({other.pid}, resource.RLIMIT_NOFILE, (1, 1))",
            f"os.setpriority(os.PRIO_PROCESS, {other.pid}, 19)",
            f"os.sched_setaffinity({other.pid}, [0])",
        ]
        own = ["os.kill(os.getpid(), 0)", "os.nice(1)"]
        assert those_that_work(run, [*attempts, *own]) == own
        assert other.poll() is None


@each_way
@pytest.mark.parametrize("network", [False, True])
def test_no_unix_socket_is_reached_even_with_the_network(run, tmp_path, monkeypatch, network):
    monkeypatch.chdir(tmp_path)  # a socket's path has to be short
    with (
        socket.create_server("stream", family=socket.AF_UNIX),
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as letters,
        socket.create_server(("127.0.0.1", 0)) as tcp,
    ):
        letters.bind("letters")
        attempts = [
            f"socket.create_connection({tcp.getsockname()})",
            "socket.socket(socket.AF_UNIX).connect('../stream')",
            "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', '../letters')",
        ]
        assert those_that_work(run, attempts, network=network) == attempts[:network]


@pytest.mark.parametrize("kernel", ["namespaces"], indirect=True)
def test_tests_reach_a_server_of_their_own_with_no_network(run):
    own = "server = socket.create_server(('', 0)); socket.create_connection(('localhost', server.getsockname()[1]))"
    assert those_that_work(run, [own]) == [own]


# Each would stop by itself, not far past its limit.
@each_way
@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("days = [1]\nfor day in days:\n    days.append(day)\n    assert len(days) < 1e8", "0.1 GB of memory"),
        ("import os, time; os.fork(); os.fork(); own = b'x' * 40_000_000; time.sleep(60)", "0.1 GB of memory"),
        ("for n in range(200): open(str(n), 'wb').write(bytes(1_000_000))", "0.02 GB of disk"),
        ("open('one', 'wb').write(bytes(50_000_000))", "0.02 GB of disk"),
        ("import tempfile as t, time; f = t.TemporaryFile(); f.write(bytes(30_000_000)); time.sleep(60)", "GB of disk"),
        ("import os; os.system('for n in $(seq 40); do (setsid sleep 60 &); done; sleep 60')", "20 processes"),
    ],
)
def test_a_limit_ends_it_and_is_named(run, tmp_path, program, words):
    status, output = run(program, limits=Limits(0.1, 0.02, 20))
    assert (status, words in limit_named_in(output), processes_in(tmp_path)) == (137, True, [])


@pytest.mark.parametrize("kernel", ["namespaces"], indirect=True)
def test_the_disk_limit_holds_over_many_small_commands_and_room_can_be_made(run):
    limits = Limits(disk_gb=0.1)
    assert run("head -c 98000000 /dev/zero > big", shell=True, limits=limits).status == 0
    said = [run(f"head -c 4000000 /dev/zero > {name}", shell=True, limits=limits).output for name in "abcde"]
    assert any(map(limit_named_in, said))
    assert run("rm big", shell=True, limits=limits).status == 0
    assert "GB of disk" in limit_named_in(run("truncate -s 1G sparse", shell=True, limits=limits).output)


@each_way
def test_no_shared_memory_is_left_behind(run):
    size = str(1_000_000 + os.getpid())
    run(f"import ctypes; ctypes.CDLL(None).shmget(0, {size}, 0o1600)")
    assert size not in Path("/proc/sysvipc/shm").read_text().split()


def test_a_linked_go_brings_its_library_and_its_modules(tmp_path, monkeypatch):
    for name in ("bin", "go/bin", "go/pkg/tool", "modules"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "go/bin/go").touch(0o755)
    (tmp_path / "bin/go").symlink_to("../go/bin/go")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("GOMODCACHE", str(tmp_path / "modules"))
    assert {path.name for path in toolchain.readable(None) if tmp_path in path.parents} == {"bin", "go", "modules"}


@each_way
def test_memory_that_is_only_reserved_or_is_shared_does_not_count(run):
    program = """
import mmap, numpy, os, time
reserved, shared = mmap.mmap(-1, 4_000_000_000, mmap.MAP_PRIVATE), numpy.ones((3000, 3000))
children = [os.fork() or (time.sleep(0.5), os._exit(0)) for _ in range(6)]
[os.wait() for _ in children]
print(int((shared[:500] @ shared[:, :500])[0, 0]))"""
    assert run(program, limits=Limits(memory_gb=0.25)) == (0, "3000\n")


@each_way
def test_node_lives_with_the_usual_limits(run):
    if not shutil.which("node"):
        pytest.skip("Node is not installed")
    program = "new WebAssembly.Memory({initial: 1}); console.log(require('child_process').execSync('echo hi') + '')"
    assert run(f'node -e "{program}"', shell=True) == (0, "hi\n\n")


HIDING = "setsid env -i sleep 600 </dev/null >/dev/null 2>&1 & (setsid env -i sleep 600 >/dev/null 2>&1 &)"


@each_way
def test_nothing_outlives_the_command(run, tmp_path):
    assert run(f"{HIDING}; sleep 0.2; echo done", shell=True) == (0, "done\n")
    assert processes_in(tmp_path) == []


@each_way
@pytest.mark.parametrize("killed", ["its owner", "the launcher", "the keeper"])
def test_nothing_outlives_a_kill(kernel, tmp_path, killed):
    command, variables = Confinement().launch(["sh", "-c", f"{HIDING}; touch started; sleep 600"], tmp_path)
    with subprocess.Popen(["/bin/sh", "-c", '"$@"; true', "sh", *command], cwd=tmp_path, env=variables) as owner:
        wait_until((tmp_path / "started").exists)
        [victim] = [each for each in processes_in(tmp_path) if each.pid == owner.pid]
        for _ in range(["its owner", "the launcher", "the keeper"].index(killed)):
            [victim] = victim.children()
        victim.kill()
    wait_until(lambda: not processes_in(tmp_path))


def test_a_launcher_inside_a_launcher_does_not_confine_again(tmp_path):
    """Seatbelt refuses that. Linux would not, but it counts the filters."""
    count = ["grep", "Seccomp_filters", "/proc/self/status"]
    once = Confinement().launch(count, tmp_path)
    twice = Confinement().launch(once.command, tmp_path)
    said = [subprocess.run(each.command, env=each.variables, capture_output=True).stdout for each in (once, twice)]
    assert said[0] == said[1] != b""


def test_the_trial_notices_a_way_out_and_a_git_that_cannot_start(tmp_path, monkeypatch):
    way, _ = confinement._way_to_confine()
    (tmp_path / "bin").mkdir()
    (tmp_path / "needed").touch()
    (git := tmp_path / "bin/git").write_text(f"#!/bin/sh\ncat {tmp_path}/needed\n")
    git.chmod(0o755)
    monkeypatch.setenv("PATH", f"{git.parent}{os.pathsep}{os.environ['PATH']}")
    assert "needed: Permission denied" in confinement._failure_of(way)
    monkeypatch.setattr(confinement, "DEVICES", (*confinement.DEVICES, confinement.tempfile.gettempdir()))
    assert confinement._failure_of(way) == "it wrote outside its folder"


def test_homebrews_links_are_readable_and_its_databases_are_not(tmp_path, monkeypatch):
    for name in ("brew/bin", "brew/Cellar", "brew/opt", "brew/var", "other/bin", "other/opt"):
        (tmp_path / name).mkdir(parents=True)
    monkeypatch.setenv("PATH", f"{tmp_path}/brew/bin{os.pathsep}{tmp_path}/other/bin")
    ours = {path.relative_to(tmp_path).as_posix() for path in toolchain.readable(None) if tmp_path in path.parents}
    assert ours == {"brew/bin", "brew/Cellar", "brew/opt", "other/bin"}


def test_the_keeper_for_macos_ends_an_orphan_that_it_has_seen(tmp_path):
    program = f"""
import subprocess, time
from {launcher.__name__}.family import RememberedFamily
family = RememberedFamily("")
parent = subprocess.Popen(["sh", "-c", "setsid sleep 600 & read line"], stdin=subprocess.PIPE)
while len(family.members()) < 2:
    time.sleep(0.01)
parent.communicate()
assert family.has_more_memory_than(1000, family.members())
family.end()"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True, timeout=60)
    wait_until(lambda: not processes_in(tmp_path))
