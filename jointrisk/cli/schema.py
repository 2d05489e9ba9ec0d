"""jointrisk schema"""

import json

import jointrisk


def schema() -> None:
    """Print the JSON Schema of a model file."""
    print(json.dumps(jointrisk.model_schema(), indent=2))
