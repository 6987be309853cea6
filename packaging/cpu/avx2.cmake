set(GGML_NATIVE OFF CACHE BOOL "" FORCE)
foreach(option SSE42 AVX AVX2 BMI2 FMA F16C)
    set(GGML_${option} ON CACHE BOOL "" FORCE)
endforeach()
