#!/usr/bin/env bash
# Run the suite and the Windows bundle on Windows CPython under wine. Arguments go to pytest.
# Started by `tox -e wine`, which provides uv. Everything but wine itself is kept in build/wine.
set -euo pipefail
cd "$(dirname "$0")/.."

version=3.12
top=$PWD/build/wine
windows_python=$top/python$version
export WINEPREFIX=$top/prefix WINEDEBUG=-all WINEDLLOVERRIDES="mscoree=;mshtml=;winemenubuilder.exe=d"
export LC_ALL=C.UTF-8  # wine reads file names in the locale's encoding

if ! command -v wine >/dev/null || ! command -v ld >/dev/null; then
    if [ "$(id -u)" != 0 ]; then
        echo "wine is missing; install it with: sudo apt-get install wine wine64 binutils" >&2
        exit 1
    fi
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends wine wine64 binutils
fi
mkdir -p "$top"

if [ ! -e "$windows_python/DLLs/_wmi.pyd.disabled" ]; then
    if ! command -v micromamba >/dev/null; then
        echo "micromamba is missing; install it, to fetch the Windows build of Python." >&2
        exit 1
    fi
    micromamba create --quiet --yes --prefix "$windows_python" --platform win-64 --channel conda-forge \
        "python=$version"
    # wine aborts on the WMI query behind platform.machine(), which has a fallback.
    mv "$windows_python/DLLs/_wmi.pyd" "$windows_python/DLLs/_wmi.pyd.disabled"
fi

# When two threads send on one non-blocking socket, wine 8 may tell one that it would block. asyncio takes that
# for a full buffer and drops the wake-up, and its loop then sleeps for ever. A blocking send is not refused.
sed -i '/self\._csock\.setblocking(False)/d' "$windows_python/Lib/asyncio/proactor_events.py"

# Rust modules take their randomness from a DLL that wine 8 does not have. A stub forwards to RtlGenRandom.
random_dll=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
if [ ! -e "$random_dll" ]; then
    wine wineboot --init
    wine winecfg -v win10
fi
if [ ! -e "$random_dll" ]; then
    cat >"$top/stub.def" <<'END'
LIBRARY bcryptprimitives.dll
EXPORTS
ProcessPrng = advapi32.SystemFunction036
END
    as -o "$top/empty.o" /dev/null
    objcopy --output-target pe-x86-64 "$top/empty.o" "$top/empty.obj"
    ld -m i386pep --shared --entry 0 -o "$random_dll" "$top/empty.obj" "$top/stub.def"
fi

target=windows-x86_64-py$version
python build_zipapp.py --target "$target" --output "$top"
uv pip install --quiet --python-platform x86_64-pc-windows-msvc --python-version "$version" \
    --target "$windows_python/Lib/site-packages" --reinstall-package loglens --group test .

rm -rf "$top/cache"
# wine shows the Linux root as drive Z.
windows_top=Z:${top//\//\\}
export LOGLENS_TEST_BUNDLE=$windows_top\\loglens-$target.pyz SHIV_ROOT=$windows_top\\cache
# Python under wine cannot start unless its standard streams are pipes.
true | wine "$windows_python/python.exe" -m pytest --numprocesses=2 --dist=worksteal "$@" 2>&1 | cat
