add_executable(check_op examples.cpp main.cpp)
target_link_libraries(check_op PRIVATE opyard_calls opyard::check)
target_compile_options(check_op PRIVATE -O0)  # It only reads options, with a library that is slow to optimise.
