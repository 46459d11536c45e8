"""`python -m tools.walkthrough files FOLDER` writes the worked project's files, and `play` does its team's tasks."""

import argparse
import subprocess
from pathlib import Path

from tools.live import QUANDIAN, Api
from tools.walkthrough.news import write_files
from tools.walkthrough.team import HABITS, play


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.walkthrough", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("files").add_argument("folder", type=Path)
    playing = commands.add_parser("play")
    playing.add_argument("--habit", choices=HABITS, default="careful", help="how sim-b labels")
    playing.add_argument("--url", default="http://127.0.0.1:8000")
    options = parser.parse_args()
    if options.command == "files":
        print(*write_files(options.folder), sep="\n")
        return

    def sign_in(name: str) -> Api:
        made = subprocess.run([QUANDIAN, "token", name], stdout=subprocess.PIPE, text=True, check=False)
        if made.returncode:
            raise SystemExit(f"Add {name} to the project, and give this command the server's QUANDIAN_HOME.")
        return Api(options.url, made.stdout.strip())

    done = play(sign_in, options.habit)
    print(", ".join(f"{purpose}: {count}" for purpose, count in done.items()) or "There was nothing to do.")


if __name__ == "__main__":
    main()
