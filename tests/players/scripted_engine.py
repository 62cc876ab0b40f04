"""An HTP engine that takes the first empty cell, or misbehaves as its first argument says."""

import os
import subprocess
import sys
import time

mode, pid_file = sys.argv[1:]
helper = subprocess.Popen(["sleep", "600"], stdout=subprocess.DEVNULL)
with open(pid_file, "a") as file:  # noqa: PTH123
    print(os.getpid(), helper.pid, file=file)

empty = []
for line in sys.stdin:
    command, *words = line.split()
    reply = "= "
    if command == "boardsize":
        empty = [
            f"{chr(97 + x)}{y + 1}" for x in range(int(words[0])) for y in range(int(words[0]))
        ]
    elif command == "play":
        empty.remove(words[1])
    elif command == "param_game":
        reply = "? unknown command"
    elif command == "genmove":
        if mode == "crash":
            os.abort()
        if mode == "hang":
            time.sleep(600)
        while mode == "flood":
            sys.stderr.write("x" * 65536)
        while mode == "endless":
            sys.stdout.write("= " * 65536)
        if mode == "chatty":
            sys.stderr.write("x" * 300_000)
        answers = {
            "nonsense": "\xff hello",
            "illegal": "= z99",
            "refuse": "? no",
            "resign": "= resign",
        }
        reply = answers.get(mode) or f"= {empty.pop(0).upper()}"
    sys.stdout.write(f"{reply}\r\n\r\n")
    sys.stdout.flush()
