"""`quandian`, which is manage.py installed."""

import os
import sys
from importlib.metadata import version

from extraction.process import set_torch_defaults

USAGE = """\
usage: quandian COMMAND [OPTIONS]

  serve     run the web server, the workers and the tick
  worker    run workers alone, on another machine
  tick      run the tick alone
  adduser   make an account and print a link to set its password
  password  print a new such link
  token     print a new API token
  import    import files into a project
  export    write a project's dataset
  backup    write everything to one file, while the site runs
  restore   read it back, into SQLite or PostgreSQL
  encoder   fetch an encoder to carry to a network without the internet

`quandian COMMAND --help` lists a command's options. Django's own commands work too."""


def main() -> None:
    """Run the command that the arguments name."""
    if sys.argv[1:] in ([], ["help"], ["-h"], ["--help"]):
        print(USAGE)
        return
    if sys.argv[1:] == ["--version"]:
        print(version("quandian"))
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "annotator.site.settings"

    set_torch_defaults()  # the web server and the workers inherit them
    from django.core.management import execute_from_command_line

    execute_from_command_line(["quandian", *sys.argv[1:]])
