"""Fusion's event loop. Each line of input is code for a person's part, whose last line gives the answer."""

import json
import os
import sys
import threading
import traceback
from functools import partial
from pathlib import Path

PROVIDERS = Path(__file__).resolve().parents[3]
sys.path += [str(PROVIDERS / "build123d/python"), str(PROVIDERS / "remote/python")]
answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)

import person  # noqa: E402


def act(line):
    *steps, last = json.loads(line).strip().split("\n")
    try:
        exec("\n".join(steps), vars(person))
        answer = json.dumps({"result": eval(last, vars(person))}, default=lambda it: type(it).__name__)
    except Exception:
        answer = json.dumps({"error": traceback.format_exc()})
    print(answer, file=answers, flush=True)


def listen():
    for line in sys.stdin:
        person.app._queue.put(partial(act, line))
    os._exit(0)


threading.Thread(target=listen, daemon=True).start()
while True:
    person.app._queue.get()()
    assert person.state.journal is None, "a transaction was left open across events"
