from types import SimpleNamespace

import pytest


class Clock:
    """Stands in for a search's clock. Time passes only when a tuned function says so."""

    def __init__(self):
        self.nanoseconds = 0
        self.choices = []
        """The choice of each run so far."""

    def run(self, choice, nanoseconds=None):
        self.choices.append(dict(choice))
        self.nanoseconds += choice.get("COST", 1) if nanoseconds is None else nanoseconds

    def take(self, name="COST"):
        """One name's value in each run since the last time."""
        values, self.choices = [choice[name] for choice in self.choices], []
        return values


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    fake = SimpleNamespace(
        perf_counter_ns=lambda: clock.nanoseconds, monotonic=lambda: clock.nanoseconds / 1e9
    )
    monkeypatch.setattr("clwrap._tuning.search.time", fake)
    monkeypatch.setattr("clwrap._tuning.search._MOST_RUNS", 3)
    return clock


@pytest.fixture(autouse=True)
def own_results(monkeypatch, request):
    """Tests share builds, but none finds the results that another has stored."""
    monkeypatch.setattr("clwrap._tuning.tuner.FORMAT", request.node.nodeid)


@pytest.fixture
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("CLWRAP_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"
