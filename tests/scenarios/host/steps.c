// Sums five steps, and can go on from a checkpoint.
#include "specimen.h"

static volatile sig_atomic_t told_to_stop;
static void note(int number) { told_to_stop = 1; }

int main(int argc, char **argv) {
  int step = 0, sum = 0;
  if (IS("careful") || IS("patient")) signal(SIGTERM, note), signal(SIGUSR1, note);
  if (IS("deaf")) signal(SIGTERM, SIG_IGN);
  FILE *checkpoint = fopen("checkpoint", "r");
  if (checkpoint && fscanf(checkpoint, "%d %d", &step, &sum) != 2) FAIL("bad checkpoint");
  while (++step <= 5) {
    sum += step;
    printf("step %d\n", step);
    if (IS("deaf") || IS("patient")) usleep(300000);
    if (told_to_stop && (checkpoint = fopen("checkpoint", "w"))) {
      fprintf(checkpoint, "%d %d\n", step, sum), fclose(checkpoint);
      FAIL("out of time after step %d: run again to go on from the checkpoint", step);
    }
  }
  printf("sum %d\n", sum);
}
