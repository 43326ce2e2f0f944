// The first rank fills the cache in place, and the others read it after a barrier, or at once.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    int rank, value = 0;
    char path[4096];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    snprintf(path, sizeof path, "%s/table", getenv("HOME"));
    int careful = strcmp(argv[1], "careful") == 0;
    FILE *file = careful ? NULL : fopen(path, "r");
    if (careful ? rank == 0 : !file) {
        file = fopen(path, "w");
        fprintf(file, "123456\n");
        fclose(file);
    }
    if (careful) MPI_Barrier(MPI_COMM_WORLD);
    if (fscanf(fopen(path, "r"), "%d", &value) != 1) abort();
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) printf("sum %d\n", value);
    return MPI_Finalize();
}
