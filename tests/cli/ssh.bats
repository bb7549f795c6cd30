#!/usr/bin/env bats
# The ssh engine with a client that runs its command on this machine. tests/ssh/ has the real sshd.
# shellcheck disable=SC2016 # the dollars are for the scripts
load helpers

# client SCRIPT: writes ./client, which runs SCRIPT with $node set, and then the remote command.
client() {
    mkdir -p nodes
    cat >client <<END
#!/bin/bash
[[ \$1 != -V ]] || exit 0
node=\${*: -2:1}
echo "\$node" >>"$PWD/calls"
$1
SSH_CONNECTION="- - 127.0.0.1 \$node" exec sh -c "\${*: -1}"
END
    chmod +x client
    echo "{engine: {type: ssh, program: $PWD/client, node_dir: $PWD/nodes}, repeat: 1, workloads: {w: {command: 'echo 7 | tee n', metrics: {n: {match: '(\d)'}}}}}" >suite.yaml
}

@test "a dry run lists a host file's nodes, and never prompts or touches host keys" {
    printf '\xef\xbb\xbf# racks\r\n\r\ngpu[08-09] slots=8 rack=a\r\nme@10.0.0.1:4\r\ngpu08\r\n' >hosts
    client ''
    for nodes in hosts @hosts 'gpu[08-09],me@10.0.0.1'; do
        exits 0 seatrial run suite.yaml --nodes "$nodes" --dry-run
        says '3 cases' 'client -oBatchMode=yes' '-- gpu08 ' '-- gpu09 ' '-- me@10.0.0.1 '
        [[ ${output,,} != *hostkey* && ${output,,} != *knownhosts* ]]
    done
    [[ ! -e calls ]]
}

@test "a name that is no host's is refused before any client starts" {
    client ''
    printf 'good\n-oProxyCommand\n' >hosts
    echo '# nothing' >empty
    while IFS='|' read -r nodes message; do
        run ! seatrial run suite.yaml "--nodes=$nodes"
        says "$message"
    done <<'END'
-oProxyCommand=x|is not the name of a host
me@-v|is not the name of a host
a;b|is not the name of a host
hosts|hosts:2: '-oProxyCommand' is not the name of a host
@absent|absent
./absent|there is no host file ./absent
empty|names no host
gpu[1-|its brackets do not match
all|has not been told which nodes to use
END
    [[ ! -e calls ]]
}

@test "a login that is turned away in a crowd is tried again, and stray lines are passed over" {
    client 'if [[ $node == b && ! -e turned ]]; then
            touch turned; echo "kex_exchange_identification: Connection closed by remote host" >&2; exit 255
        fi
        echo "@seatrial-ssh is not for you"; printf unfinished'
    exits 0 seatrial run suite.yaml --nodes a,b -o out --json
    holds '[.cases[] | .nodes[0], .metrics.n.value] == ["a", 7, "b", 7]'
    [[ $(sort calls | xargs) == 'a b b' && $(<out/attempts/w@1/1/results/n) == 7 && -z $(ls nodes) ]]
}

@test "if no node can be used there is no plan, and resume starts afresh" {
    client '[[ -e loaded ]] || { echo "me@$node: Permission denied (publickey)." >&2; exit 255; }'
    exits 3 seatrial run suite.yaml --nodes a,b -o out
    says 'a, like all 2 nodes: it refused your key' ssh-add
    touch loaded
    exits 0 seatrial resume out
}

@test "a node that comes back is resumed, unless its cases were planned from its hardware" {
    client '[[ $node == a || -e cabled ]] || { echo "ssh: connect to host b port 22: No route to host" >&2; exit 255; }'
    exits 3 seatrial run suite.yaml --nodes a,b -o plain
    sed -i 's/echo 7/echo {{threads}}/' suite.yaml
    exits 3 seatrial run suite.yaml --nodes a,b -o sized
    says 'b: there is no route to it'
    touch cabled
    exits 0 seatrial resume plain
    exits 3 seatrial resume sized
    says 'b could not be reached when the run began'
}

@test "a node of another architecture is refused" {
    mkdir bin && printf '#!/bin/sh\necho Linux riscv128\n' >bin/uname && chmod +x bin/uname
    client 'PATH=$PWD/bin:$PATH'
    exits 3 seatrial check suite.yaml --nodes a
    says 'it is Linux riscv128, where this build of seatrial cannot run'
}
