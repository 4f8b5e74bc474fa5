"""A script for gdb. It runs the program, and compares each stack in $PROBE with gdb's of that call.

The last line that it prints has how many were the same, and how many calls there were.
"""
import collections
import functools
import json
import os
import subprocess

import gdb

PROBE = os.environ["PROBE"]
FIXED_ADDRESS = 0x400000
expected = collections.defaultdict(list)


@functools.cache
def symbols(path):
    table = subprocess.check_output(["nm", "-DS", "--defined-only", "--without-symbol-versions", path], text=True)
    rows = [line.split() for line in table.splitlines()]
    return [(int(row[0], 16), int(row[1], 16), row[3]) for row in rows if len(row) == 4]


@functools.cache
def spellings(address):
    """The names of the symbols that hold it; or else its file, and its address as linked."""
    for line in gdb.execute("info proc mappings", to_string=True).splitlines():
        words = line.split()
        if len(words) != 6 or not words[0].startswith("0x"):
            continue
        start, end, offset = (int(words[i], 16) for i in (0, 1, 3))
        if offset == 0:
            linked = address - (0 if start == FIXED_ADDRESS else start)
        if start <= address < end:
            names = {name for low, size, name in symbols(words[5]) if low <= linked < low + size}
            return names or {f"[{os.path.basename(words[5])}+{linked:#x}]"}
    return set()


class Tracer(gdb.Breakpoint):
    def stop(self):
        frames, frame = [], gdb.newest_frame()
        while frame:
            frames.insert(0, spellings(frame.pc() - 1))
            frame = frame.older()
        expected[gdb.selected_thread().ptid[1]].append(frames)
        return False


def run():
    for setting in ["backtrace past-main on", "backtrace past-entry on", "breakpoint pending on"]:
        gdb.execute("set " + setting)
    gdb.execute("handle all nostop noprint pass", to_string=True)
    gdb.execute("tbreak __libc_start_main")
    gdb.execute("run")
    open(PROBE + "/log", "w").close()

    # The first instruction has the uprobe. gdb reads the one that it has replaced from the file.
    gdb.execute("set trust-readonly-sections on")
    entry = int(gdb.parse_and_eval("(long)&" + PROBE.split("/")[-2]))
    second = gdb.selected_inferior().architecture().disassemble(entry, count=2)[1]["addr"]
    Tracer(f"*{second}")
    # gdb can fail on threads that vanish, so the program is not left to end.
    gdb.execute("tbreak *exit")
    gdb.execute("continue")


def is_same(frames, theirs):
    return len(frames) == len(theirs) and all(frame in names for frame, names in zip(frames, theirs))


def compare():
    recorded, same, calls = collections.defaultdict(list), 0, 0
    for event in map(json.loads, open(PROBE + "/log.json")):
        recorded[event["tid"]].append(event["stack"].split(";"))
    for thread in recorded.keys() | expected.keys():
        ours, theirs = recorded[thread], expected[thread]
        # A thread can have been stopped between the two instructions.
        calls += max(len(theirs), len(ours) - 1)
        for pair in zip(ours, theirs):
            same += is_same(*pair)
            if not is_same(*pair):
                print(pair[0], "is not", pair[1])
    print(same, calls)


run()
compare()
