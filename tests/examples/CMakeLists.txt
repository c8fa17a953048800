opyard_add_test(examples_test examples_test.cpp model_replay_test.cpp quotes_test.cpp training_test.cpp)
target_link_libraries(examples_test PRIVATE opyard::ops)
target_compile_definitions(examples_test PRIVATE
  CALL_OP="$<TARGET_FILE:call_op>" REPLAY="$<TARGET_FILE:replay>" TRAIN="$<TARGET_FILE:train>"
  FIXTURES="$<TARGET_FILE_DIR:demo>" SOURCE_ROOT="${PROJECT_SOURCE_DIR}")
add_dependencies(examples_test call_op demo cdemo saturating_add logging replay sim smooth swiglu train)

opyard_add_test(c_host_example_test c_host_test.cpp)
target_compile_definitions(c_host_example_test PRIVATE
  C_HOST="$<TARGET_FILE:c_host>" LIBOPYARD="$<TARGET_FILE:opyard>" SOURCE_ROOT="${PROJECT_SOURCE_DIR}")
add_dependencies(c_host_example_test c_host)
# Python cannot load an instrumented library.
find_package(Python3 COMPONENTS Interpreter)
if(Python3_FOUND AND NOT OPYARD_SANITIZE)
  target_compile_definitions(c_host_example_test PRIVATE PYTHON="${Python3_EXECUTABLE}")
endif()
