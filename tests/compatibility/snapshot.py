"""Record what a release stores, for tests/integration/test_stored_formats.py to open with every later tree.

    .venv/bin/python -m tests.compatibility.snapshot COMMIT

It unpacks that commit, runs this folder's code on it and writes releases/<the version in its galaxy.yml>.json.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def describe(home):
    """Runs in the unpacked release, so these imports find its code."""
    from tests.compatibility import stored
    from tests.support.audit import audit
    from tests.support.cloud import in_process_cloud

    scenarios = [yaml.safe_load(path.read_text()) for path in sorted(ROOT.glob("sandbox/scenarios/demo/*.yml"))]
    cases = {}
    for name, (tasks, cut_at) in stored.CASES.items():
        with in_process_cloud(home, {}) as cloud:
            for scenario in [*scenarios, stored.SCENARIO]:
                cloud.load(scenario)
            cases[name] = {"tasks": tasks, "cut_short": bool(cut_at), "writes": stored.record(cloud, tasks, cut_at)}
    with in_process_cloud(home, {}) as cloud:
        for scenario in [*scenarios, stored.SCENARIO]:
            cloud.load(scenario)
        audit(cloud, groups=["prod"], read_values=False, report_dir=str(home))
    return {
        "scenarios": [*scenarios, stored.SCENARIO],
        "audit.json": json.loads((home / "audit.json").read_text()),
        "stored": cases,
    }


def lines(part):
    """JSON with one entry on each line."""
    if isinstance(part, dict):
        return "{\n" + ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in part.items()) + "\n}"
    return "[\n" + ",\n".join(map(json.dumps, part)) + "\n]"


def main(commit):
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder) / "tree"
        link = tree / ".collections" / "ansible_collections" / "lastmile" / "cloud"
        link.parent.mkdir(parents=True)
        link.symlink_to(tree)
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, stdout=subprocess.PIPE, check=True)
        subprocess.run(["tar", "-x", "-C", tree], input=archive.stdout, check=True)
        shutil.copytree(HERE, tree / "tests" / "compatibility", dirs_exist_ok=True)
        environment = {"PYTHONPATH": str(tree / ".collections"), "PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8"}
        command = [sys.executable, "-m", __spec__.name, "--describe", folder]
        subprocess.run(command, cwd=tree, env=environment, check=True)
        version = yaml.safe_load((tree / "galaxy.yml").read_text())["version"]
        shutil.copy(Path(folder) / "snapshot.json", HERE / "releases" / f"{version}.json")


if __name__ == "__main__":
    if len(sys.argv) == 2 and not sys.argv[1].startswith("-"):
        main(sys.argv[1])
    elif sys.argv[1:2] == ["--describe"]:
        parts = [f'"{name}": {lines(part)}' for name, part in describe(Path(sys.argv[2])).items()]
        Path(sys.argv[2], "snapshot.json").write_text("{\n" + ",\n".join(parts) + "\n}\n")
    else:
        sys.exit(__doc__)
