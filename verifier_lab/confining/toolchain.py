"""What a confined program needs of this machine: the system's files, and the languages that are installed."""

import ast
import json
import os
import re
import shutil
import site
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

# Not the whole of /etc, which holds passwords, nor of /proc, which shows the command line of every other program.
SYSTEM = (
    *("/usr/share", "/usr/local/share", "/nix/store", "/sys/devices/system/cpu", "/sys/fs/cgroup"),
    *("/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat"),
    *("/System/Library", "/Library/Developer", "/Library/Frameworks", "/Library/Java", "/Applications/Xcode.app"),
    *("/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes", "/Library/Apple"),
    # On a Mac, /var is a link to /private/var, and a rule has to name both. Apple's `git` and `sh` look here first.
    *(f"{var}/{name}" for var in ("/var", "/private/var") for name in ("select", "db/xcode_select_link")),
    *(f"{var}/db/{name}" for var in ("/var", "/private/var") for name in ("dyld", "timezone")),
)
IN_ETC = re.compile(
    r"ld\.so\..*|localtime|timezone|passwd|group|hosts|(resolv|nsswitch|gai)\.conf|services|protocols|os-release"
    r"|debian_version|lsb-release"
    r"|mime\.types|gitconfig|fonts|perl|R|maven|(java|python3).*"
)
CERTIFICATES = ("/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/ssl/cert.pem", "/etc/pki/ca-trust")
# What a folder of programs needs beside it. The whole parent would be too much: ~/.cargo, for one, holds a token.
BESIDE_PROGRAMS = ("lib", "lib64", "libexec", "include", "pyvenv.cfg", "registry", "etc/gitconfig")
# Homebrew's programs find their libraries through the links in opt/. Its var/ holds the user's databases.
OF_HOMEBREW = ("Cellar", "opt", "Frameworks", "share", "etc/openssl@3", "etc/ca-certificates")
VARIABLES = re.compile(r"PATH|LANG|LC_\w+|TZ|LD_LIBRARY_PATH|JAVA_HOME|SYSTEMROOT|COMSPEC|PATHEXT")
OFTEN_LINKED = ("python3", "node", "go", "java", "ruby", "R", "julia")  # from a folder on PATH to where they lie
# These would be looked for in the new HOME.
IN_THE_HOME = {"PYENV_ROOT": ".pyenv", "RUSTUP_HOME": ".rustup", "GOMODCACHE": "go/pkg/mod"}
ENVIRONMENTS = (".venv", "venv")  # a project's own
MAPPING = re.compile(r"^MAPPING\b[^=]*= *(\{.*\})$", re.MULTILINE)  # in the finder that setuptools writes


def variables() -> dict[str, str]:
    """Those that say where programs are, and how text is written."""
    found = {name: value for name, value in os.environ.items() if VARIABLES.fullmatch(name)}
    for name, usual in IN_THE_HOME.items():
        folder = Path(os.environ.get(name) or Path.home() / usual)
        if folder.is_dir():
            found[name] = str(folder)
    return found


def path_for(project: Path) -> str:
    """PATH with the project's own environment first, as if it were activated."""
    own = [project / name / "bin" for name in ENVIRONMENTS if (project / name / "bin").is_dir()]
    return os.pathsep.join([*map(str, own), os.environ.get("PATH", os.defpath)])


def readable(project: Path | None) -> list[Path]:
    """Never a folder that holds the project or the user's home, whatever PATH says."""
    paths = [*map(Path, (*SYSTEM, *CERTIFICATES)), *_in_etc(), Path(site.getusersitepackages())]
    for name in ("LD_LIBRARY_PATH", "JAVA_HOME", "RUSTUP_HOME", "GOMODCACHE"):
        paths += _folders_in(variables().get(name, ""))
    for programs in _program_folders(project):
        paths += _installation(programs)
    if project and (project / "package.json").exists():
        paths.append(Path("/proc"))  # each of Node's workers asks there how much memory it uses, or vitest hangs
    paths = [path for path in dict.fromkeys(paths) if os.path.exists(path)]  # noqa: PTH110 - Path.exists can raise
    private = [folder.resolve() for folder in (Path.home(), project) if folder]
    allowed = [path for path in paths if not any(folder.is_relative_to(path.resolve()) for folder in private)]
    if project:
        allowed = [path for path in allowed if not _is_source_of(project, path.resolve())]
        allowed = [path for path in allowed if not _leaves_its_environment(project, path)]
    return [*allowed, *(Path(prefix, "lib") for prefix in (sys.prefix, sys.base_prefix))]


