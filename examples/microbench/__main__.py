"""The entry point of `python examples/microbench`."""

import sys
from pathlib import Path

if not __package__:  # run as a folder, which Python does not import as a package
    sys.path[0] = str(Path(__file__).resolve().parent.parent)

try:
    from microbench.commands import main
except ModuleNotFoundError as error:
    sys.exit(f'microbench needs {error.name}. In the clwrap folder: pip install ".[examples]"')

sys.exit(main())
