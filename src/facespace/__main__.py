"""`python -m facespace`."""

from facespace.cli.main import program

raise SystemExit(program())
