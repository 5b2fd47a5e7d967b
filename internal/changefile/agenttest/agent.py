"""Writes the Avro files that each line of standard input describes, with fastavro."""

import json
import os
import sys
from typing import Any

import fastavro


def revive(node: dict[str, Any]) -> Any:
    """Makes the values that JSON lacks."""
    if "$unscaled" in node:
        number = int(node["$unscaled"])
        return number.to_bytes(number.bit_length() // 8 + 1, "big", signed=True)
    if "$bytes" in node:
        return node["$bytes"].encode("latin-1")
    if "$float" in node:
        return float(node["$float"])
    return node


def main() -> None:
    for line in sys.stdin:
        file = json.loads(line, object_hook=revive)
        os.makedirs(os.path.dirname(file["path"]), exist_ok=True)
        # fastavro refuses the decimals that Oracle allows, so it is told of no logical type.
        # The hiding name is as long as the real one, which the header then gets back.
        schema = json.loads(
            json.dumps(file["schema"]).replace("logicalType", "logicalHide")
        )
        draft = os.path.join(os.path.dirname(file["path"]), ".draft")
        with open(draft, "w+b") as out:
            fastavro.writer(
                out, schema, file["records"], codec=file["codec"], sync_interval=2000
            )
            out.seek(0)
            contents = out.read().replace(b"logicalHide", b"logicalType")
            out.seek(0)
            out.write(contents)
        os.rename(draft, file["path"])
        print("done", flush=True)


main()
