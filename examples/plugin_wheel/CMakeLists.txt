cmake_minimum_required(VERSION 3.25)
project(opyard_snake LANGUAGES CXX)
find_package(opyard REQUIRED)

opyard_add_plugin(snake snake.cpp)
# It needs no RPATH: whoever loads a plugin has loaded opyard's libraries.
install(TARGETS snake DESTINATION opyard_snake)
