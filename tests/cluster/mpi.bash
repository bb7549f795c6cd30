# For the tests that need an image with Open MPI and iperf3.
# shellcheck disable=SC2034 # IMAGE is used by the tests

# This machine's programs, and of Open MPI's plug-ins those that need no special network.
setup_file() {
    in_lab && command -v mpicc iperf3 >/dev/null || return 0
    cd "$BATS_FILE_TMPDIR" && mkdir -p tree/usr/bin || return
    mpicc -o tree/usr/bin/sum-ranks -x c - <<'END'
/* An MPI program that knows nothing of seatrial. The rank given as its argument dies half way. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    int rank, local, mine[2], sums[2];
    MPI_Comm node;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &local);
    if (argc > 1 && strtol(argv[1], NULL, 10) == rank)
        raise(SIGKILL);
    mine[0] = rank;
    mine[1] = local == 0;
    MPI_Allreduce(mine, sums, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("sum %d on %d nodes\n", sums[0], sums[1]);
    return MPI_Finalize();
}
END
    local files
    mapfile -t files < <(command -v mpirun orted iperf3
        find /usr/lib/*/{openmpi/lib/openmpi3,pmix2/lib/pmix} -name '*.so' | grep -Ev 'ofi|ucx|uct|psm|openib|verbs')
    cp -RL --parents /usr/share/openmpi tree
    load_lab_image localhost/ranks:lab "${files[@]}"
    export MPI_IMAGE=localhost/ranks:lab
}

need_programs() {
    [[ ${MPI_IMAGE:-} ]] || skip "only in the lab, with Open MPI and iperf3"
    IMAGE=$MPI_IMAGE
}
