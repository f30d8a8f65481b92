#!/bin/sh
# Installs, upgrades or removes nextcut on macOS and Linux:
#
#     sh install.sh [SOURCE] [--torch BUILD] [--no-open] [--uninstall]
#
# This only brings uv and Python. The rest is nextcut.installer, which install.ps1 runs too.
set -eu

folder=${XDG_DATA_HOME:-$HOME/.local/share}/nextcut/installer
python=$folder/environment/bin/python

fail() {
    echo "$1" >&2
    exit 1
}

case ${1:--} in
    -*) source=$(dirname -- "$0") is_named=false ;;
    *) source=$1 is_named=true && shift ;;
esac
case " $* " in
    *" --uninstall "*) is_removal=true ;;
    *) is_removal=false ;;
esac
# uv would look a bare name up in its index, where it may be a stranger's package.
if [ -e "${source%%\[*}" ] || [ -e "$source" ]; then
    case $source in /*) ;; *) source=$PWD/$source ;; esac
else
    case $source in *://*) ;; *) fail "$source is not a folder, a wheel or a URL." ;; esac
fi

export UV_PYTHON_INSTALL_DIR="${UV_PYTHON_INSTALL_DIR:-$folder/python}"
export UV_CACHE_DIR="${UV_CACHE_DIR:-$folder/cache}"
if uv tool install --help 2>/dev/null | grep -q -e --torch-backend; then
    uv=$(command -v uv)
else
    uv=$folder/uv/uv
fi

if ! $is_removal || [ ! -x "$python" ] || [ ! -x "$uv" ]; then
    $is_named || [ -d "$source/plugin/nextcut" ] ||
        fail "This script is not in nextcut's folder. Name that folder, a wheel or a git URL."
    if [ "$uv" = "$folder/uv/uv" ]; then
        address=https://astral.sh/uv/install.sh
        script=$(curl -LsSf $address || wget -qO- $address) ||
            fail "uv could not be downloaded. Check the connection, and try again."
        printf '%s\n' "$script" | UV_UNMANAGED_INSTALL=$folder/uv sh
    fi
    # A Python of its own outlasts the system's upgrades, and has Tk for the menus' windows.
    "$uv" python install --no-bin 3.13 || echo "Looking for a Python on this computer instead."
    "$uv" venv --quiet --clear --no-project --python ">=3.11,<3.14" "$folder/environment"
    "$uv" pip install --quiet --no-deps --reinstall --python "$python" "$source"
fi

"$python" -I -m nextcut.installer "$uv" "$source" "$@"
# Python cannot delete itself on every system, so it leaves this mark when it has removed nextcut.
if [ -e "$folder/removed" ]; then rm -rf "$folder"; fi
