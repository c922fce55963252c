#pragma once

#include <string_view>

namespace demo {

/// All that the model knows. Words and marks are parted by white space.
inline constexpr std::string_view story = R"(
once a fox lived by the river , and the fox kept a small boat .
the fox rowed to the mill every morning , and the miller gave the fox a warm loaf .
the fox rowed to the island every evening , and an old heron told the fox a long story .
one night a storm came over the hill , and the river ran high and brown .
the wind took the boat , and the rain put out the lamp at the mill .
the fox ran to the bridge , but the bridge was gone .
the fox called to the heron , but the wind was too loud .
so the fox sat under a willow and waited for the morning .
in the morning the sun came over the hill , and the river was quiet again .
a young otter found the boat in the reeds , and she pushed it home with her nose .
the miller found a dry match , and he lit the lamp again .
the heron flew to the willow with a silver fish , and she was glad to see her friend .
they ate the fish and the warm loaf under the stars , and nobody was hungry .
then the otter asked for a story , and the old heron was too sleepy to tell it .
so the fox told a story about a storm , a small boat and a brave otter .
the miller laughed , the otter sang , and the moon came up over the island .
every winter the river froze , and the fox walked to the mill in the snow .
every spring the ice broke , and the fox rowed to the island again .
)";

}  // namespace demo
