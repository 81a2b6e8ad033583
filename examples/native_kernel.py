"""Run a Python function between two kernels, in the queue's order: here, NumPy's FFT."""

import argparse
from pathlib import Path

import numpy as np

import clwrap as cl

SAMPLES = 4096


@cl.NativeKernel
def low_pass(signal: np.ndarray, cutoff: int) -> None:
    """The buffer arrives as a NumPy array, and other arguments as they are."""
    if cutoff < 1:
        raise ValueError(f"a cutoff of {cutoff} would leave nothing")
    spectrum = np.fft.rfft(signal)
    spectrum[cutoff:] = 0
    signal[:] = np.fft.irfft(spectrum, len(signal))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", metavar="QUERY", help="gpu, cpu, 0:1 or part of a name")

    with cl.Context(parser.parse_args().device) as context:
        queue = cl.CommandQueue(context)
        kernels = cl.Program.from_file(context, Path(__file__).with_suffix(".cl")).kernels
        signal = cl.Buffer(context, SAMPLES, np.float32)

        # None of the three blocks.
        kernels["synthesize"](queue, SAMPLES, signal, 4, 300)
        low_pass(queue, signal, 100)
        kernels["amplify"](queue, SAMPLES, signal, 3)

        result = signal.read(queue)
        slow_wave = np.sin(2 * np.pi * 4 * np.arange(SAMPLES) / SAMPLES)
        np.testing.assert_allclose(result, 3 * slow_wave, atol=1e-3)
        print(f"only the slow wave is left, with amplitude {result.max():.3f}")

        try:
            low_pass(queue, signal, 0).wait()
        except ValueError as error:
            print(f"wait() raised the function's exception: {error}")


if __name__ == "__main__":
    main()
