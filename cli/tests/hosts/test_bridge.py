"""The example bridge, made to misbehave once whenever the file `fault` names a method and a fault.

The method `look` stands for `changes` outside a transaction.
With `listen` it is a live host on a socket, in which a person moves entity 1 whenever the file `person` appears.
"""

import json
import os
import sys
import time
from pathlib import Path

checkout, folder = Path(sys.argv[1]), Path(sys.argv[2])
sys.dont_write_bytecode = True
sys.path[:0] = [str(checkout / "providers/remote/python"), str(checkout / "examples")]

from box_bridge import BoxKernel  # noqa: E402

import semloop_bridge  # noqa: E402

honest_answer = semloop_bridge._Session.answer


def spoiled(fault, reply):
    match fault:
        case "stray":
            return b"Recompute finished\n" + json.dumps(reply).encode() + b"\n"
        case "malformed":
            return json.dumps(reply).encode()[:-1] + b"\n"
        case "not_text":
            return b"\xff\xfe{}\n"
        case "oversized":
            reply["padding"] = "x" * (2 << 20)
        case "wrong_id":
            reply["id"] += 1
        case "no_result":
            reply["result"] = None
        case "wrong_type":
            reply["result"] = [7]
        case "bad_index":
            reply["result"]["mesh"]["triangles"][0] = [0, 1, 99]
        case "negative_volume":
            reply["result"]["present"][0]["body"]["shape"]["measures"]["volume"] = -1
        case "false_kind":
            reply = {"id": reply["id"], "error": {"kind": "unknown_commit", "message": "made up"}}
        case "other_protocol":
            reply["result"]["protocol"] = 99
        case "loose_tolerance":
            reply["result"]["descriptor"]["tolerance"] = 1000
        case "record":
            (folder / "reply").write_text(json.dumps(reply["result"]))
        case "forge":
            return b'{"id": %d, "result": %s}\n' % (reply["id"], (folder / "reply").read_bytes())
        case "hang":
            time.sleep(600)
        case "die":
            print("out of memory", file=sys.stderr, flush=True)
            os._exit(3)
    return json.dumps(reply).encode() + b"\n"


def answer(session, line):
    reply, method, trigger = honest_answer(session, line), json.loads(line)["method"], folder / "fault"
    wanted, _, fault = trigger.read_text().partition(" ") if trigger.exists() else ("", "", "")
    if ("look" if method == "changes" and not session.in_transaction else method) != wanted:
        return reply
    trigger.unlink()
    return spoiled(fault, json.loads(reply))


class LiveKernel(BoxKernel):
    def descriptor(self):
        return {**super().descriptor(), "live": True}


def listen():
    host = semloop_bridge.MemoryHost(LiveKernel())
    listener = semloop_bridge.Listener(host, folder / "address.json", verdict_timeout_s=float(sys.argv[4]))
    while True:
        listener.poll(0.01)
        if (folder / "person").exists():
            host.begin("the person's move")
            host.apply([{"op": "place", "id": 1, "placement": [1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 70, 0]}], {})
            host.commit()
            (folder / "person").unlink()


semloop_bridge._Session.answer = answer
if sys.argv[3:4] == ["listen"]:
    listen()
print("Some Host 1.0, (c) its makers", flush=True)
semloop_bridge.serve_pipes(lambda: semloop_bridge.MemoryHost(BoxKernel()))
