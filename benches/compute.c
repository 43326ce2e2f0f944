/* Keeps every core busy with arithmetic, and makes almost no system call. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 500000000, MOST_THREADS = 1024 };

static void *churn(void *state) {
    uint64_t x = *(uint64_t *)state;
    for (long round = 0; round < ROUNDS; round++) x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9u + 1;
    *(uint64_t *)state = x;
    return NULL;
}

int main(int argc, char **argv) {
    static pthread_t threads[MOST_THREADS];
    static uint64_t states[MOST_THREADS];
    int count = argc == 2 ? atoi(argv[1]) : 0;
    if (count < 1 || count > MOST_THREADS) {
        fprintf(stderr, "usage: compute THREADS\n");
        return 2;
    }
    for (int i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, churn, &states[i])) return 1;
    for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
    printf("%llx\n", (unsigned long long)states[0]);
}
