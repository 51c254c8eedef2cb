"""Install Claude Code and Codex, then check shim's figures against what a scripted API served them."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from . import isolation
from .install import PACKAGES, install


def main():
    parser = argparse.ArgumentParser(prog="nox -s live --", description=__doc__)
    parser.add_argument("cli", nargs="?", choices=PACKAGES, help="default: both")
    parser.add_argument("version", nargs="?", default="latest", help="default: the newest")
    arguments = parser.parse_args()
    names = [arguments.cli] if arguments.cli else list(PACKAGES)

    isolation.require_support()
    with tempfile.TemporaryDirectory(prefix="shim-live-clis-") as installs:
        for name in names:
            install(name, arguments.version, Path(installs))
        captures = tempfile.mkdtemp(prefix="shim-live-")
        status = isolation.run_module(f"{__package__}.runner", installs, captures, *names)
    if status == 0:
        shutil.rmtree(captures)
    return status


if __name__ == "__main__":
    sys.exit(main())
