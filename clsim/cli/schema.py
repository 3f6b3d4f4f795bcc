"""Print a JSON Schema, with which an editor completes and checks keys.

clsim schema > scenario.schema.json
echo '# yaml-language-server: $schema=scenario.schema.json' > new.yaml
"""

from __future__ import annotations

import argparse
import json

from clsim.cli import DONE
from clsim.model.schema import device_schema, scenario_schema
from clsim.report.terminal import write_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments of `clsim schema`."""
    parser.add_argument(
        "kind",
        nargs="?",
        choices=["scenario", "device"],
        default="scenario",
        help="the kind of file",
    )


def main(arguments: argparse.Namespace) -> int:
    """Print the schema."""
    write_line(json.dumps(device_schema() if arguments.kind == "device" else scenario_schema(), indent=1))
    return DONE
