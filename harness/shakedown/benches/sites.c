// Opens a file from 100 call sites, and reports any failure.
#include <fcntl.h>
#include <stdio.h>

#define ONE if (open("file", O_WRONLY | O_CREAT, 0666) < 0) return perror("file"), 1;
#define TEN ONE ONE ONE ONE ONE ONE ONE ONE ONE ONE

int main(void) { TEN TEN TEN TEN TEN TEN TEN TEN TEN TEN }
