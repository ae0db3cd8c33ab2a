"""`python -m facespace`."""

from facespace.cli.main import main

raise SystemExit(main())
