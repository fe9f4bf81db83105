"""`doctor`: printing the checks of the machine, the folders and the models."""

import json
import os
import textwrap

import typer

from facetagd.cli.options import AsJson, ConfigFile, find_config
from facetagd.wording import plural


def doctor(as_json: AsJson = False, config_file: ConfigFile = None) -> None:
    """Check that this machine and this user can do the job."""
    from facetagd.setup import checks

    config, problems = find_config(config_file), 0
    for finding in checks.everything(config):
        problems += finding.level == "problem"
        if as_json:
            print(json.dumps(finding._asdict()))
            continue
        print(f"{finding.level if finding.level == 'ok' else finding.level.upper():9}{finding.topic:13}{finding.text}")
        if finding.remedy:
            print(textwrap.indent(finding.remedy, " " * 22))
    if not as_json:
        print(f"\n{plural(problems, 'problem')} to mend." if problems else "\nfacetagd can run here.")
        if os.geteuid() == 0:
            print("The permissions are those of root. If the daemon runs as someone else, run this as them.")
    raise typer.Exit(bool(problems))
