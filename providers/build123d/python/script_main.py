"""The process of one script. It reads a job, confines itself, runs the code, and writes two lines of JSON."""

import json
import os
import sys
from pathlib import Path


def main() -> None:
    # The engine starts Python isolated from the user's settings, which also leaves this folder off the path.
    sys.path.insert(0, str(Path(__file__).resolve().parent))
    import confinement

    job = json.load(sys.stdin)
    confinement.end_with(job["server"])
    os.chdir(job["folder"])
    messages = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    # Imported while Python can still cache its bytecode. None of the caller's code or shapes is touched yet.
    import scripting

    confinement.limit(job["seconds"], job["memory_bytes"], job["file_bytes"])
    try:
        confinement.confine(Path(job["folder"]), Path(job["witness"]))
        unconfined = None
    except confinement.UnconfinedError as error:
        unconfined = str(error)
    print(json.dumps({"unconfined": unconfined}), file=messages, flush=True)
    if unconfined is None or job["confinement"] == "where_possible":
        end = scripting.run(job["script"], job["seconds"], job["most_shapes"])
        print(json.dumps(end), file=messages, flush=True)
    # The script's threads and exit handlers are not waited for.
    os._exit(0)


if __name__ == "__main__":
    main()
