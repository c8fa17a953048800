opyard_add_test(tracer_test data_access_test.cpp files_test.cpp pending_copy_test.cpp recording_test.cpp
  replay_test.cpp saving_test.cpp)
target_link_libraries(tracer_test PRIVATE opyard::ops)
target_compile_definitions(tracer_test PRIVATE SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
