# Any x86-64 or Armv8.0. These files are forced on ggml, since each engine's crate has its own idea of the CPU.
foreach(option NATIVE SSE42 AVX AVX2 BMI2 FMA F16C)
    set(GGML_${option} OFF CACHE BOOL "" FORCE)
endforeach()
set(GGML_CPU_ARM_ARCH armv8-a CACHE STRING "" FORCE)
