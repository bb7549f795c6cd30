#!/bin/sh
# openalpr.sh FOLDER DETECTOR COUNTRY THREADS BASE: reads the plates in each image of FOLDER, a path from BASE.
set -eu
folder=$1 detector=$2 country=$3 threads=$4 base=$5
die() { echo "$*" >&2 && exit 1; }
# seatrial takes exit code 126 for a fault of the set-up, which says nothing about the machine.
refuse() { echo "$*" >&2 && exit 126; }

command -v alpr >/dev/null || refuse "alpr is not installed: put it on the PATH, or run in this suite's image with -e"
case $detector in
lbpcpu | morphcpu | lbpgpu | lbpopencl) ;;
*) refuse "alpr has no detector '$detector': use lbpcpu, morphcpu, lbpgpu or lbpopencl" ;;
esac

# The suite's image sets ALPR_DATA to where its own pictures are.
case $folder in /*) ;; *) folder=${ALPR_DATA:-$base}/$folder ;; esac
[ -d "$folder" ] || refuse "there is no folder $folder: name one with --sweep images=FOLDER"
find -L "$folder" -type f ! -name '.*' | grep -iE '\.(jpe?g|png|bmp|tiff?)$' | sort >images.txt
[ -s images.txt ] || refuse "$folder holds no JPEG, PNG, BMP or TIFF image"

# An openalpr.conf among the suite's files takes the place of the machine's.
for settings in openalpr.conf "${OPENALPR_CONFIG_FILE:-/etc/openalpr/openalpr.conf}" /dev/null; do
    [ ! -r "$settings" ] || break
done
{ grep -vi '^[[:space:]]*detector[[:space:]]*=' "$settings" || true; } >used.conf
echo "detector = $detector" >>used.conf

export LC_ALL=C OPENCV_FOR_THREADS_NUM="$threads" OMP_THREAD_LIMIT="$threads"
status=0
alpr --json --country "$country" --config used.conf stdin <images.txt >plates.jsonl 2>errors.txt || status=$?
cat plates.jsonl errors.txt
done=$(grep -c '^{' plates.jsonl) || true
[ "$status" = 0 ] || die "alpr ended with status $status after $done images"

# alpr exits with 0 after each of these.
! grep -qE 'GPU extensions are not compiled|OpenCL (acceleration requires|not detected|error)' plates.jsonl errors.txt ||
    die "this alpr cannot use $detector here, and fell back to the CPU"
unread=$(grep '^{' plates.jsonl | grep -n -m 1 '"width":0,"height":0' | cut -d: -f1)
[ -z "$unread" ] || die "alpr cannot decode $(sed -n "${unread}p" images.txt)"
[ "$done" -eq "$(wc -l <images.txt)" ] || die "alpr read only $done of the $(wc -l <images.txt) images"
rm plates.jsonl errors.txt
