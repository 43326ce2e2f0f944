"""Holds the JSON Schema to the loader, with a real validator: schema.py SHAKEDOWN CHECKOUT"""

import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import yaml

shakedown, checkout = sys.argv[1], Path(sys.argv[2])


def ask(*arguments):
    return json.loads(
        subprocess.run([shakedown, *arguments], capture_output=True, check=False).stdout
    )


schema = ask("schema")
jsonschema.Draft7Validator.check_schema(schema)
validator = jsonschema.Draft7Validator(schema)


def accept(what, document):
    error = jsonschema.exceptions.best_match(validator.iter_errors(document))
    assert not error, f"{what}: {error.message}"


files = [
    *checkout.glob("scenarios/**/*.yaml"),
    *checkout.glob("tests/scenarios/**/*.yaml"),
]
assert len(files) > 100
for file in files:
    for document in filter(None, yaml.safe_load_all(file.read_text())):
        accept(file, document)


def keys(definition):
    """The keys of a mapping, each of which must have words for an editor to show."""
    properties = definition.get("anyOf", [definition])[0]["properties"]
    assert all(key["description"] for key in properties.values()), properties
    return properties


# Every key, with every kind of value. What the loader takes, the schema must take.
types = schema["definitions"]
places = [lambda value, key=key: {key: value} for key in keys(schema)]
for outer, name, needed in [
    ("expect", "Expect", {}),
    ("devices", "Devices", {}),
    ("files", "Input", {"from": "."}),
    ("result", "Comparison", {"lines": "x"}),
    ("requires", "Requirement", {"program": "x"}),
]:
    for key in keys(types[name]):
        places.append(lambda value, o=outer, n=needed, k=key: {o: {**n, k: value}})
for fault, options in keys(types["Fault"]["anyOf"][1]).items():
    places.append(lambda value, fault=fault: {"faults": [{fault: value}]})
    for key in keys(options):
        if fault == "disk-full" or key not in ("rank", "when", "nth", "times"):
            places.append(lambda value, f=fault, k=key: {"faults": {f: {k: value}}})
values = [
    None,
    {},
    [],
    True,
    "yes",
    1,
    "1",
    0.5,
    "1e-6",
    "1G",
    ".",
    "crash",
    "real",
    [1],
    ["x"],
]
values += [
    "$N",
    "$OUTCOME",
    "$FAULT",
    {"time": 1},
    {"A": None},
    {"A": [1]},
    {"$FAULT": None},
]
documents = [
    {"command": "x", "faults": [], **place(v)} for place in places for v in values
]

Path("all").mkdir()
for number, document in enumerate(documents):
    Path(f"all/{number}.yaml").write_text(json.dumps(document))
variables = ["--set=N=1", "--set=OUTCOME=crash", "--set=FAULT=no-gpu"]
errors = ask("check", "all", "--json", "-", *variables)["errors"]
refused = {int(Path(error["file"]).stem) for error in errors}
assert 400 < len(documents) - len(refused) < len(refused)
for number, document in enumerate(documents):
    if number not in refused:
        accept(document, document)

for slip in [
    {"command": None},
    {"command": []},
    {"faults": ["read-only-dri"]},
    {"faults": ["wall-time"]},
    {"faults": [{"missing-file": None}]},
    {"faults": [{"host-memory": {"limt": "1G"}}]},
    {"faults": [{"host-memory": {"mode": "die"}}]},
    {"faults": [{"host-memory": None, "limit": "1G"}]},
    {"faults": [{"disk-full": {"when": {"lines": "x"}}}]},
    {"expect": {"mesage": "x"}},
    {"expect": "skipped"},
    {"message": "x"},
    {"ranks": 0},
    {"ranks": "many"},
    {"exit-ok": [256]},
    {"env": ["A=1"]},
    {"files": [{"to": "x"}]},
]:
    assert not validator.is_valid({"command": "x", "faults": [], **slip}), slip
