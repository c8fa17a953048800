"""Prints what a plugin's build needs to know about this package."""

import argparse

from . import __version__, cmake_dir, include_dir


def main() -> None:
    cli = argparse.ArgumentParser(prog="python -m opyard", description=__doc__)
    question = cli.add_mutually_exclusive_group(required=True)
    question.add_argument("--cmake-dir", action="store_true", help="the value for -Dopyard_DIR")
    question.add_argument("--include-dir", action="store_true", help="the folder of the headers")
    question.add_argument("--version", action="version", version=__version__)
    options = cli.parse_args()
    try:
        print(cmake_dir() if options.cmake_dir else include_dir())
    except FileNotFoundError as error:
        cli.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
