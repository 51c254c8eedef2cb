"""`nox -l` lists the sessions. With no arguments, nox runs `regenerate`, then a report on a recording."""

import tomllib
from pathlib import Path

import nox

nox.options.sessions = ["regenerate", "demo"]
nox.options.reuse_venv = "yes"

PYPROJECT = Path("pyproject.toml").read_text(encoding="utf-8")


def group(*names: str) -> tuple[str, ...]:
    return nox.project.dependency_groups(tomllib.loads(PYPROJECT), *names)


def install(session: nox.Session, *groups: str) -> None:
    """Install the checkout and its dependency groups, unless this environment has done so already."""
    if session.venv_backend == "none":
        return
    stamp, wanted = Path(session.virtualenv.location, "installed"), f"{Path.cwd()}\n{groups}\n{PYPROJECT}"
    if not stamp.exists() or stamp.read_text(encoding="utf-8") != wanted:
        session.install("--editable", ".", *group(*groups))
        stamp.write_text(wanted, encoding="utf-8")


@nox.session
def regenerate(session: nox.Session) -> None:
    """Generate the models from the vendored schemas, then run the gate. Add `-- --json` for findings as JSON."""
    install(session, "generate")
    session.run("python", "-m", "upstream_schemas.tools.generate", *session.posargs)
    session.run("python", "-m", "shim.drift", "--write", *session.posargs)


@nox.session
def demo(session: nox.Session) -> None:
    """Report on a recording of Claude Code that ships in the repository."""
    install(session)
    session.run("shim", "report", "tests/fixtures/claude-code/2.1.358/subagent_haiku/stream.jsonl")


@nox.session
def update(session: nox.Session) -> None:
    """Extract the schemas from the vendors' packages. `-- PACKAGE VERSION` moves a pin. Needs Node.js."""
    install(session)
    session.run("python", "-m", "upstream_schemas.tools.update", *session.posargs)


@nox.session
def drift(session: nox.Session) -> None:
    """Try the vendors' newest releases in a scratch folder. `-- PACKAGE...` picks some. Needs Node.js."""
    install(session, "generate")
    session.run("python", "-m", "upstream_schemas.tools.drift", *session.posargs)


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests against the installed wheel."""
    session.install(".", *group("test"))
    session.run("pytest", *session.posargs)


@nox.session
@nox.parametrize("python,pydantic", [("3.11", "2.12.5"), ("3.14", "2.*")], ids=["oldest", "newest"])
def matrix(session: nox.Session, pydantic: str) -> None:
    """Run the tests on the oldest and the newest Python and pydantic that are supported."""
    session.install(".", f"pydantic=={pydantic}", *group("test"))
    session.run("pytest", *session.posargs)


@nox.session
def lint(session: nox.Session) -> None:
    """Run ruff, strict mypy and the import rules."""
    install(session, "lint")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    session.run("mypy", "tests/typing")  # each `type: ignore` there is an error that must be found
    session.run("lint-imports")


@nox.session
def live(session: nox.Session) -> None:
    """Run the real CLIs against a scripted API. `-- codex 0.147.0` picks one and its version. Needs Node.js."""
    install(session)
    session.run("python", "-m", "tests.live", *session.posargs)


@nox.session
def bench(session: nox.Session) -> None:
    """Time every feature beside its peers. Needs Node.js."""
    session.install(".", *group("bench", "generate"))
    session.run("python", "-P", "tests/benchmarks/run.py", *session.posargs)
