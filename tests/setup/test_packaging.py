import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from support import CHECKOUT, need_program


def test_the_unit_passes_systemd_analyze(tmp_path):
    need_program("systemd-analyze")
    command = Path(sysconfig.get_path("scripts"), "facetagd")  # verify wants the program to exist
    unit = (CHECKOUT / "systemd" / "facetagd.service").read_text().replace("/opt/facetagd/bin/facetagd", str(command))
    (tmp_path / "facetagd.service").write_text(unit)
    done = subprocess.run(["systemd-analyze", "verify", tmp_path / "facetagd.service"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_does_the_job_outside_the_checkout(library, tmp_path, source):
    need_program("git")
    copy, site = tmp_path / "copy", tmp_path / "site"
    shutil.copytree(CHECKOUT, copy, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__"))
    pip, offline = [sys.executable, "-m", "pip", "-q"], ["--no-deps", "--no-build-isolation", "--no-index"]
    if source == "wheel":
        subprocess.run([*pip, "wheel", *offline, "-w", tmp_path, copy], check=True)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        for step in (["init"], ["add", "."], ["-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-m."]):
            subprocess.run(["git", "-C", copy, *step], check=True, capture_output=True)
        requirement = f"git+{copy.as_uri()}"
    subprocess.run([*pip, "install", *offline, "--target", site, requirement], check=True)
    shutil.rmtree(copy)
    library.reference("Grace", "grace")
    library.add("a.jpg", "grace")
    # Without `site`, Python finds the dependencies but not the editable install of the checkout.
    env = os.environ | {"PYTHONPATH": f"{site}:{sysconfig.get_path('purelib')}"}
    command = [sys.executable, "-S", site / "bin" / "facetagd", "scan", "--config", library.file]
    subprocess.run(command, env=env, cwd=tmp_path, check=True)
    assert library.tags() == {"a.jpg.xmp": ["Grace"]}
