/* Calls cuInit from the first frame of a stack that has a guard page right above it. */
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK = 1 << 20, PAGE = 4096 };

int cuInit(unsigned);
static int status = -1;

static void start(void) { status = cuInit(0); }

int main(void) {
  char *stack = mmap(NULL, STACK + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ucontext_t fibre, back;
  if (mprotect(stack + STACK, PAGE, PROT_NONE) || getcontext(&fibre)) return 2;
  fibre.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
  fibre.uc_link = &back;
  makecontext(&fibre, start, 0);
  swapcontext(&back, &fibre);
  printf("cuInit %d\n", status);
}
