#!/bin/sh
# phoronix.sh TEST OPTIONS CORES BASE: installs one test and runs it once, leaving composite.xml here.
# TEST is a name such as pts/x264, or the path from BASE of a folder that holds a test profile.
set -eu
test=$1 options=$2 cores=$3 base=$4
die() { echo "$*" >&2 && exit 1; }
# seatrial takes exit code 126 for a fault of the set-up, which says nothing about the machine.
refuse() { echo "$*" >&2 && exit 126; }

pts=$(command -v phoronix-test-suite) ||
    refuse "phoronix-test-suite is not installed: put it on the PATH, or run in this suite's image with -e"

profile=
case $test in
/*) profile=$test ;;
.*) profile=$base/$test ;;
esac
if [ -n "$profile" ]; then
    [ -f "$profile/test-definition.xml" ] || refuse "$profile is not a test profile: it has no test-definition.xml"
    test=local/$(basename "$(realpath "$profile")")
fi
# PTS hands its arguments to a shell, unquoted.
case $test in -* | *[!A-Za-z0-9_./+-]*) refuse "'$test' is not a test's name: use letters, digits and _./+-" ;; esac

# As root, PTS heeds only /etc/phoronix-test-suite.xml, which is not ours to change and uploads by default.
state=${PHORONIX_STATE:-${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/seatrial/phoronix} as=
if [ "$(id -u)" = 0 ]; then
    state=${PHORONIX_STATE:-/var/cache/seatrial/phoronix} as="setpriv --reuid 65534 --regid 65534 --clear-groups"
fi
$as sh -c '! [ -w /etc/phoronix-test-suite.xml ] && ! { [ -w /etc ] && [ -w /var/lib ]; }' ||
    refuse "PTS would take its settings from /etc, and might upload results: run as a user who cannot write there"

# Builds are kept between runs. Attempts that run at the same time each lock a folder of their own.
(umask 022 && mkdir -p "$state") || refuse "set PHORONIX_STATE to a folder in which tests can be built"
slot=0
until exec 9>>"$state/$slot.lock" && flock -n -E 99 9; do
    [ $? = 99 ] || refuse "cannot lock $state/$slot.lock: set PHORONIX_STATE to a folder on another file system"
    slot=$((slot + 1))
done
home=$(realpath "$state")/$slot
case $home in *[!A-Za-z0-9_./@+-]*) refuse "PTS cannot work in '$home': set PHORONIX_STATE to a plainer path" ;; esac
if [ ! -d "$home" ]; then
    mkdir "$home"
    [ -z "$as" ] || chown 65534:65534 "$home"
fi
$as test -w "$home" -a -x "$pts" ||
    refuse "${as:+for root, }PTS runs as $($as id -un), who must be able to write in $home and to run $pts"
$as rm -rf "$home/test-results" "$home/test-profiles/local"
if [ -n "$profile" ]; then
    $as mkdir -p "$home/test-profiles/$test"
    tar -chf - -C "$profile" . | $as tar -xf - -C "$home/test-profiles/$test"
fi

every=TRUE
unset PRESET_OPTIONS PRESET_OPTIONS_VALUES
[ "$options" = all ] || every=FALSE
[ "$options" = all ] || export PRESET_OPTIONS="$options"
export HOME="$home" PTS_USER_PATH_OVERRIDE="$home/" NUM_CPU_CORES="$cores" PTS_NPROC="$cores" FORCE_TIMES_TO_RUN=1 \
    TEST_RESULTS_NAME=seatrial TEST_RESULTS_IDENTIFIER=seatrial TEST_RESULTS_DESCRIPTION=seatrial \
    NO_EXTERNAL_DEPENDENCIES=1 PTS_SILENT_MODE=1 NO_COLOR=1

# batch OFFLINE COMMAND
batch() {
    $as tee "$home/user-config.xml" >/dev/null <<END
<?xml version="1.0"?>
<PhoronixTestSuite><Options>
  <OpenBenchmarking>
    <AnonymousUsageReporting>FALSE</AnonymousUsageReporting>
    <AllowResultUploadsToOpenBenchmarking>FALSE</AllowResultUploadsToOpenBenchmarking>
  </OpenBenchmarking>
  <Modules><AutoLoadModules>none</AutoLoadModules></Modules>
  <Installation>
    <SearchMediaForCache>FALSE</SearchMediaForCache>
    <EnvironmentDirectory>$home/installed-tests/</EnvironmentDirectory>
    <CacheDirectory>$home/download-cache/</CacheDirectory>
  </Installation>
  <Testing>
    <SaveSystemLogs>FALSE</SaveSystemLogs>
    <ResultsDirectory>$home/test-results/</ResultsDirectory>
  </Testing>
  <BatchMode>
    <Configured>TRUE</Configured>
    <SaveResults>TRUE</SaveResults>
    <UploadResults>FALSE</UploadResults>
    <PromptForTestIdentifier>FALSE</PromptForTestIdentifier>
    <PromptForTestDescription>FALSE</PromptForTestDescription>
    <PromptSaveName>FALSE</PromptSaveName>
    <RunAllTestCombinations>$every</RunAllTestCombinations>
  </BatchMode>
  <Networking><NoInternetCommunication>$1</NoInternetCommunication></Networking>
</Options></PhoronixTestSuite>
END
    # Its exit status says nothing about the test, so only the result file counts.
    $as "$pts" "$2" "$test" 9>&- || true
}

# Only installing may reach the internet, and only if there is something to download.
offline=FALSE
[ -z "$profile" ] || [ -f "$profile/downloads.xml" ] || offline=TRUE
batch $offline batch-install
[ -f "$home/core.pt2so" ] || refuse "PTS did not start with this suite's settings: it needs PTS 10.8 or later, and PHP"
batch TRUE batch-run 2>&1 | tee run.log
if ! $as cat "$home/test-results/seatrial/composite.xml" >composite.xml 2>/dev/null; then
    die "$test gave no result: the log says whether it is unknown, did not build, or failed"
fi
cat composite.xml
# The file has no trace of the tests of a collection that were passed over.
! grep -E 'not installed|, skipping |is not supported' run.log || die "PTS left out part of $test"

# describe TEST OPTION ANSWER: what PTS says of a run with that answer, such as "Type: Add". A number is a
# position in the menu, from 0, unless the menu's own entries are numbers.
describe() {
    { $as cat "$home"/test-profiles/*/"${1##*/}"/test-definition.xml \
        "$home"/test-profiles/*/"${1##*/}"-[0-9]*/test-definition.xml 2>/dev/null || true; } |
        OPTION=$2 ANSWER=$3 awk -v 'RS=<' '
            { tag = text = $0; sub(/>.*/, "", tag); sub(/^[^>]*>/, "", text); gsub(/&amp;/, "\\&", text) }
            tag == "Option" { id = title = ""; count = numeric = 0; split("", names) }
            tag == "Identifier" { id = text }
            tag == "DisplayName" { title = text }
            tag == "Name" { names[count++] = text; numeric += text ~ /^[0-9.]+$/ }
            tag == "/Option" && label == "" { label = "no such option" }
            tag == "/Option" && id == ENVIRON["OPTION"] {
                label = title
                chosen = !numeric && (ENVIRON["ANSWER"] in names) ? names[ENVIRON["ANSWER"]] : ""
            }
            END {
                name = chosen != "" ? chosen : ENVIRON["ANSWER"]
                if (match(name, /^[^(][^(]+\(.*\)/)) sub(/ *\(.*/, "", name)
                print label ": " name
            }'
}

# PTS takes an answer that its menu lacks to mean the default, and passes over one for an option that the test
# lacks. So each answer must show in what it says that it ran.
sed -n 's/^ *[^ ]*\/[^ ]* \[\(.*\)\]$/\1 - /p' run.log >ran.txt
sed -n 's/.*<Description>\([^<]*\)<.*/\1 - /p' composite.xml | sed 's/&amp;/\&/g' >>ran.txt
printf '%s\n' "${PRESET_OPTIONS:-}" | tr ';' '\n' | sed 's/^ *//; s/ *$//; s/ *= */=/; /^$/d' | while IFS='=' read -r key answers; do
    [ "$answers" != 'Test All Options' ] || continue
    printf '%s\n' "$answers" | tr , '\n' | while read -r answer; do
        described=$(describe "${key%.*}" "${key##*.}" "$answer")
        grep -qF -e "$described - " ran.txt || grep -qF -e "${described%%: *}: $answers - " ran.txt ||
            die "PTS did not run $key=$answer, but: $(sed -n '1s/ - $//p' ran.txt). Write TEST.OPTION=ENTRY as the test's menu has them"
    done
done
rm run.log ran.txt
