opyard_add_test(autograd_test
  backward_test.cpp
  composite_test.cpp
  custom_derivative_test.cpp
  derivatives_test.cpp
  finite_differences.cpp
  shared_memory_test.cpp
  threads_test.cpp
  writes_test.cpp
)
target_link_libraries(autograd_test PRIVATE opyard::ops opyard::views opyard_sampler opyard_samples)
target_compile_definitions(autograd_test PRIVATE
  SQUAREPLUS_PLUGIN="$<TARGET_FILE:squareplus>"
  SIM_PLUGIN="$<TARGET_FILE:sim>")
add_dependencies(autograd_test squareplus sim)
