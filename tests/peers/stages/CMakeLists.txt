# The Python scripts beside it need the peers, so .ci/checks/20-peers.sh runs them.
tokendraw_add_program(replay replay.cpp)
set_target_properties(replay PROPERTIES EXCLUDE_FROM_ALL ON)
