#!/bin/sh
# Stands in for the STAC-A2 harness, which is licensed: it runs from its own directory, and leaves an archive
# there that is too large for a pod's log.
set -e
[ -e run_all.sh ] || { echo "run me from my own directory"; exit 2; }
sleep 1 # some finds compare whole seconds
[ -e forget-the-archive ] || head -c 6000000 /dev/urandom >"results-$(date +%s).zip"
echo "all tests ran"
