"""Writing the files that `update` and `regenerate` own."""

from pathlib import Path


def write_whole(path: Path, text: str) -> None:
    """Replace a file in one step, so that a failure never leaves half of it."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        draft.write_text(text, encoding="utf-8", newline="\n")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
