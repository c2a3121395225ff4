#pragma once

#include <vector>

float total_length(const std::vector<float> &lengths);
