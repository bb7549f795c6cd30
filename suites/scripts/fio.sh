#!/bin/sh
# fio.sh FOLDER BASE OPTION...: one fio job, on a new file in FOLDER, which is a path from BASE or "here".
set -eu
folder=$1 base=$2
shift 2
die() { echo "$*" >&2 && exit 1; }

command -v fio >/dev/null || die "fio is not installed: install the package fio, or run in this suite's image with -e"
case $folder in here) folder=$PWD ;; /*) ;; *) folder=$base/$folder ;; esac
[ -d "$folder" ] || die "there is no folder $folder: name one on the disk to test with --sweep dir=FOLDER"
cd "$folder"
case $(stat -f -c %T .) in tmpfs | ramfs) die "$folder is in memory, not on a disk: choose another folder" ;; esac
file=$(mktemp seatrial-fio.XXXXXX) || die "cannot write in $folder: choose another folder"
trap 'rm -f "$file"' EXIT
trap 'exit 143' HUP INT TERM
fio --name=fio --filename="$file" --thread --time_based --output-format=json "$@"
