# The Python scripts beside it need the peers, so .ci/checks/20-peers.sh runs them.
tokendraw_add_program(replay replay.cpp)
target_compile_options(replay PRIVATE $<$<CONFIG:Release>:-O1>)
