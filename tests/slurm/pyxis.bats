#!/usr/bin/env bats
# Containers through pyxis, under real Slurm. A stand-in takes the place of pyxis unless srun has it.
# shellcheck disable=SC2016 # the dollars are for the job
load helpers

has_pyxis() { srun --help | grep -q container-image; }

# Makes image.sqsh of busybox, with the files that `enroot import` adds. Its variables are those of a CUDA image.
use_pyxis() {
    has_pyxis || PATH=$ROOT/tests/stand-ins/pyxis:$PATH
    export STAND_IN_REGISTRY=$PWD
    mkdir -p root/{bin,etc,home/app}
    cp /bin/busybox root/bin/
    for applet in sh cat dd env grep hostname mkdir nc nproc pwd sleep; do ln -s busybox "root/bin/$applet"; done
    printf '%s\n' PATH=/bin ODD=theirs KEPT=kept NVIDIA_VISIBLE_DEVICES=all >root/etc/environment
    touch root/etc/{fstab,rc.local}
    cat >root/etc/rc <<'END'
mkdir -p "/home/app" 2> /dev/null
cd "/home/app" && unset OLDPWD || exit 1

if [ -s /etc/rc.local ]; then
    . /etc/rc.local
fi

if [ $# -gt 0 ]; then
    exec 'sh' '-c' 'echo "entered with $0"' "$@"
else
    exec 'sh' '-c' 'echo "entered with $0"' 'its own'
fi
END
    mksquashfs root image.sqsh -quiet -no-progress -processors 1
}

@test "a workload runs in a squashfs file with its limits, mounts, variables, GPU, entry point and peers" {
    use_pyxis
    mkdir data tools && echo 41 >data/n
    printf '#!/bin/sh\n' >tools/nvidia-container-cli && chmod +x tools/*
    suite <<'END'
boxed:
  image: image.sqsh
  nodes: gpu=a100
  each_gpu: together
  resources: {cpus: 1, memory: 256Mi}
  mounts: [{source: data, target: /data, readonly: true}, {memory: 1Mi, target: /scratch}]
  env: {ODD: "a,b $c\nSLURM_X-y=z"}
  secrets: [PASSWORD]
  command: |
    [ ! -e /usr/bin/sbatch ] && ! (: >/data/n) && : >/scratch/x && ! env | grep -E '^(SLURM_[A-Z_]*|SEATRIAL_INSIDE.*)=' &&
    echo "$(cat /data/n) $ODD $KEPT ${#PASSWORD} $CUDA_VISIBLE_DEVICES $(nproc) $PWD" >/results/said
entry: {image: image.sqsh, nodes: old}
given: {image: image.sqsh, nodes: old, args: [a b]}
placed: {image: image.sqsh, nodes: old, workdir: /bin, command: [pwd]}
ranks:
  image: image.sqsh
  span: 2
  command: |
    case $RANK in
    0) nc -l -p $MASTER_PORT -e sh -c 'cat >/results/heard'; echo "heard $(cat /results/heard)" ;;
    1) until hostname | nc $MASTER_ADDR $MASTER_PORT; do sleep 0.1; done ;;
    esac
  metrics: {node: {match: 'heard node(\d)', min: 2}}
END
    PATH=$PWD/tools:$PATH PASSWORD=hunter22 runs_with 0
    [[ $(<out/attempts/boxed@0/1-1/results/said) == '41 a,b $c'$'\n''SLURM_X-y=z kept 8 1 1 /home/app' ]]
    [[ $(output_of entry@1/1) == 'entered with its own' && $(output_of given@2/1) == 'entered with a b' ]]
    [[ $(output_of placed@3/1) == /bin ]]
    holds "[.cases[].digest] | unique == [\"sha256:$(sha256sum <image.sqsh | cut -c-64)\"]"
    run ! grep -r hunter22 out
    nothing_is_left
}

@test "what goes wrong in pyxis is told apart from a workload that fails, and its memory limit holds" {
    use_pyxis
    cp image.sqsh '127.0.0.1:5000#team+app:1'
    cp image.sqsh /run/private.sqsh
    rm root/bin/sh && mksquashfs root bare.sqsh -quiet -no-progress -processors 1
    suite 'container: pyxis' <<'END'
hungry: {image: image.sqsh, nodes: new, resources: {memory: 64Mi}, command: [dd, if=/dev/zero, of=/dev/null, bs=200M, count=1]}
pulled: {image: '127.0.0.1:5000/team/app:1', nodes: new, command: exit 3}
absent: {image: '127.0.0.1:5000#team/app:2', nodes: new, command: 'true'}
private: {image: /run/private.sqsh, nodes: old, command: 'true'}
bare: {image: bare.sqsh, nodes: old, command: [/bin/busybox]}
sif: {image: image.sif, command: 'true'}
comma: {image: image.sqsh, mounts: [{source: ., target: '/a,b'}], command: 'true'}
outside: {nodes: old, command: [test, -e, /usr/bin/sbatch]}
END
    runs_with 1
    ends hungry oom 'limit of 64 MiB'
    ends pulled failed 'exit code 3'
    ends absent unstarted 'the image does not exist' 404
    ends private unstarted 'the node cannot see the image'
    ends bare unstarted 'the image has no shell'
    ends sif unstarted 'only a squashfs file' 'enroot import'
    ends comma unstarted 'pyxis cannot mount /a,b'
    ends outside ok
    nothing_is_left
}

@test "check and run say whether srun has pyxis, and it is chosen where there is no apptainer" {
    suite 'container: pyxis' <<<'w: {image: "nvcr.io/nvidia/pytorch:24.01", command: "true"}'
    if ! has_pyxis; then
        exits 1 seatrial check suite.yaml
        says 'pyxis is not installed'
        runs_with 3
        says 'pyxis is not installed'
    fi
    use_pyxis
    exits 0 seatrial check -e slurm
    says 'through pyxis'
    suite <<<'w: {image: "nvcr.io/nvidia/pytorch:24.01", command: "true"}'
    exits 0 seatrial run suite.yaml --dry-run
    says 'apptainer exec'
    PATH=${PATH/:\/run\/apptainer\/bin/} exits 0 seatrial run suite.yaml --dry-run
    says '--container-image=nvcr.io#nvidia/pytorch:24.01'
}
