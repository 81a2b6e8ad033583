# The checks of .ci/extended on other systems and drivers. Each is unpacked into a folder, so that
# this machine's own drivers stay as they are.

sudo=$([ "$(id -u)" = 0 ] || echo sudo)
test_packages=(numpy cffi typing-extensions hypothesis pytest pytest-timeout pytest-xdist)

install() {
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" \
        >/dev/null
}

# unpack FOLDER SUITE ARCHITECTURE PACKAGES: Debian's packages, with all that they depend on.
unpack() {
    install mmdebstrap debian-archive-keyring
    mmdebstrap --quiet --variant=extract --architectures="$3" --include="$4" "$2" "$1"
}

# wrap FILE COMMAND: a script that stands for Python, so that the tests' subprocesses use it too.
wrap() {
    mkdir -p "$(dirname "$1")"
    printf '#!/bin/sh\nexec %s "$@"\n' "$2" >"$1"
    chmod +x "$1"
}

# Typed as a GPU, llvmpipe takes clwrap down its paths for GPUs. It needs its own C library.
check_rusticl25() {
    local root=$work/rusticl25
    unpack "$root" trixie amd64 mesa-opencl-icd
    local libraries=$root/usr/lib/x86_64-linux-gnu
    ln -s "$root"/usr/lib/llvm-*/lib "$root/usr/lib/lib"  # where Mesa looks for Clang's headers
    "$python" -m venv --without-pip "$root/venv"
    "$python" -m pip --python "$root/venv/bin/python" install -q \
        "$(sources rusticl-source)" "${test_packages[@]}"
    local path="\"\${LD_LIBRARY_PATH:+\$LD_LIBRARY_PATH:}$libraries\""
    wrap "$root/venv/bin/wrapped" \
        "$libraries/ld-linux-x86-64.so.2 --argv0 \"\$0\" --library-path $path $python"
    OCL_ICD_VENDORS=$root/etc/OpenCL/vendors/rusticl.icd RUSTICL_ENABLE=llvmpipe \
        RUSTICL_DEVICE_TYPE=gpu CLWRAP_DEVICE=gpu "$root/venv/bin/wrapped" "${tests[@]}"
}

# The driver takes itself to have a Tiger Lake GPU. Builds are real, and no kernel runs.
check_intel-gpu() {
    local root=$work/intel-gpu
    unpack "$root" bookworm amd64 intel-opencl-icd
    local libraries=$root/usr/lib/x86_64-linux-gnu
    mkdir "$root/lib-intel"
    ln -s "$libraries"/lib{ig*,opencl-clang*,LLVM*,clang*} "$root/lib-intel"
    LD_LIBRARY_PATH=$root/lib-intel CLWRAP_LIBRARY=$libraries/intel-opencl/libigdrcl.so \
        NEOReadDebugKeys=1 SetCommandStreamReceiver=1 ProductFamilyOverride=tgllp \
        AUBDumpCaptureFileName=/dev/null CLWRAP_NO_CACHE=1 "$python" tools/build_kernels.py
}

# The compiler that ROCm uses, with AMD's device libraries. It needs no GPU and no driver of AMD's.
check_amd-gpu() {
    install clang-15 rocm-device-libs
    CLWRAP_DEVICE="Intel(R) OpenCL" "$python" tools/build_for_amd.py
}

# Python for Windows, with Intel's CPU driver for Windows, in a folder whose name has a space.
check_wine() {
    install wine wine64 gcc-mingw-w64-x86-64
    local root="$work/wine/Python 3"
    CONDA_OVERRIDE_WIN=10 micromamba create -q -y -p "$work/wine/conda" --platform win-64 \
        -c conda-forge python=3.11
    rm -rf "$work/wine/conda/lib"  # Wine would take it for Lib
    mv "$work/wine/conda" "$root"
    export WINEPREFIX=$work/wine/prefix WINEDEBUG=-all
    export WINEDLLOVERRIDES="winedbg.exe,opencl,mscoree,mshtml=d"
    winecfg -v win10
    wineserver --wait
    # Wine starts its desktop from any process, whose pipes would then stay open.
    WINEDLLOVERRIDES+=";explorer.exe=d;ucrtbase=n,b"
    "$python" -m pip download -q -d "$work/wine/wheels" --platform win_amd64 --python-version 3.11 \
        --only-binary :all: "${test_packages[@]}" colorama tzdata intel-{opencl,cmplr-lib}-rt
    windows_python() { wine "$root/python.exe" "$@" < <(:) 2>&1 | cat; }  # it needs pipes
    windows_python -m ensurepip
    windows_python -m pip install -q --no-index --no-deps "$work"/wine/wheels/*.whl
    CLWRAP_NO_SPEEDUPS=1 "$python" -m pip install -q --no-deps --no-compile \
        --target "$root/Lib/site-packages" "$(sources wine-source)"
    windows_python "${tests[@]}"
    x86_64-w64-mingw32-gcc -O2 -shared -DMS_WIN64 -I"$root/include" src/clwrap/_csrc/*.c \
        "$root/python311.dll" -o "$root/Lib/site-packages/clwrap/_speedups.pyd"
    windows_python -c "import clwrap._speedups"
    windows_python "${tests[@]}"
}

# Debian's Python and PoCL for ARM, under emulation. That is slow, so the set is short.
check_aarch64() {
    install qemu-user-static gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    local root=$work/aarch64
    unpack "$root" bookworm arm64 python3,libpython3-dev,ocl-icd-libopencl1,pocl-opencl-icd
    local emulate="qemu-aarch64-static -cpu cortex-a72 -L $root" site=$root/site
    "$python" -m pip install -q --target "$site" --python-version 3.11 --only-binary :all: \
        --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 "${test_packages[@]}"
    CLWRAP_NO_SPEEDUPS=1 "$python" -m pip install -q --no-deps --upgrade --target "$site" \
        "$(sources aarch64-source)"
    aarch64-linux-gnu-gcc -O2 -shared -fPIC -I"$root/usr/include/python3.11" \
        -idirafter "$root/usr/include" src/clwrap/_csrc/*.c -o "$site/clwrap/_speedups.so"
    wrap "$root/usr/bin/wrapped" "$emulate -0 \"\$0\" $root/usr/bin/python3"
    wrap "$root/linker/ld" "$emulate $root/usr/bin/aarch64-linux-gnu-ld"  # PoCL runs it
    local arm=(env PATH="$root/linker:$PATH" PYTHONPATH="$site" CLWRAP_DEVICE=pocl
        OCL_ICD_VENDORS="$root/usr/lib/aarch64-linux-gnu/libpocl.so.2" "$root/usr/bin/wrapped")
    "${arm[@]}" -c "import platform, clwrap._speedups; assert platform.machine() == 'aarch64'"
    "${arm[@]}" "${tests[@]}" --timeout 900 tests/kernel/test_kernels.py \
        tests/memory/test_buffers.py tests/program/test_structs.py tests/array/test_with_kernels.py
}
