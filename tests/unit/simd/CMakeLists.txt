add_library(emulated_kernels OBJECT "${PROJECT_SOURCE_DIR}/cmake/sources/kernel_set.cpp")
target_link_libraries(emulated_kernels PRIVATE tokendraw)
target_compile_definitions(emulated_kernels PRIVATE TOKENDRAW_ISA=emulated TOKENDRAW_EMULATED_BITS=512
                                                    XSIMD_WITH_EMULATED=1)
# Optimising takes longer than it saves: minutes, under a sanitizer.
target_compile_options(emulated_kernels PRIVATE -O0)

tokendraw_add_tests(simd kernels_test.cpp)
target_link_libraries(test_simd PRIVATE emulated_kernels)
