target_sources(opyard_ops PRIVATE clock.cpp profile.cpp profiler.cpp recording.cpp thread_log.cpp)
target_link_libraries(opyard_ops PRIVATE $<BUILD_INTERFACE:opyard_files>)
