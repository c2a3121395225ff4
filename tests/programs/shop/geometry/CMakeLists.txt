add_library(geometry SHARED geometry.cpp)
target_include_directories(geometry PUBLIC .)
