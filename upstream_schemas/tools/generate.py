"""Write the models of a schema folder."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from datamodel_code_generator import DataModelType, InputFileType, PythonVersion, generate
from datamodel_code_generator.format import Formatter

from shim.drift.files import write_whole
from shim.drift.findings import render, unknown_construct
from shim.drift.pruning import Schema
from shim.drift.shapes import SchemaError, UnknownConstruct, load
from upstream_schemas.tools.merging import Merger

TOOLS = Path(__file__).parent
HEADER = "# Written by `nox -s regenerate`. Do not edit."


def _python(schema: Schema, origins: list[str], modules: list[str]) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "models.py")
        generate(
            json.dumps(schema),
            input_file_type=InputFileType.JsonSchema,
            output=output,
            output_model_type=DataModelType.PydanticV2BaseModel,
            target_python_version=PythonVersion.PY_311,
            formatters=[Formatter.BUILTIN],
            custom_file_header="\n".join([HEADER, *(f"# From {origin}" for origin in origins)]),
            external_ref_mapping={f"{module}.json": f"shim_models.{module}" for module in modules},
            skip_root_model=True,
            use_annotated=True,
            field_constraints=True,
            use_double_quotes=True,
            disable_future_imports=True,
        )
        return output.read_text(encoding="utf-8")


def write_models(schemas: Path, package: Path) -> None:
    config, library = load(schemas)
    merger = Merger(library, config)
    files = {
        "__init__.py": f'{HEADER}\n"""Models of the vendors\' payloads. Only `shim` should import them."""\n',
        "base.py": f"{HEADER}\n{(TOOLS / 'model_base.py').read_text(encoding='utf-8')}",
        "py.typed": "",
    }
    modules = merger.modules()
    for module, schema in modules.items():
        origins = [f"{file}.json ({library.documents[file].get('x-source')})" for file in merger.origins(module)]
        files[f"{module}.py"] = _python(schema, origins, ["base", *modules])
    # Nothing is written until everything is generated.
    package.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        write_whole(package / name, text)
    for path in package.glob("*.py"):
        if path.name not in files:
            path.unlink()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("schemas", nargs="?", type=Path, default=TOOLS.parent)
    parser.add_argument("package", nargs="?", type=Path, default=TOOLS.parent.parent / "generated/shim_models")
    parser.add_argument("--json", action="store_true", help="print a finding as JSON")
    options = parser.parse_args()
    try:
        write_models(options.schemas, options.package)
    except UnknownConstruct as error:
        print(render([unknown_construct(error.where.partition(".")[0], error)], as_json=options.json))
        return 1
    except SchemaError as error:
        print(f"regenerate: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
