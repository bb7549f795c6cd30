#!/usr/bin/env bats
load helpers
load devices

@test "a run at a known size checks its prices, and scores warm jobs per second" {
    exits 0 seatrial-workload risk --size small --jobs 3 --json --resultsdir .
    holds '.report.verified == ["draws", "bounds", "prices", "repeat"]' summary.json
    holds '.report | (."wl-scores".risk * .warm_seconds - 1 | fabs) < 1e-12 and .cold_seconds > 0'
    holds '.report | (.asset_steps_per_second * .warm_seconds / (95 * 5 * 4096 * 32) - 1 | fabs) < 1e-12'
    holds '.report.scenario_prices | length == 95 and (."S1,3-" - 3.2263431534584477 | fabs) < 1e-9'
    holds '.report.greeks | (.model_vega.xi[4] + 0.7421901414742689 | fabs) < 1e-9'
    holds '.app.device_id == "cpu" and .run_info.paths == 4096 and .report.units.risk == "jobs/s"'
}

@test "at any other size it says that it compared no prices" {
    exits 0 seatrial-workload risk --assets 2 --paths 500 --steps 7 --seed 3 --jobs 1
    says "2 assets, 500 paths, 7 steps, 29 scenarios" "no prices are known" "the score is of the cold job"
    exits 0 seatrial-workload risk --size small --seed 2 --jobs 1 --json
    holds '.report | .verified == ["draws", "bounds"] and .warm_seconds == null'
    holds '(.report.price - 3.026937404807814 | fabs) > 1e-6'
}

@test "the thread count changes no digit" {
    for threads in 1 3; do
        seatrial-workload risk --assets 3 --paths 2000 --steps 20 --jobs 1 --threads "$threads" --json |
            jq -e '.report | [.scenario_prices, .greeks]' >"$threads.json"
    done
    cmp 1.json 3.json
}

@test "--verify passes all five verifications, and gives no score" {
    exits 0 seatrial-workload risk --verify --json
    holds '.report | .verified == ["draws", "bounds", "prices", "analytic", "repeat"] and ."wl-scores" == {}'
}

@test "an OpenCL device is named in the summary" {
    seatrial-workload devices --device opencl >/dev/null || skip "no OpenCL device"
    exits 0 seatrial-workload risk --device opencl --assets 2 --paths 300 --steps 5 --jobs 2 --json
    holds '.app.device_id == "opencl:0" and .report.verified == ["draws", "bounds", "repeat"]'
    exits 2 seatrial-workload risk --device opencl --simd plain
    says "--simd does not apply to opencl:0"
}

@test "a kernel that did not run gives no score, in a cold job or a warm one" {
    seatrial-workload devices --device opencl >/dev/null || skip "no OpenCL device"
    for call in 1 2; do
        exits 1 faulty_opencl drop:record "$call" \
            seatrial-workload risk --device opencl --assets 2 --paths 300 --steps 5 --jobs 2 --resultsdir .
        says "verification failed" "scenario base"
        never_says "jobs/s"
        [[ ! -e summary.json ]]
    done
}

@test "an absent device is an error, not a fall-back" {
    exits 2 seatrial-workload risk --size small --device cuda:99
    says "there is no device cuda:99"
    never_says "jobs/s"
}

@test "a size that cannot fit is refused at once, with what it needs" {
    exits 2 seatrial-workload risk --paths 1000000000 --steps 100000
    says "100000 steps need" "of memory, but this process has" "fewer --paths or --steps"
}

@test "capacity finds the most assets that fit in the time limit" {
    exits 0 seatrial-workload risk --capacity assets --paths 64 --steps 2 --time-limit 300ms --threads 1 --json
    holds '.report."wl-scores".risk_assets == .run_info.assets'
    # shellcheck disable=SC2016 # a variable of jq
    holds '.run_info.assets as $found | .report.tried | all(.outcome == if .assets <= $found then "ok" else "time" end)'
    says "assets: out of time"
}

@test "capacity gives no score when nothing fits" {
    exits 1 seatrial-workload risk --capacity paths --size small --steps 1000 --time-limit 1ms
    says "64 paths: out of time" "no number of paths fits" "raise --time-limit"
}

@test "bad options are explained" {
    exits 2 seatrial-workload risk --size basline
    says "--size cannot be 'basline'" "did you mean 'baseline'?"
    exits 2 seatrial-workload risk --capacity steps
    says "assets, paths"
    exits 2 seatrial-workload risk --paths 10
    says "--paths" "64"
    exits 2 seatrial-workload risk --capacity paths --verify
    says "cannot be used together"
}
