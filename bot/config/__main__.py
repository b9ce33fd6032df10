"""Print the JSON Schema of `.github/whyred.yml`."""

import json

from bot.config.model import json_schema

if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=2))
