"""Coverage-guided fuzzing: `python -m tests.fuzz.atheris_run [seconds]`.

An input that fails is saved in a temporary folder; pass its path in place of the seconds to
run it again.
"""

import json
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["mycomodel"]):
    from tests.fuzz import mutations
    from tests.fuzz.checks import STATUSES, check_decoder, check_parser
    from tests.support import sse
    from tests.support.replies import SPEAKERS

PREAMBLE = 6  # The bytes that choose the protocol, the mode, the status and three cuts.


def check(data):
    protocol, mode, status, *cuts = data[:PREAMBLE].ljust(PREAMBLE, b"\0")
    speaker, body = SPEAKERS[protocol % len(SPEAKERS)], data[PREAMBLE:]
    if mode % 2:
        choose = atheris.FuzzedDataProvider(body).ConsumeIntInRange
        body = mutations.spoiled(speaker, lambda options: options[choose(0, len(options) - 1)])
    check_parser(body, cuts)
    check_decoder(speaker.protocol, body, cuts, STATUSES[status] if status < len(STATUSES) else 200)


def write_seeds(folder):
    for number, speaker in enumerate(SPEAKERS):
        bodies = [sse(*events) for events in mutations.streams(speaker)]
        bodies += [json.dumps(document).encode() for document in mutations.documents(speaker)]
        seeds = [(0, body) for body in bodies] + [(1, bytes(range(32)))]
        for count, (mode, body) in enumerate(seeds):
            (folder / f"{number}-{count}").write_bytes(bytes([number, mode, 0, 1, 9, 99]) + body)


def main(argument="120"):
    if argument.isdigit():
        folder = Path(tempfile.mkdtemp(prefix="mycomodel-fuzz-"))
        write_seeds(folder)
        seconds = max(int(argument), 1)  # Zero would mean no limit.
        flags = [f"-max_total_time={seconds}", f"-artifact_prefix={folder}/", str(folder)]
    else:
        flags = [argument]
    atheris.Setup([sys.argv[0], "-timeout=10", "-max_len=8192", *flags], check)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
