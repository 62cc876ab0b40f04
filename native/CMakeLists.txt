cmake_minimum_required(VERSION 3.20)
project(hexzero LANGUAGES CXX)

set(HEXZERO_SANITIZE OFF CACHE STRING "ON for AddressSanitizer and UBSan, thread for ThreadSanitizer")
option(HEXZERO_CHECKS "Build the programs in tests/native in place of the Python module" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

if(MSVC)
  message(FATAL_ERROR "hexzero needs GCC 12 or Clang 16, or later. On Windows, use WSL.")
endif()

find_package(Threads REQUIRED)

include_directories(${CMAKE_CURRENT_SOURCE_DIR})
add_compile_options(-Wall -Wextra -Wno-psabi -fno-math-errno)
if(HEXZERO_SANITIZE STREQUAL "thread")
  add_compile_options(-O1 -g1 -fsanitize=thread)
  add_link_options(-fsanitize=thread)
elseif(HEXZERO_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # NumPy's own baseline. Anything newer is chosen at run time.
  add_compile_options(-msse4.2 -mpopcnt)
endif()

add_subdirectory(kernels)

file(GLOB sources CONFIGURE_DEPENDS bots/*.cpp games/*.cpp graph/*.cpp search/*.cpp selfplay/*.cpp
  tactics/*.cpp)
add_library(engine OBJECT ${sources})
target_link_libraries(engine PUBLIC kernels)

if(HEXZERO_CHECKS)
  add_subdirectory(../tests/native checks)
  return()
endif()

set(PYBIND11_FINDPYTHON ON)
find_package(pybind11 CONFIG REQUIRED)
file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${bindings})
target_link_libraries(_core PRIVATE engine)

# pybind11 itself takes most of each binding's time to compile, so they are compiled as one.
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
if(HEXZERO_SANITIZE)
  target_compile_options(_core PRIVATE -O0) # optimising them takes longer than their tests
endif()

install(TARGETS _core LIBRARY DESTINATION hexzero)

# An editable install reads these from the checkout, so that edits take effect.
if(NOT SKBUILD_STATE STREQUAL "editable")
  install(DIRECTORY ../configs ../checkpoints ../docs DESTINATION hexzero/bundled)
  install(FILES ../README.md ../CHANGELOG.md DESTINATION hexzero/bundled)
  if(EXISTS ${PROJECT_SOURCE_DIR}/../.git) # for run.json
    execute_process(COMMAND git describe --always --dirty --abbrev=40 --exclude=*
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_FILE ${PROJECT_BINARY_DIR}/COMMIT)
    install(FILES ${PROJECT_BINARY_DIR}/COMMIT DESTINATION hexzero/bundled)
  endif()
endif()
