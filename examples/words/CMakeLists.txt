cmake_minimum_required(VERSION 3.16)
project(words CXX)
add_executable(words words.cpp)
