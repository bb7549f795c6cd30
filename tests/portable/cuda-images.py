#!/usr/bin/env python3
"""cuda-images.py PROGRAM: prints, for each fat binary in PROGRAM, the GPUs for which it has machine code."""

import re
import struct
import sys
from pathlib import Path

MACHINE_CODE = 2
program = Path(sys.argv[1]).read_bytes()
for found in re.finditer(re.escape(struct.pack("<IHH", 0xBA55ED50, 1, 16)), program):
    at = found.end() + 8
    end, gpus = at + struct.unpack_from("<Q", program, found.end())[0], []
    while at < end:
        kind, header, size, gpu = struct.unpack_from("<H2xIQ12xI", program, at)
        gpus += [gpu] if kind == MACHINE_CODE else []
        at += header + size
    print(*sorted(gpus))
