"""Private copies of the CLIs."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

PACKAGES = {"claude-code": "@anthropic-ai/claude-code", "codex": "@openai/codex"}
INSTALL_SECONDS = 600


@dataclass(frozen=True)
class Cli:
    name: str
    version: str
    program: Path
    search_path: Path

    def is_before(self, *version):
        return tuple(map(int, self.version.partition("-")[0].split("."))) < version


def install(name, version, folder):
    npm, node = shutil.which("npm"), shutil.which("node")
    if not (npm and node):
        sys.exit("The live checks need Node.js and npm on PATH.")
    wanted = f"{PACKAGES[name]}@{version}"
    # Without install scripts, none of the vendor's code runs while there is a network.
    options = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error", "--prefix", folder / name]
    try:
        subprocess.run(
            [npm, "install", *options, wanted], stdout=subprocess.DEVNULL, timeout=INSTALL_SECONDS, check=True
        )
    except subprocess.SubprocessError:
        sys.exit(f"npm could not install {wanted}.")
    # The CLI's whole PATH. Node's own folder will not do: global copies of the CLIs live there.
    (folder / name / "path").mkdir()
    (folder / name / "path/node").symlink_to(node)


def installed(name, folder):
    modules = folder / name / "node_modules"
    manifest = json.loads((modules / PACKAGES[name] / "package.json").read_bytes())
    [(command, launcher)] = manifest["bin"].items()
    # Claude Code's launcher is a stub until the install script swaps this binary in.
    native = sorted(modules.glob(f"{PACKAGES[name]}-linux-*/{command}"))
    program = native[0] if native else modules / PACKAGES[name] / launcher
    return Cli(name, manifest["version"], program, folder / name / "path")
