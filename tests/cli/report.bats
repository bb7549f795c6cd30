#!/usr/bin/env bats
# seatrial report, in each format, and --metrics-file. tests/system/ has the real readers of some.
# shellcheck disable=SC2016,SC2154 # single-quoted text is for the workloads; bats sets stderr
load helpers
load reports

@test "text fits 80 columns, and the page needs nothing from outside" {
    awkward_run
    seatrial report out >text
    python3 -c 'import sys; sys.exit(any(len(line) > 81 and " " in line.strip() for line in open("text", encoding="utf-8")))'
    grep -q '&lt;/script&gt;' out/report.html
    run ! grep -E '<img|<link|src=["h]|url\(|https?://' out/report.html
    [[ $(grep -c '<script' out/report.html) == 1 ]]
}

@test "CSV has a row for each sample, and no formula" {
    awkward_run
    seatrial report out -o samples.csv
    python3 - <<'END'
import csv
rows = list(csv.DictReader(open("samples.csv", newline="", encoding="utf-8")))
rates = [row for row in rows if row["metric"] == "rate"]
assert len(rows) == 12 and [(row["sample"], row["value"]) for row in rates] == [("1", "110"), ("2", "120"), ("3", "130")]
assert rates[0]["unit"] == "'=1+1" and rates[0]["case"].startswith('good x=a|b "c", \\ *d*'), rates[0]
END
}

@test "JUnit is well formed, and what was not judged is no pass" {
    awkward_run
    run seatrial run -o absent -- no-such-program
    seatrial report out -f JUnit >out.xml
    seatrial report absent -o absent.xml
    python3 - <<'END'
import xml.etree.ElementTree as xml
suite = xml.parse("out.xml").find("testsuite")
assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["2", "1", "0"]
failure = suite.find("testcase[@name='bad']/failure")
assert "exit code 7" in failure.get("message") and "</script>" in failure.text
assert xml.parse("absent.xml").find(".//error").get("type") == "not-judged"
END
}

@test "Markdown keeps its table whole, and Prometheus its labels" {
    awkward_run
    exits 0 seatrial report out -f markdown
    says '**Verdict: fail**' '| good x=a\|b "c", \\ \*d\*' '| pass | rate | 120.0 |'
    run ! grep -E '^[^ ].*[^\\]<' <<<"$output"
    exits 0 seatrial report out -f prometheus
    says 'case="good x=a|b \"c\", \\ *d*' 'metric="rate",unit="=1+1"} 120' 'verdict="fail"} 1'
}

@test "a zip has every file with its checksum, and reads as the run does" {
    awkward_run
    echo odd >$'out/attempts/new\nline \\ \xff'
    ln -s "$PWD/suite.yaml" out/attempts/link
    exits 0 seatrial report out -o out/run.zip
    mv out/run.zip .
    [[ $(seatrial report run.zip -f json) == "$(<out/result.json)" ]]
    exits 0 seatrial compare out run.zip
    rm out/attempts/new*
    seatrial report out -f zip >run.zip
    unzip -q run.zip -d there
    (cd there/out && sha256sum --quiet --check SHA256SUMS)
    diff <(find out -type f | sort) <(cd there && find out -type f ! -name SHA256SUMS | sort)
}

@test "a zip that was changed or cut is refused" {
    seatrial run -o out --runs 1 -- echo hello
    seatrial report out -o run.zip
    python3 - <<'END'
import zipfile
with zipfile.ZipFile("run.zip") as old:
    for name in ("changed", "lacking", "extra"):
        with zipfile.ZipFile(name + ".zip", "w") as new:
            for path in old.namelist():
                log = path.endswith("output.log")
                if not (log and name == "lacking"):
                    new.writestr(path, b"edited" if log and name == "changed" else old.read(path))
            if name == "extra":
                new.writestr("out/../../escaped", "x")
END
    for name in changed lacking; do
        exits 2 seatrial report $name.zip
        says "$name.zip: attempts/echo/1/output.log is missing, or does not match its checksum"
    done
    mkdir tmp
    TMPDIR=$PWD/tmp exits 2 seatrial compare run.zip extra.zip
    says "escaped has no checksum"
    [[ -z $(ls -A tmp) && ! -e escaped ]]
    head -c 1000 run.zip >cut.zip
    exits 2 seatrial report cut.zip
    says "nor a whole zip file"
    exits 2 seatrial report out -f htm
    says "did you mean 'html'?"
}

@test "the metrics file follows a run, and every format says that it is unfinished" {
    seatrial run --runs 2 -o out --metrics-file live.prom -- \
        sh -c 'if [ -e first ]; then until [ -e release ]; do sleep 0.05; done; fi; touch first' 3>&- &
    eventually grep -qs '^seatrial_case_runs.* 1$' live.prom
    grep -q '^seatrial_run_finished.* 0$' live.prom
    for format in text html markdown junit; do
        exits 0 seatrial report out -f $format
        [[ $output == *'the run is unfinished'* ]]
    done
    exits 0 seatrial report out -f csv
    says not-judged,false "warning: the run is unfinished"
    seatrial report out -o run.zip
    exits 0 seatrial report run.zip -f json
    holds '.finished == false'
    touch release
    wait $!
    grep -q '^seatrial_run_finished.* 1$' live.prom
    exits 2 seatrial run --metrics-file nowhere/live.prom -o never -- true
    [[ ! -e never ]]
}

@test "every example and built-in suite is valid" {
    exits 0 seatrial validate "$ROOT"/examples/*.yaml "$ROOT"/suites/*.yaml
}
