// What the driver's and the runtime's test programs share. Each runs the cases that its arguments
// name, prints every expectation that fails, and exits 1 if any did.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

inline int failures;
inline std::map<std::string, void (*)()> cases;

inline void compare(long long want, long long got, const char* what, int line) {
  if (want == got) return;
  printf("line %d: %s is %lld, not %lld\n", line, what, got, want);
  failures++;
}

#define EXPECT(want, ...) \
  compare((long long)(want), (long long)(__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define OK(...) EXPECT(0, __VA_ARGS__)
#define CHECK(...) EXPECT(true, bool(__VA_ARGS__))
#define CASE(name)                                     \
  static void name();                                  \
  static auto name##_entry = cases[#name] = name;      \
  static void name()

inline int run_cases(char** names) {
  CHECK(*names);
  for (; *names; names++) cases.at(*names)();
  return failures != 0;
}
