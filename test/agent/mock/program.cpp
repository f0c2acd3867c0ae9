#include "scenario.h"

int main(int, char** argv) {
  if (std::string(argv[1]).rfind("beforeCuda", 0) != 0) mock::initialise();
  scenarios.at(argv[1])();
}
