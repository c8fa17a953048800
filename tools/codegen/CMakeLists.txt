find_package(fmt REQUIRED)
find_package(yaml-cpp REQUIRED)

add_executable(opyard_codegen
  aliases.cpp api_writer.cpp catalog.cpp cpp_function.cpp cpp_writer.cpp derivatives.cpp foreach.cpp forms.cpp
  inputs.cpp main.cpp plans.cpp probe.cpp reader.cpp reference.cpp)
add_executable(opyard::codegen ALIAS opyard_codegen)
# yaml-cpp's target gained its namespace in 0.8.
target_link_libraries(opyard_codegen PRIVATE
  opyard_saving opyard_schema $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
# It runs for milliseconds, and every operator waits for it to compile.
target_compile_options(opyard_codegen PRIVATE -O0)
