cmake_minimum_required(VERSION 3.20)
project(hexzero LANGUAGES CXX)

option(HEXZERO_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

if(MSVC)
  message(FATAL_ERROR "hexzero needs GCC 12 or Clang 16, or later. On Windows, use WSL.")
endif()

find_package(Threads REQUIRED)
set(PYBIND11_FINDPYTHON ON)
find_package(pybind11 CONFIG REQUIRED)

include_directories(${CMAKE_CURRENT_SOURCE_DIR})
add_compile_options(-Wall -Wextra -Wno-psabi -fno-math-errno)
if(HEXZERO_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

set(x86 OFF)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(x86 ON)
  # NumPy's own baseline. Anything newer is chosen at run time.
  add_compile_options(-msse4.2 -mpopcnt)
endif()

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp bots/*.cpp games/*.cpp graph/*.cpp search/*.cpp
  selfplay/*.cpp tactics/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${sources} kernels/dispatch.cpp kernels/kernels.cpp)
target_link_libraries(_core PRIVATE Threads::Threads)
set_source_files_properties(kernels/kernels.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

if(x86)
  add_library(avx2_kernels OBJECT kernels/kernels.cpp)
  target_compile_definitions(avx2_kernels PRIVATE HEXZERO_AVX2_KERNELS)
  target_compile_options(avx2_kernels PRIVATE -mavx2 -mfma)
  target_compile_definitions(_core PRIVATE HEXZERO_HAS_AVX2)
  target_link_libraries(_core PRIVATE avx2_kernels)
endif()

install(TARGETS _core LIBRARY DESTINATION hexzero)

# An editable install reads these from the checkout, so that edits take effect.
if(NOT SKBUILD_STATE STREQUAL "editable")
  install(DIRECTORY ../configs ../checkpoints DESTINATION hexzero/bundled)
endif()
