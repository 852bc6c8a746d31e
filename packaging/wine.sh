#!/usr/bin/env bash
# Runs the Windows build on Linux, under Wine. For Debian or Ubuntu, with micromamba. Sets up whatever is missing.
#   packaging/wine.sh test [PYTEST ARGUMENTS]   the tests
#   packaging/wine.sh window [FOLDER]           the window, with no console
#   packaging/wine.sh build                     the standalone app and its installer, into dist/
#   packaging/wine.sh smoke                     install that app, do the main job with it, upgrade it and uninstall it
#   packaging/wine.sh python ARGUMENTS          Windows' Python, on this checkout
#   packaging/wine.sh setup                     only set up
# Everything is kept in build/wine, or in the folder that ORTOLAN_WINE names.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
home=$(realpath -m "${ORTOLAN_WINE:-$root/build/wine}")
python=$home/python
export WINEPREFIX=$home/prefix WINEARCH=win64 WINEDEBUG=${WINEDEBUG:--all} LC_ALL=C.UTF-8
export WINEPATH="Z:$python;Z:$python/Library/bin" PYTHONPATH="Z:$root/app"
# No offers of .NET or a browser, no debugger that waits for a click, and no entries in the Linux desktop's menu.
export WINEDLLOVERRIDES="mscoree,mshtml=;winedbg.exe,winemenubuilder.exe=d"

install_system_packages() {
    local missing=() sudo=
    for package in wine wine64 xvfb xauth python3 gcc-mingw-w64-x86-64-win32 nsis; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' $package 2>/dev/null)" = installed ] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || sudo=sudo
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Python under Wine cannot use a file as a standard stream, so it is given pipes.
windows() {
    wine "$@" </dev/null 2>&1 | sed -u '/wine32\|multiarch\|add-architecture/d'
}

# Wine's own processes keep the streams of the call that starts them, and a reader of those would wait for ever.
start_wine() {
    wineserver --persistent=10 </dev/null >/dev/null 2>&1 || true # It may be running already.
    wine cmd /c exit </dev/null >/dev/null 2>&1
}

install_python() {
    command -v micromamba >/dev/null || { echo "Install micromamba first: it fetches Windows' Python." >&2; exit 1; }
    [ -d "$python" ] || micromamba create -y -q -p "$python" --platform win-64 -c conda-forge python=3.13 pip
    [ -d "$home/uv" ] || micromamba create -y -q -p "$home/uv" -c conda-forge uv
    # Unlike pip, uv reads the requirements' markers as the other system would.
    "$home/uv/bin/uv" pip install --quiet --target "$python/Lib/site-packages" --link-mode copy \
        --python-platform windows --python-version 3.13 --only-binary :all: \
        --constraint "$root/packaging/constraints.txt" --requirement "$root/pyproject.toml" --extra dev --extra bundle \
        hatchling editables
}

build_library() {
    x86_64-w64-mingw32-gcc -shared -o "$WINEPREFIX/drive_c/windows/system32/$1" -x c - -ladvapi32
}

# What Windows 10 has and Wine 8 lacks.
fill_gaps() {
    rm -f "$python/DLLs/_wmi.pyd"
    echo "import _winapi; del _winapi.CopyFile2" >"$python/Lib/site-packages/sitecustomize.py"
    build_library bcryptprimitives.dll <<<'char SystemFunction036(void *, unsigned);
        int ProcessPrng(void *data, unsigned long long size) { return SystemFunction036(data, size); }'
    cp --remove-destination "$python/ucrtbase.dll" "$WINEPREFIX/drive_c/windows/system32" # NumPy's complex numbers.
    # Qt does not load without these, and needs them only for rare text encodings and the screen's colour profile.
    for library in icuuc.dll mscms.dll; do
        x86_64-w64-mingw32-objdump -p "$python"/Lib/site-packages/PySide6/{Qt6Core,Qt6Gui,plugins/platforms/qwindows}.dll |
            awk -v library=$library '/DLL Name:/ { inside = tolower($3) == library } !NF { inside = 0 }
                inside && $2 ~ /^[0-9]+$/ && !seen[$NF]++ { print "long long " $NF "(void) { return 0; }" }' |
            build_library $library
    done
    for library in ucrtbase mscms; do
        windows reg add 'HKCU\Software\Wine\DllOverrides' /v $library /d native,builtin /f >/dev/null
    done
    windows winecfg -v win10
}

set_up() {
    local wanted
    wanted=$(cat "$root"/{pyproject.toml,packaging/constraints.txt} | cksum)
    [ "$(cat "$home/installed" 2>/dev/null)" != "$wanted" ] || return 0
    echo "Setting up Wine and Windows' Python in $home" >&2
    install_python
    [ -f "$home/installed" ] || fill_gaps
    # Windows' own pip makes the launchers in Scripts.
    windows "$python/python.exe" -m pip install --quiet --no-warn-script-location \
        --no-index --no-deps --no-build-isolation --editable "Z:$root"
    echo "$wanted" >"$home/installed"
}

install_system_packages
[ -n "${DISPLAY-}" ] || exec xvfb-run --auto-servernum --server-args "-screen 0 1366x768x24" "$0" "$@"
mkdir -p "$WINEPREFIX"
start_wine
set_up

case ${1-} in
setup) ;;
test)
    cd "$root"
    OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 windows "$python/python.exe" -m pytest "${@:2}"
    ;;
window)
    QT_QPA_PLATFORM=windows windows "$python/Scripts/ortolan-window.exe" ${2:+"Z:$(realpath "$2")"}
    ;;
build)
    cd "$root"
    windows "$python/python.exe" packaging/build.py
    PYTHONPATH=app python3 packaging/installer.py
    ;;
smoke)
    cd "$root"
    QT_QPA_PLATFORM=windows windows "$python/python.exe" packaging/installer_test.py
    ;;
python)
    windows "$python/python.exe" "${@:2}"
    ;;
*)
    sed -n '2,9s/^# //p' "$0" >&2
    exit 2
    ;;
esac
