"""Calls an authored tool's main(input), and writes the value to descriptor 3."""

import json
import os
import sys
import traceback


def import_from_memory():
    """Puts memory last on the path, without the names that Python's own modules try."""
    reserved = {"org", *getattr(sys, "stdlib_module_names", ())}
    finder = sys.path_hooks[-1]("/workspace")
    find = finder.find_spec
    finder.find_spec = lambda name, target=None: None if name in reserved else find(name, target)
    sys.path_importer_cache["/workspace"] = finder
    sys.path[:] = ["/run/code", *sys.path, "/workspace"]


def run():
    import authored_tool

    if not callable(getattr(authored_tool, "main", None)):
        sys.exit("The tool must define main(input) at its top level.")
    with open("/run/code/input.json", encoding="utf-8") as source:
        value = authored_tool.main(json.load(source))
    if hasattr(value, "__await__"):
        import asyncio  # slow to load, and most tools do without

        async def wait(awaitable):
            return await awaitable

        value = asyncio.run(wait(value))
    try:
        return json.dumps(value, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
    except (TypeError, ValueError) as error:
        sys.exit(f"The tool's value is not JSON: {error}")


def main():
    os.set_inheritable(3, False)
    try:
        text = run()
    except Exception as error:
        # Only the last lines are quoted, so they should not be this file's.
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename == __file__:
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        sys.exit(1)
    with open(3, "w", encoding="utf-8", errors="replace") as out:
        out.write(text)


import_from_memory()
if __name__ == "__main__":  # multiprocessing loads this file again in its workers
    main()
