"""Mine Bitcoin's first block again: search for the nonce that makes its header's hash small enough.

The kernel is specialized with `defines=`, and hashlib confirms every nonce that it finds.
"""

import argparse
import hashlib
import math
import struct
import sys
import time
from pathlib import Path

import numpy as np

import clwrap as cl

GENESIS_NONCE = 2083236893
GENESIS_BITS = 0x1D00FFFF  # the target: a length in bytes, then the three leading bytes
GENESIS_TARGET = (GENESIS_BITS & 0xFFFFFF) * 256 ** ((GENESIS_BITS >> 24) - 3)
GENESIS_HEADER = struct.pack(  # all but the nonce
    "<I32s32sII",
    1,  # version
    bytes(32),  # the previous block's hash
    bytes.fromhex("4a5e1e4baab89f3a32518a88c31bc87f618f76673e2cc77ab2127b7afdeda33b")[::-1],
    1231006505,  # 3 January 2009
    GENESIS_BITS,
)

MAX_FOUND = 1024
NONCES_PER_COMPUTE_UNIT = 2**18  # in one launch, which keeps it far below a display's watchdog


def block_hash(header: bytes, nonce: int) -> int:
    once = hashlib.sha256(header + struct.pack("<I", nonce)).digest()
    return int.from_bytes(hashlib.sha256(once).digest(), "little")


def mine(
    context: cl.Context, header: bytes, target: int, nonces: range, worksize: int
) -> tuple[list[int], float]:
    """The nonces that give a hash of at most `target`, and the seconds that the search took."""
    queue = cl.CommandQueue(context)
    defines = {"WORKSIZE": worksize, "MAX_FOUND": MAX_FOUND}
    program = cl.Program.from_file(context, Path(__file__).with_suffix(".cl"), defines=defines)

    words = cl.Buffer.from_array(context, np.frombuffer(header, ">u4"))
    limit = cl.Buffer.from_array(context, np.frombuffer(target.to_bytes(32, "little"), "<u4"))
    midstate = cl.Buffer(context, 8, np.uint32)
    found = cl.Buffer(context, MAX_FOUND, np.uint32)
    found_count = cl.Buffer.from_array(context, [0], np.uint32)
    program.kernels["hash_first_block"](queue, 1, words, midstate)

    # Every launch has the same size, since some drivers compile the kernel again for a new one.
    batch = min(NONCES_PER_COMPUTE_UNIT * queue.device.max_compute_units, len(nonces))
    whole_groups = math.ceil(batch / worksize) * worksize

    def search(first: int, count: int) -> None:
        arguments = (first, count, words, midstate, limit, found, found_count)
        program.kernels["search"](queue, whole_groups, *arguments, local_size=worksize).wait()

    search(0, 0)  # warm up
    start = time.perf_counter()
    for first in nonces[::batch]:
        search(first, min(batch, nonces.stop - first))
    seconds = time.perf_counter() - start

    count = found_count.read(queue).item()
    if count > MAX_FOUND:
        sys.exit(f"{count:,} nonces meet the target, but only {MAX_FOUND} fit: ask for more zeros")
    return sorted(found[:count].read(queue).tolist()), seconds


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", metavar="QUERY", help="gpu, cpu, 0:1 or part of a name")
    parser.add_argument(
        "--nonces",
        type=int,
        metavar="COUNT",
        help="how many to try, around the right one (default: 2**30, or 2**24 on a CPU)",
    )
    parser.add_argument(
        "--worksize", type=int, default=64, help="the work-group size (default: %(default)s)"
    )
    parser.add_argument(
        "--zero-bits",
        type=int,
        metavar="BITS",
        help="accept any hash with this many leading zero bits (default: the block's own target)",
    )
    arguments = parser.parse_args()
    if arguments.nonces is not None and not 1 <= arguments.nonces <= 2**32:
        parser.error("--nonces must be from 1 to 2**32")
    if arguments.zero_bits is not None and not 0 <= arguments.zero_bits <= 256:
        parser.error("--zero-bits must be from 0 to 256")
    if arguments.worksize < 1:
        parser.error("--worksize must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    device = cl.select_device(arguments.device)
    if arguments.worksize > device.max_work_group_size:
        sys.exit(f"{device.name} allows a --worksize of at most {device.max_work_group_size}")
    count = arguments.nonces or (2**24 if cl.DeviceType.CPU in device.type else 2**30)
    first = max(GENESIS_NONCE - count // 2, 0)
    nonces = range(first, first + count)
    zero_bits = arguments.zero_bits
    target = GENESIS_TARGET if zero_bits is None else 2 ** (256 - zero_bits) - 1

    print(f"trying nonces {nonces[0]} to {nonces[-1]} on {device.name}")
    with cl.Context(device) as context:
        found, seconds = mine(context, GENESIS_HEADER, target, nonces, arguments.worksize)

    for nonce in found:
        confirmed = block_hash(GENESIS_HEADER, nonce)
        if confirmed > target:
            sys.exit(f"the device reported nonce {nonce}, but hashlib rejects it")
        print(f"nonce {nonce}: {confirmed:064x}")
    if GENESIS_NONCE not in found and block_hash(GENESIS_HEADER, GENESIS_NONCE) <= target:
        sys.exit(f"the device missed nonce {GENESIS_NONCE}")
    print(f"{count:,} hashes in {seconds:.2f} s: {count / seconds / 1e6:,.1f} MH/s")


if __name__ == "__main__":
    try:
        main()
    except cl.NoDeviceError as error:
        sys.exit(str(error))
