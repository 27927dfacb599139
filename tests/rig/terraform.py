"""The real Terraform, on a copy of the module, with Google's calls mocked."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from rig.home import ROOT
from rig.programs import missing

_LEFTOVERS = shutil.ignore_patterns(".terraform*", "*.tfstate*", "*.tfvars")
_ONE_APPLY = """
mock_provider "google" {
  source = "./tests/mocks"
}
mock_provider "time" {}
run "apply" {}
"""


def terraform(folder, *arguments, check=True):
    if not shutil.which("terraform"):
        missing("Terraform", "install version 1.11 or newer")
    done = subprocess.run(
        ["terraform", arguments[0], "-no-color", *map(str, arguments[1:])],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


def init(folder):
    plugins = Path(os.environ.get("HEARTBEAT_TERRAFORM_PLUGINS", ROOT / ".tools/plugins"))
    if not plugins.is_dir():
        missing(
            "Terraform's providers",
            "set HEARTBEAT_TERRAFORM_PLUGINS to a folder that `terraform providers mirror` filled",
        )
    terraform(folder, "init", "-backend=false", f"-plugin-dir={plugins.absolute()}")


def checkout(folder):
    """A copy of infra/ and function/, so that Terraform leaves nothing in the repository."""
    for part in ("infra", "function"):
        shutil.copytree(ROOT / part, folder / part, ignore=_LEFTOVERS)
    init(folder / "infra")
    return folder / "infra"


def _resources(module):
    yield from module.get("resources", [])
    for child in module.get("child_modules", []):
        yield from _resources(child)


@dataclass
class Deployment:
    infra: Path
    resources: dict  # Each one's attributes as the state holds them, by address.

    @property
    def archive(self):
        return self.infra / self.resources["google_storage_bucket_object.source"]["source"]

    @property
    def function(self):
        return self.resources["module.tick.google_cloudfunctions2_function.this"]


def try_apply(infra, config, **variables):
    """The messages of one `terraform test` that applies the module."""
    (infra / "once").mkdir(exist_ok=True)
    (infra / "once/apply.tftest.hcl").write_text(_ONE_APPLY)
    variables = {"project": "demo-project", "config_file": config} | variables
    options = [f"-var={name}={value}" for name, value in variables.items()]
    done = terraform(
        infra, "test", "-json", "-verbose", "-test-directory=once", *options, check=False
    )
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]


def errors(messages):
    found = (each["diagnostic"] for each in messages if "diagnostic" in each)
    return [f"{d['summary']}: {d['detail']}" for d in found if d["severity"] == "error"]


def apply(infra, config, **variables):
    messages = try_apply(infra, config, **variables)
    assert not errors(messages)
    (state,) = (each["test_state"] for each in messages if "test_state" in each)
    return Deployment(infra, {r["address"]: r["values"] for r in _resources(state["root_module"])})


def read_configs(folder, configs):
    """The outputs of the module that reads heartbeat.toml, for each of `configs` by name."""
    shutil.copytree(ROOT / "infra/modules", folder / "modules")
    files = {name: str(path) for name, path in configs.items()}
    reader = {"source": "./modules/config", "for_each": files, "file": "${each.value}"}
    output = {"value": "${module.read}", "sensitive": True}
    root = {"module": {"read": reader}, "output": {"read": output}}
    (folder / "main.tf.json").write_text(json.dumps(root))
    terraform(folder, "init")
    terraform(folder, "apply", "-auto-approve")
    return json.loads((folder / "terraform.tfstate").read_text())["outputs"]["read"]["value"]
