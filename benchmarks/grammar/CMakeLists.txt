# compare.py runs this program beside llguidance and XGrammar.
tokendraw_add_program(bench_grammar main.cpp)
target_compile_options(bench_grammar PRIVATE -O2)
