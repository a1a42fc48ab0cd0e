// SPDX-License-Identifier: GPL-2.0
#include <algorithm>
#include <iostream>
#include <map>
#include <regex>
#include <sstream>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>
int main(int argc, char **argv)
{
	std::map<std::string, std::vector<std::variant<long, double, std::string>>> seen;
	std::regex word("([a-z]+)([0-9]*)-(x|y)+");
	long rounds = argc > 1 ? std::stol(argv[1]) : 1, hits = 0;
	for (long i = 0; i < rounds; i++) {
		std::ostringstream s;
		s << "key" << i % 977 << "-xyxyxy tail" << i * 0.37 << "-y";
		std::string t = s.str();
		for (std::sregex_iterator m(t.begin(), t.end(), word), end; m != end; ++m, ++hits)
			seen[(*m)[2]].emplace_back(m->str());
		if (i % 5000 == 0)
			for (auto &[k, v] : seen) { std::sort(v.begin(), v.end()); v.resize(v.size() / 4); }
	}
	std::cout << hits << "\n";
}
