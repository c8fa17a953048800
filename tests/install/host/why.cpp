#include <cstdio>

#include <opyard/views/answers.h>

int main() { std::puts(render(opyard::explain(opyard::take_snapshot(), "relu", {"CPU"})).c_str()); }
