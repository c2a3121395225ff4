cmake_minimum_required(VERSION 3.15)
project(shop CXX)

option(SHOP_GREETING "Greet the user" OFF)

add_subdirectory(geometry)

add_executable(shop main.cpp)
target_link_libraries(shop geometry)
if(SHOP_GREETING)
  target_compile_definitions(shop PRIVATE GREETING)
endif()

find_package(benchmark REQUIRED)
add_executable(lengths bench/lengths.cpp)
target_link_libraries(lengths geometry benchmark::benchmark_main)
