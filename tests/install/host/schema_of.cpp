// schema_of OPERATOR [PLUGIN]: prints an operator's schema. It uses no symbol of opyard::ops.

#include <iostream>

#include <opyard/library.h>

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  if (argc > 2) opyard::load_plugin(argv[2]);
  std::cout << opyard::find_operator(argv[1]).schema().to_string() << '\n';
}
