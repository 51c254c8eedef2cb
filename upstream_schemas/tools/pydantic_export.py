"""Print a vendor's pydantic models as JSON Schema. Run as: pydantic_export.py FOLDER ROOT,ROOT MODULE..."""

import importlib
import json
import sys


def main(folder: str, roots: str, *module_names: str) -> None:
    sys.path.insert(0, folder)
    from pydantic.json_schema import models_json_schema  # the vendor's copy, in `folder`

    modules = [importlib.import_module(name) for name in module_names]
    models = [getattr(module, root) for root in roots.split(",") for module in modules if hasattr(module, root)]
    print(json.dumps(models_json_schema([(model, "validation") for model in models])[1]))


if __name__ == "__main__":
    main(*sys.argv[1:])
