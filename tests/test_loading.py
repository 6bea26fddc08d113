import subprocess
import sys

RACE = """
import sys
from concurrent.futures import ThreadPoolExecutor
from verifier_lab.common.loading import load

sys.setswitchinterval(1e-5)
doors = ["mcp.server", "mcp", "mcp.shared.exceptions", "mcp.client", "verifier_lab.serving"]
print(*[module.__name__ for module in ThreadPoolExecutor(len(doors)).map(load, doors)])
"""


def test_threads_can_enter_one_package_by_different_modules():
    done = subprocess.run([sys.executable, "-c", RACE], capture_output=True, text=True, timeout=120)
    assert done.stdout.split()[:2] == ["mcp.server", "mcp"], done.stderr
