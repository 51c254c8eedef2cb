"""Install a vendor's package into a scratch folder, and read its types as JSON Schema."""

import gzip
import json
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shim.drift.pruning import Schema

TOOLS = Path(__file__).parent
TYPESCRIPT = ("typescript@5.9.3", "@types/node@20.19.0")


class FetchError(Exception):
    """A vendor's package could not be fetched or read."""


@dataclass(frozen=True)
class Package:
    registry: str
    name: str
    version: str
    licence: str

    def __str__(self) -> str:
        return f"{self.registry}:{self.name}@{self.version}"

    def newest_version(self) -> str:
        if self.registry == "npm":
            return _run("npm", "view", self.name, "version").strip()
        plan = _pip("--dry-run", "--no-deps", "--ignore-installed", "--report", "-", self.name)
        return str(json.loads(plan)["install"][0]["metadata"]["version"])


@dataclass(frozen=True)
class Job:
    packages: Sequence[Package]
    inputs: Sequence[str]
    recipe: Schema
    folder: Path  # shared by the schemas of one package, so that it is installed once


def _run(*command: str | Path, env: dict[str, str] | None = None) -> str:
    program = shutil.which(str(command[0]))
    if program is None:
        raise FetchError(f"{command[0]} is not installed")
    done = subprocess.run([program, *command[1:]], env=env, capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        errors = [line for line in done.stderr.splitlines() if "error" in line.lower()] or ["no message"]
        raise FetchError(f"{Path(program).name} failed: {' '.join(errors[:2])}")
    return done.stdout


def _pip(*arguments: str | Path) -> str:
    return _run(sys.executable, "-m", "pip", "install", "--quiet", *arguments)


def _from_pypi(job: Job) -> Path:
    if not job.folder.exists():
        _pip("--no-compile", "--target", job.folder, *(f"{p.name}=={p.version}" for p in job.packages))
    return job.folder


def _from_npm(job: Job, *more: str, suffix: str = "") -> Path:
    if not job.folder.exists():
        specs = [f"{package.name}@{package.version}{suffix}" for package in job.packages]
        flags = ["--ignore-scripts", "--omit=optional", "--legacy-peer-deps", "--no-audit", "--no-fund"]
        _run("npm", "install", "--prefix", job.folder, *flags, *specs, *more)
    return job.folder / "node_modules" / job.packages[0].name


def _pydantic(job: Job) -> Any:
    roots = ",".join(job.recipe["x-roots"])
    script = TOOLS / "pydantic_export.py"
    return json.loads(_run(sys.executable, "-I", "-S", script, _from_pypi(job), roots, *job.inputs))


def _typescript(job: Job) -> Any:
    files = [_from_npm(job, *TYPESCRIPT) / name for name in job.inputs]
    env = {"NODE_PATH": str(job.folder / "node_modules")}
    return json.loads(_run("node", TOOLS / "typescript.cjs", json.dumps(job.recipe), *files, env=env))


def _json(job: Job) -> Any:
    return json.loads((_from_npm(job) / job.inputs[0]).read_bytes())


def _codex(job: Job) -> Any:
    cpu = "arm64" if platform.machine().lower() in ("arm64", "aarch64") else "x64"
    package = _from_npm(job, suffix=f"-{sys.platform}-{cpu}")
    binaries = [path for path in package.glob("vendor/**/*") if path.stem == "codex" and path.is_file()]
    if not binaries:
        raise FetchError(f"{job.packages[0]} holds no codex program")
    subcommand, file_name = job.inputs
    out = job.folder / subcommand
    offline = ["unshare", "--map-root-user", "--net"] if sys.platform == "linux" else []
    _run(*offline, binaries[0], "app-server", subcommand, "--out", out, env={"HOME": str(job.folder)})
    return json.loads((out / file_name).read_bytes())


def _botocore(job: Job) -> Any:
    service = json.loads(gzip.decompress((_from_pypi(job) / "botocore/data" / job.inputs[0]).read_bytes()))
    shapes = service["shapes"]
    scalars = {"long": "integer", "float": "number", "double": "number", "blob": "string", "timestamp": "string"}

    def reference(member: Schema) -> Schema:
        shape = shapes[member["shape"]]
        return {"$ref": f"#/$defs/{member['shape']}"} if shape["type"] == "structure" else convert(shape)

    def convert(shape: Schema) -> Schema:
        match shape["type"]:
            case "structure":
                fields = {name: reference(member) for name, member in shape["members"].items()}
                return {"type": "object", "properties": fields, "required": shape.get("required", [])}
            case "list":
                return {"type": "array", "items": reference(shape["member"])}
            case "map":
                return {"type": "object", "additionalProperties": reference(shape["value"])}
        return {"type": scalars.get(shape["type"], shape["type"])} | (
            {"enum": shape["enum"]} if "enum" in shape else {}
        )

    return {"$defs": {name: convert(shape) for name, shape in shapes.items() if shape["type"] == "structure"}}


EXTRACTORS: dict[str, Callable[[Job], Any]] = {
    "pydantic": _pydantic,
    "typescript": _typescript,
    "json": _json,
    "codex": _codex,
    "botocore": _botocore,
}
