#!/bin/sh
# fio.sh FOLDER BASE OPTION...: one fio job, on a new file in FOLDER, which is a path from BASE or "here".
set -eu
folder=$1 base=$2
shift 2
# seatrial takes exit code 126 for a fault of the set-up, which says nothing about the machine.
refuse() { echo "$*" >&2 && exit 126; }

command -v fio >/dev/null || refuse "fio is not installed: install the package fio, or run in this suite's image with -e"
case $folder in here) folder=$PWD ;; /*) ;; *) folder=$base/$folder ;; esac
[ -d "$folder" ] || refuse "there is no folder $folder: name one on the disk to test with --sweep dir=FOLDER"
cd "$folder"
case $(stat -f -c %T .) in tmpfs | ramfs) refuse "$folder is in memory, not on a disk: choose another folder" ;; esac
file=$(mktemp seatrial-fio.XXXXXX) || refuse "cannot write in $folder: choose another folder"
trap 'rm -f "$file"' EXIT
trap 'exit 143' HUP INT TERM
fio --name=fio --filename="$file" --thread --time_based --output-format=json "$@"
