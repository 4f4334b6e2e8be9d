"""Print the oldest release that `pyproject.toml` admits of each library, but for training's."""

import re
import tomllib
from pathlib import Path

EXTRAS = ("analysis", "cluster", "heic", "plots", "review", "video")

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for requirement in project["dependencies"] + [one for extra in EXTRAS for one in extras[extra]]:
    name, version = re.match(r"([\w-]+)>=([\w.]+)", requirement).groups()
    print(f"{name}=={version}")
