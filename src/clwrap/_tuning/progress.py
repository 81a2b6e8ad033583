"""One line of progress, on a terminal only."""

import sys


class Progress:
    def __init__(self, title: str) -> None:
        self._title, self._stream, self._width = title, sys.stderr, 0
        self._is_terminal = self._stream is not None and self._stream.isatty()

    def show(self, text: str) -> None:
        if self._is_terminal:
            import shutil  # slow to import

            # A line that wrapped could not be written over.
            self._write(f"{self._title}: {text}"[: shutil.get_terminal_size().columns - 1])

    def clear(self) -> None:
        if self._width:
            self._write("")

    def _write(self, line: str) -> None:
        blank, self._width = " " * self._width, len(line)
        print(f"\r{blank}\r{line}", end="", file=self._stream, flush=True)
