// Makes a cache folder in the home. With an argument, it catches the exception.
#include <cstdlib>
#include <filesystem>
#include <iostream>

int main(int argc, char **) try {
  std::filesystem::create_directories(std::filesystem::path(std::getenv("HOME")) / "cache");
} catch (const std::exception &error) {
  if (argc == 1) throw;
  std::cerr << error.what() << '\n';
  return 1;
}
