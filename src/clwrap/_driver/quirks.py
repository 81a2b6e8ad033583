"""The ways in which single drivers depart from OpenCL. No other module tests for a vendor.

Each quirk is named for its symptom, and is set for the drivers that show it. The comment gives the
versions on which it was seen. Untested versions count as affected, unless a later one is cured.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from clwrap.enums import FloatConfig

_SHORT_NAMES = {
    "Portable Computing Language": "PoCL",
    "Intel(R) OpenCL": "Intel CPU",
    "NVIDIA CUDA": "NVIDIA",
}
_CURES_FOR_NO_DEVICES = {
    "PoCL": "PoCL needs a cache folder that it can write to: name one in POCL_CACHE_DIR",
    "rusticl": "rusticl lists only the drivers named in RUSTICL_ENABLE, such as radeonsi, iris "
    "or llvmpipe",
}
_COMPUTE_CAPABILITY_MAJOR_NV = 0x4000


def short_name(platform_name: str) -> str:
    """What a platform's driver is commonly called."""
    return _SHORT_NAMES.get(platform_name, platform_name)


def cures_for_miscompilation(platform_version: str) -> dict[str, str]:
    """The environment variables without which a platform's compiler makes wrong code."""
    match = re.search(r"PoCL (\d+)", platform_version)
    if not match or int(match[1]) < 7:
        return {}
    return {
        # PoCL 7.1: a value that was loaded before a barrier is loaded again after it, when another
        # work item may have overwritten it.
        "POCL_PREGION_VALUE_REMAT": "0",
        # PoCL 7.1: it adds barriers to the loops of a kernel that has none, and nested loops over a
        # private array then give wrong results. Up to 6.0 this was off.
        "POCL_FORCE_PARALLEL_OUTER_LOOP": "0",
        # The default. PoCL's cache is keyed on this but not on those two, so naming it passes over
        # the wrong code that other programs have left there.
        "POCL_WORK_GROUP_METHOD": "loopvec",
    }


