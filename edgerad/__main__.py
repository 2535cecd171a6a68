"""Lets `python -m edgerad` stand for the command."""

from edgerad.core.cli.main import main

if __name__ == "__main__":
    main()
