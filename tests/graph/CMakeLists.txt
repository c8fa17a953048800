opyard_add_test(graph_test exported_test.cpp optimizer_test.cpp pt2_file_test.cpp state_test.cpp)
target_link_libraries(graph_test PRIVATE opyard::ops)
target_compile_definitions(graph_test PRIVATE SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples" SIM="$<TARGET_FILE:sim>")
add_dependencies(graph_test sim)

# Its source is private to the library.
opyard_add_test(expression_test expression_test.cpp ${PROJECT_SOURCE_DIR}/graph/arithmetic.cpp
  ${PROJECT_SOURCE_DIR}/graph/expression.cpp ${PROJECT_SOURCE_DIR}/graph/expression_parser.cpp)
find_package(absl REQUIRED)
target_link_libraries(expression_test PRIVATE opyard_support absl::inlined_vector)