def mapped_packages(project: Path | None) -> dict[str, Path]:
    """Those that `pip install -e` finds under another name than their folder's, relative to the project."""
    found: dict[str, Path] = {}
    for packages in _site_packages(project):
        for finder in packages.glob("__editable___*_finder.py"):
            with suppress(OSError, ValueError, SyntaxError, LookupError, TypeError, AttributeError):
                mapping = ast.literal_eval(MAPPING.findall(finder.read_text(errors="replace"))[0])
                found |= {name: Path(path).resolve() for name, path in mapping.items() if name.isidentifier()}
    return {name: path.relative_to(project) for name, path in found.items() if project and _is_source_of(project, path)}


def import_roots(project: Path | None) -> list[Path]:
    """Where Python must look first, relative to the project, so that it meets a copy's code and not the installed."""
    if project is None:
        return []
    roots = [root for packages in _site_packages(project) for root in _installed_from(packages)]
    own = [root.resolve() for root in roots if _is_source_of(project, root.resolve())]
    return list(dict.fromkeys(root.relative_to(project) for root in own))


def _site_packages(project: Path | None) -> Iterator[Path]:
    for programs in _program_folders(project):
        for pattern in ("lib/python*/site-packages", "Lib/site-packages"):
            yield from programs.parent.glob(pattern)


def _is_source_of(project: Path, path: Path) -> bool:
    if not path.is_relative_to(project):
        return False
    between = [folder for folder in (path, *path.parents) if folder.is_relative_to(project)]
    return not any(folder.name == "node_modules" or _is_environment(folder) for folder in between)


def _leaves_its_environment(project: Path, path: Path) -> bool:
    """A lab that someone sent could hold a link named `.venv/lib`."""
    environments = [project / name for name in ENVIRONMENTS if path.is_relative_to(project / name)]
    return any(not path.resolve().is_relative_to(environment.resolve()) for environment in environments)


def _is_environment(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()


def _in_etc() -> list[Path]:
    return [path for path in Path("/etc").glob("*") if IN_ETC.fullmatch(path.name)]


def _folders_in(search_path: str) -> list[Path]:
    return [Path(name) for name in search_path.split(os.pathsep) if Path(name).is_absolute()]


def _program_folders(project: Path | None) -> list[Path]:
    folders = [Path("/bin"), Path("/usr/bin"), *_folders_in(os.environ.get("PATH", ""))]
    programs = [sys.executable, *map(shutil.which, OFTEN_LINKED)]
    if project:
        programs += [shutil.which("python", path=project / name / "bin") for name in ENVIRONMENTS]
        folders += [project / name / "Scripts" for name in ENVIRONMENTS]
    for program in filter(None, programs):
        folders += [Path(program).parent, Path(program).resolve().parent]  # an environment's Python is a link
    return list(dict.fromkeys(folders))


def _installation(programs: Path) -> list[Path]:
    if programs.name == "shims":  # of pyenv and its like, whose folder holds nothing but versions of a language
        return [programs.parent]
    if programs.name not in ("bin", "sbin") or programs.parent == Path.home():
        return [programs]
    if os.path.isdir(programs.parent / "pkg/tool"):  # noqa: PTH112 - Go's own folder, with the source of its library
        return [programs.parent]
    beside = BESIDE_PROGRAMS + (OF_HOMEBREW if os.path.isdir(programs.parent / "Cellar") else ())  # noqa: PTH112
    return [programs, *(programs.parent / name for name in beside)]


def _installed_from(packages: Path) -> Iterator[Path]:
    """The folders from which `pip install`, with or without `-e`, took the packages here."""
    for path in packages.glob("*.pth"):
        with suppress(OSError):
            yield from (
                Path(line) for line in path.read_text(errors="replace").splitlines() if Path(line).is_absolute()
            )
    for path in packages.glob("*.dist-info/direct_url.json"):
        with suppress(OSError, ValueError, KeyError):
            origin = json.loads(path.read_bytes())
            if "dir_info" in origin:
                folder = Path(url2pathname(urlparse(origin["url"]).path))
                yield folder / "src" if (folder / "src").is_dir() else folder