class Quirks:
    """The quirks of one device. Given only a platform's name, those of all its devices."""

    def __init__(
        self,
        platform_name: str,
        driver_version: str = "",
        is_cpu: bool = True,
        device_name: str = "",
    ) -> None:
        driver = short_name(platform_name)
        major = int(match[0]) if (match := re.search(r"\d+", driver_version)) else 0
        pocl, intel_cpu = driver == "PoCL", driver == "Intel CPU"
        nvidia, oclgrind = driver == "NVIDIA", driver == "Oclgrind"
        rusticl = driver == "rusticl"

        # Loading

        self.duplicates_the_cpu_extra = intel_cpu
        """Intel CPU, any: with the `cpu` extra too, its processor would be listed twice."""
        self.cure_for_no_devices = _CURES_FOR_NO_DEVICES.get(driver, "")
        """PoCL 3.1 and rusticl 22.3: for a reason of their own, they silently list no device."""

        # Commands

        self.runs_commands_in_the_caller = oclgrind
        """Oclgrind 21.10: a flush or a wait runs the commands, and only one thread may call it."""
        self.blocking_write_returns_early = intel_cpu
        """Intel CPU 2026: a queue that is made after a write of a few bytes can overtake it."""
        self.blocking_calls_return_early = rusticl
        """rusticl 22.3: clFinish and a blocking transfer do not wait for commands that another
        thread has flushed."""
        self.native_kernels_mix_up_buffers = pocl
        """PoCL 3.1: it sorts the buffers by age, so each pointer goes to the wrong argument."""
        self.ordinary_memory_blocks_enqueue = not is_cpu
        """NVIDIA 580, and assumed of any GPU: a transfer of over 256 KiB that is not pinned is
        enqueued only once the queue is empty."""
        self.ranges_are_32_bit = nvidia
        """NVIDIA 580: from an offset of 2^31, kernels get wrong ids. From a size of 2^31, the ids
        are right but get_global_size is wrong."""
        self.svm_argument_sticks = nvidia
        """NVIDIA 580: a buffer does not replace a kernel's SVM argument in full. Once that memory
        is freed, launches fail with CL_INVALID_KERNEL_ARGS."""
        self.cuts_long_loops_short = driver == "rusticl" and is_cpu
        """rusticl 22.3 on llvmpipe: a work item's loops end silently after 65,535 rounds in all."""

        # Times

        self.made_up_start_and_end = (2, 3) if rusticl else None
        """rusticl 22.3: it times nothing, and gives every command these two times."""
        is_apple_gpu = driver == "Apple" and device_name.startswith("Apple") and not is_cpu
        self.ticks_per_microsecond = 24 if is_apple_gpu else 1000
        """Apple silicon, as reported of the M1 Pro in OpenMM's issue 2489, but not tested: an
        event's times count the ticks of a 24 MHz clock, and not nanoseconds."""

        # Releases

        self.release_waits_for_kernels = not is_cpu
        """NVIDIA 580, and assumed of any GPU: freeing memory or a program blocks for as long as
        any kernel of the context runs."""
        self.frees_sub_devices_in_use = pocl
        """PoCL 3.1: a queue does not hold its sub-device, which its threads and its events read
        even after a command has ended."""
        self.frees_samplers_in_use = pocl and major > 3
        """PoCL 7.1, but not 3.1: an enqueued kernel does not hold its samplers."""
        self.freeing_slices_crashes_enqueues = pocl and major > 3
        """PoCL 7.1, but not 3.1: a command on a buffer goes through its sub-buffers without a lock,
        while the driver's thread may be freeing one whose last command has just ended."""

        # Memory

        self.checks_each_access = oclgrind
        """Oclgrind 21.10: it reports any access outside an allocation, which spare bytes hide."""
        self.fill_faults_past_2_gib = nvidia
        """NVIDIA 580: a fill's offsets are signed 32-bit numbers."""
        self.copies_one_layer_of_1d_arrays = nvidia
        """NVIDIA 580: a copy between a 1-D image array and a buffer stops after the first layer."""
        self.unmap_needs_finished_map = rusticl
        """rusticl 22.3: it refuses to enqueue an unmap before the map has run."""
        self.transfers_miss_1d_images = rusticl and major < 23
        """rusticl 22.3: a transfer or a map reaches the wrong pixels of a 1-D buffer image, as
        does a map of part of a 1-D array."""
        self.images_ignore_slice_offsets = rusticl
        """rusticl 25.0: to a kernel, an image over a sub-buffer starts where the parent does."""
        self.lone_buffer_image_crashes = pocl and major <= 3
        """PoCL 3.1, but not 7.1: a launch crashes if its only memory object is an
        `image1d_buffer_t`."""

        # Programs

        self.accepts_any_argument_handle = pocl
        """PoCL 3.1 to 7.1: clSetKernelArg does not check an image's or a sampler's handle."""
        self.parameterless_kernels_break_argument_info = nvidia
        """NVIDIA 580: the assembler rejects the argument info of a kernel without parameters."""
        self.warning_options_outlast_their_build = nvidia
        """NVIDIA 580: after one build with -w or -Werror, all the process's later ones have it."""
        self.link_drops_argument_info = pocl
        """PoCL 3.1 to 7.1: a link needs -cl-kernel-arg-info, which other linkers refuse."""
        self.built_in_kernels_need_building = pocl
        """PoCL 3.1 to 7.1: its built-in kernels are source."""
        self.aborts_unless_binary_starts_with = b"\1\0\0\0" if rusticl and major < 23 else b""
        """rusticl 22.3: it ends the process on a binary without its format's number. Later
        versions have other formats, so this cannot be assumed of them."""
        self.exporting_binaries_is_slow = pocl
        """PoCL 3.1 to 7.1: an export generates code for every kernel, and each kernel takes as
        long as the whole build."""
        self.exports_crash_launches = pocl
        """PoCL 3.1: an export can fail an assertion in pocl_release_dlhandle_cache, and so abort,
        while another build of the same source is being launched."""
        self.first_launch_is_slow = pocl
        """PoCL 3.1 to 7.1: it generates and links a kernel's code only then, which takes 30 ms."""
        self.bounds_checks_are_slow = pocl
        """PoCL 3.1: a simple kernel takes twice as long if each work item tests its own index,
        unless a test of the whole group comes first. That doubles the time on Intel's driver."""
        self.miscompiles_arrays_of_structs = rusticl
        """rusticl 22.3 and 25.0: an unrolled fold of a private array of small structs gives
        wrong results."""
        self.builds_private_vectors_slowly = rusticl and is_cpu
        """rusticl 22.3 on llvmpipe: a short kernel that indexes an array of `float16` takes from 8
        to 30 s to build."""
        self.miscompiles_structs_that_start_with_a_byte = rusticl
        """rusticl 22.3: a reduction of such structs sums only their first field."""
        self.refuses_quoted_folders = pocl
        """PoCL 3.1: `-I "a b"` fails, so no option can name a folder with a space."""
        self.prefix_of_built_in_names = "_cl_" if pocl else ""
        """PoCL 3.1: its macros rename all that is named like a built-in function, such as
        `step`, be it a kernel, a parameter or a field."""
        self.refuses_partly_inlined_structs = oclgrind
        """Oclgrind 21.10: a kernel cannot be created if a function that returns a struct is inlined
        into one that is not. LLVM leaves a hint there which the simulator does not know."""
        self.reports_quote_the_whole_text = oclgrind
        """Oclgrind 21.10: a fault's report takes its line number from `#line`, but quotes that
        line of the whole text. A program from a binary has no text to quote."""

        # Numbers

        self.fmod_can_give_its_divisor = intel_cpu
        """Intel CPU 2026, with AVX-512: the `fmod` of a multiple of a number that is subnormal, or
        nearly so, can be that number and not 0."""
        self.misreads_signs_of_widened_ints = rusticl
        """rusticl 22.3 on llvmpipe: an `int` that is cast to `long` compares with a constant as if
        it were unsigned."""
        self.tanh_stops_short_of_one = pocl
        """PoCL 3.1: the `tanh` of a large float, or of an infinite one, is 0.99999994."""
        self._divides_exactly_unasked = intel_cpu
        self._takes_ptx = nvidia

    def adds_floats_in_ptx(self, query: Callable[[int], int]) -> bool:
        """NVIDIA 580: its OpenCL C has no atomic sum of floats, but takes the GPU's instruction as
        inline PTX. That for doubles came with compute capability 6. `query` asks the device."""
        return self._takes_ptx and query(_COMPUTE_CAPABILITY_MAJOR_NV) >= 6

    def divides_by_reciprocal(self, single_fp_config: FloatConfig) -> bool:
        """Intel's GPU driver 22.43, and assumed of any device that cannot be asked for exact
        division: a float's `x / y` is `x * (1 / y)`, so that `x / x` need not be 1."""
        can_be_asked = FloatConfig.CORRECTLY_ROUNDED_DIVIDE_SQRT in single_fp_config
        return not (can_be_asked or self._divides_exactly_unasked)
