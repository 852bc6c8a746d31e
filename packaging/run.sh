#!/usr/bin/env bash
# Installs whatever is missing into .venv, then runs Ortolan. For Linux and macOS.
#   packaging/run.sh demo | FOLDER | train ...   anything that `ortolan` takes
#   packaging/run.sh test [PYTEST ARGUMENTS]     the tests
#   packaging/run.sh develop                     only install, with the tools for development
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
venv=$root/.venv

install_system_libraries() {
    command -v apt-get >/dev/null || return 0
    local present missing=() sudo=
    # Newer releases add "t64" to some names.
    present=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/t64$//; s/^installed //p')
    while read -r package; do
        grep -qxF "$package" <<<"$present" || missing+=("$package")
    done <"$root/packaging/debian-packages.txt"
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || sudo=sudo
    echo "Installing system libraries: ${missing[*]}" >&2
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

find_python() {
    for name in ${PYTHON:-python3 python3.13 python3.12 python3.11}; do
        if "$name" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null; then
            echo "$name"
            return
        fi
    done
    echo "Ortolan needs Python 3.11, 3.12 or 3.13. Install one, or name it in PYTHON." >&2
    return 1
}

install() {
    local extra=$1 python wanted
    wanted=$(cat "$root/pyproject.toml" "$root/packaging/constraints.txt" | cksum)
    [ "$(cat "$venv/installed$extra" 2>/dev/null)" != "$wanted" ] || return 0
    install_system_libraries
    if [ ! -x "$venv/bin/pip" ]; then
        python=$(find_python)
        "$python" -m venv "$venv"
    fi
    echo "Installing Ortolan into $venv" >&2
    "$venv/bin/pip" install --quiet --constraint "$root/packaging/constraints.txt" --editable "$root$extra"
    echo "$wanted" >"$venv/installed$extra"
}

case ${1-} in
develop)
    install "[dev]"
    ;;
test)
    install "[dev]"
    cd "$root"
    # Where Python is told to write no bytecode, every worker process would compile the package again.
    "$venv/bin/python" -m compileall -q app
    # Two test processes with BLAS threads of their own would fight over the cores.
    OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 exec "$venv/bin/pytest" --numprocesses 2 "${@:2}"
    ;;
*)
    install ""
    exec "$venv/bin/ortolan" "$@"
    ;;
esac
