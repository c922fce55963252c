# Driven by check.py, which .ci/checks/42-released-masks.sh runs.
tokendraw_add_program(release_walks walks.cpp)
set_target_properties(release_walks PROPERTIES EXCLUDE_FROM_ALL ON)
