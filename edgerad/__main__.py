"""Lets `python -m edgerad` stand for the command."""

from edgerad.cli.main import main

if __name__ == "__main__":
    main()
