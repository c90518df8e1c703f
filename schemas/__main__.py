"""Regenerate the wire types and the model catalogue, with the files that they are made from."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from schemas import catalogue, upstream
from schemas.selections import SELECTIONS
from schemas.slicing import DriftError, slice_schemas

CHECKOUT = Path(__file__).resolve().parents[1]
# The warnings would be about unions that msgspec cannot decode, and we only encode those.
_GENERATOR_FLAGS = """
    --input-file-type jsonschema --output-model-type msgspec.Struct --target-python-version 3.11
    --use-msgspec-tagged-unions --use-one-literal-as-default --enum-field-as-literal all
    --use-default --keyword-only --skip-root-model --disable-timestamp
    --formatters builtin --disable-warnings
"""


def render(openapi_files: list[Path]) -> dict[str, str]:
    """The text of every file that we derive, by its path in the checkout."""
    files = catalogue.render()
    for selection in SELECTIONS:
        roots = upstream.roots_of(selection, openapi_files)
        schema, left_out = slice_schemas(selection, roots)
        files[f"schemas/skipped/{selection.module}.txt"] = "".join(f"{line}\n" for line in left_out)
        text = files[f"schemas/{selection.module}.json"] = json.dumps(schema, indent=1) + "\n"
        files[f"generated/mycomodel_wire/{selection.module}.py"] = _generate(selection.module, text)
    return files


def _generate(module: str, schema: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        source, options, output = (Path(folder, name) for name in ("in.json", "all.json", "out.py"))
        source.write_text(schema)
        options.write_text(json.dumps({"#all#": {"base_class_kwargs": {"gc": False}}}))
        header = f"# Generated from schemas/{module}.json by `make regen`. Do not edit."
        command = [sys.executable, "-m", "datamodel_code_generator", *_GENERATOR_FLAGS.split()]
        command += ["--input", str(source), "--output", str(output)]
        command += ["--extra-template-data", str(options), "--custom-file-header", header]
        subprocess.run(command, check=True, cwd=folder)
        return output.read_text()


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m schemas", description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail on a change")
    parser.add_argument(
        "--openapi", type=Path, action="append", default=[], help="prefer this file to the SDKs"
    )
    given = parser.parse_args(arguments)
    try:
        files = render(given.openapi)
    except DriftError as error:
        print(error, file=sys.stderr)
        return 1
    changed = False
    for name, text in files.items():
        path = CHECKOUT / name
        if not path.exists() or path.read_text() != text:
            changed = True
            print(f"{name} is out of date: run `make regen`" if given.check else f"wrote {name}")
            if not given.check:
                path.write_text(text)
    return int(changed and given.check)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
