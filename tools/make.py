"""Sets up `.venv` with the pinned versions and runs a task: `python tools/make.py demo|test|lint|bench`.

It needs only the standard library, so that Windows needs no `make`.
"""

import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TASKS = {
    "demo": [["spotter", "demo"]],
    "test": [["pytest", "-n", "auto", "--dist", "worksteal"]],
    "lint": [["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"]],
    "bench": [["tools.bench"]],
}


def run(*words: str) -> None:
    with subprocess.Popen([PYTHON, "-m", *words], cwd=ROOT) as task:
        before = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the task, which ends cleanly.
        if task.wait():
            sys.exit(task.returncode)
        signal.signal(signal.SIGINT, before)


def install(everything: bool) -> None:
    stamps = [ENVIRONMENT / name for name in (("dev", "run") if everything else ("run",))]
    changed = max((ROOT / name).stat().st_mtime for name in ("pyproject.toml", "constraints.txt"))
    if stamps[0].exists() and stamps[0].stat().st_mtime >= changed:
        return
    print(f"Installing into {ENVIRONMENT}", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    project = ".[dev,cluster,deep]" if everything else "."
    run("pip", "install", "--quiet", "--prefer-binary", "-c", "constraints.txt", "--editable", project)
    for stamp in stamps:
        stamp.touch()


def main(task: str = "", *arguments: str) -> None:
    if task not in TASKS:
        sys.exit(f"usage: python tools/make.py {'|'.join(TASKS)} [ARGUMENT...]")
    install(everything=task != "demo")
    for command in TASKS[task]:
        run(*command, *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
