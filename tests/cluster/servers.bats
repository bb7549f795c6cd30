#!/usr/bin/env bats
# Sizing a server in a pod of its own.
load suites
load ../cli/redis-quota

@test "the redis example sizes a real redis" {
    need_lab
    command -v redis-server >/dev/null || skip "needs redis-server"
    load_lab_image localhost/redis:lab "$(command -v redis-server)" "$(command -v redis-benchmark)"
    sizes_redis -e kubernetes --image localhost/redis:lab
    eventually nothing_is_left
}
