"""The tests. Each one turns the options into a plan: a list of cases to measure."""

from . import bandwidth, compute, latency, launch, link, tlb
from .base import Benchmark

BENCHMARKS = {
    "latency": Benchmark("Memory latency", "ns", latency.plan),
    "tlb": Benchmark("Address translation latency", "ns", tlb.plan),
    "link": Benchmark("Host link bandwidth", "GB/s", link.plan),
    "bandwidth": Benchmark("Device memory bandwidth", "GB/s", bandwidth.plan),
    "compute": Benchmark("Peak arithmetic rate", "Gop/s", compute.plan),
    "launch": Benchmark("Launch latency", "µs", launch.plan),
}
