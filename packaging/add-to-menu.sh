#!/bin/sh
# Adds the standalone app in this folder to the desktop's menu.
set -eu
folder=$(cd "$(dirname "$0")" && pwd)
menu=${XDG_DATA_HOME:-$HOME/.local/share}/applications
mkdir -p "$menu"
sed "s|@FOLDER@|$(printf %s "$folder" | sed 's/[&|\\]/\\&/g')|" "$folder/ortolan.desktop" >"$menu/ortolan.desktop"
echo "Ortolan is in the menu."
