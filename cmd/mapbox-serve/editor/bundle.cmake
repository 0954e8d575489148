# usage: cmake -DPACKAGE=DIR -DGLOBAL=NAME -DOUTPUT=FILE -P bundle.cmake
#
# Joins the main CommonJS module of the package in DIR, and the modules that it requires by
# relative paths, into one script that leaves the package's exports in window.NAME.
cmake_minimum_required(VERSION 3.20)

file(READ ${PACKAGE}/package.json manifest)
string(JSON main GET "${manifest}" main)
set(found ${main})
set(waiting ${main})
set(script "(function () {\nconst modules = {};\n")

while(waiting)
  list(POP_FRONT waiting module)
  file(READ ${PACKAGE}/${module} source)
  string(REGEX REPLACE "//# sourceMappingURL=[^\n]*" "" source "${source}")
  cmake_path(GET module PARENT_PATH folder)
  string(REGEX MATCHALL "require\\([\"']\\.[^\"']*[\"']\\)" calls "${source}")
  foreach(call IN LISTS calls)
    string(REGEX REPLACE "^require\\(.|(\\.js)?.\\)$" "" relative "${call}")
    cmake_path(APPEND folder ${relative}.js OUTPUT_VARIABLE needed)
    cmake_path(NORMAL_PATH needed)
    string(REPLACE "${call}" "require(\"${needed}\")" source "${source}")
    if(NOT needed IN_LIST found)
      list(APPEND found ${needed})
      list(APPEND waiting ${needed})
    endif()
  endforeach()
  string(APPEND script
         "modules[\"${module}\"] = function (module, exports, require) {\n${source}\n};\n")
endwhile()

file(WRITE ${OUTPUT} "${script}const loaded = {};
function load(name) {
    if (!loaded[name]) {
        loaded[name] = { exports: {} };
        modules[name](loaded[name], loaded[name].exports, load);
    }
    return loaded[name].exports;
}
window.${GLOBAL} = load(\"${main}\");
})();
")
