"""`clwrap cache`."""

import sys

from clwrap._cli.info import byte_size
from clwrap._program import cache
from clwrap._runtime.process import env_flag


def run(clear: bool) -> int:
    if clear:
        print(f"removed  {cache.clear()}")
    entries, nbytes = cache.usage()
    print(f"folder   {cache.folder()}")
    print(f"entries  {entries}")
    print(f"size     {byte_size(nbytes)}")
    if env_flag("CLWRAP_NO_CACHE"):
        print("CLWRAP_NO_CACHE is set, so builds do not use it.")
    if clear and entries:
        print(f"clwrap: {entries} entries could not be removed", file=sys.stderr)
        return 1
    return 0
