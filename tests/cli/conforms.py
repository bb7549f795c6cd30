#!/usr/bin/python3
"""conforms.py SCHEMA FILE: an independent JSON Schema validator's opinion of a JSON or YAML file."""

import json
import sys
from pathlib import Path

import jsonschema
import yaml

schema = json.loads(Path(sys.argv[1]).read_text())
path = Path(sys.argv[2])
document = (json.loads if path.suffix == ".json" else yaml.safe_load)(path.read_text())
jsonschema.Draft7Validator.check_schema(schema)
errors = list(jsonschema.Draft7Validator(schema).iter_errors(document))
for error in errors:
    print(f"{path}: {list(error.path)}: {error.message[:200]}")
sys.exit(bool(errors))
