# Writes PAGE: page/index.html with each @name@ filled in. A page that is opened from a file may not
# load another, so all goes into one. LIBRARY is Emscripten's output.
cmake_minimum_required(VERSION 3.25)
set(parts "${CMAKE_CURRENT_LIST_DIR}/page")

file(READ "${LIBRARY}" library_js)
file(READ "${CMAKE_CURRENT_LIST_DIR}/../lab/food.txt" food_txt)
foreach(part style.css worker.js dom.js engine.js row_panel.js schema_panel.js)
  string(MAKE_C_IDENTIFIER ${part} name)
  file(READ "${parts}/${part}" ${name})
endforeach()

file(READ "${parts}/index.html" html)
string(CONFIGURE "${html}" html @ONLY)
file(WRITE "${PAGE}" "${html}")
