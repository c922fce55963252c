// Runs in a worker, after Emscripten's output. Passes each request to a function of exports.cpp.

const loading = loadLibrary();

function call(library, name, request) {
  // Half of a surrogate pair has no UTF-8.
  const whole = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
  const pointer = library.stringToNewUTF8(JSON.stringify(request, whole));
  const reply = library.UTF8ToString(library[`_${name}`](pointer));
  library._free(pointer);
  return JSON.parse(reply);
}

onmessage = async ({ data: { name, request } }) => {
  try {
    postMessage(call(await loading, name, request));
  } catch (error) {
    postMessage({ error: `WebAssembly failed: ${error.message}`, broken: true });
  }
};
