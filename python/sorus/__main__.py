"""`python -m sorus`, the same as the `sorus` command."""

import sys

from sorus.cli import main

if __name__ == "__main__":
    sys.exit(main())
