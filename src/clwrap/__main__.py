"""`python -m clwrap`."""

import sys

from clwrap._cli import main

if __name__ == "__main__":
    sys.exit(main())
