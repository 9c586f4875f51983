"""Print pip constraints that hold each dependency to the lowest version that is allowed."""

import re
import tomllib
from pathlib import Path

for requirement in tomllib.loads(Path("pyproject.toml").read_text())["project"]["dependencies"]:
    bound = re.match(r"([\w.-]+)[>=]=([\w.]+)", requirement)
    if bound is None:
        raise SystemExit(f"pyproject.toml: {requirement} needs a lowest version")
    print(f"{bound[1]}=={bound[2]}")
