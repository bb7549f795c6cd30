# The example on real redis, for the tests of each engine. How fast a test machine is cannot be known, so the gates
# are loose, and what falls short is memory: the load stores 20 MB.
# sizes_redis [OPTION...]
sizes_redis() {
    command -v redis-server >/dev/null || skip "needs redis-server"
    # Code that is not yet cached would count against the small server's memory, and that would thrash until its timeout.
    ldd "$(command -v redis-server)" | awk '/=>/ { print $3 }' | xargs cat "$(command -v redis-server)" >/dev/null
    sed 's/-n, 1500000, -c, 100, -P, 16,/-n, 2000, -c, 2, -d, 10000, -r, 100000000,/' "$ROOT/examples/redis-quota.yaml" >suite.yaml
    exits 0 timeout 150 seatrial run suite.yaml -o out --runs 1 --timeout 40s --max load.p99=60000 --min load.rate=1 \
        --sweep redis.cpus=50m --sweep redis.memory=16Mi,128Mi "$@"
    says "meet the gates is redis.memory=128Mi"
    conforms result out/result.json
    holds '.sweeps[0] | .resources == {cpus: "50m", memory: "128Mi"} and [.points[].outcome, .points[].server.enough][1:] == ["ok", false, true]' out/result.json
    holds '.sweeps[0].points[1].server | .throttled_share > 0 and .cpus_used > 0 and .client_cpus > 0' out/result.json
    holds '.cases[1].metrics | .p99.value > 0 and .rate.value > 0' out/result.json
}
