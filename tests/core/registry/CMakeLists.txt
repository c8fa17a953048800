opyard_add_test(registry_test lookup_test.cpp new_keys_test.cpp registration_test.cpp stack_test.cpp tags_test.cpp)
opyard_add_test(order_test order_test.cpp)
target_link_libraries(order_test PRIVATE opyard_inspect)
opyard_add_test(out_of_memory_test out_of_memory_test.cpp ../../harness/failing_allocations.cpp)
