"""Coverage-guided fuzzing: `python -m tests.fuzz.atheris_run [seconds]`.

An input that fails is saved in a temporary folder; pass its path in place of the seconds to
run it again.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["mycomodel"]):
    from mycomodel.testing.fake.converse.frames import frame
    from tests.fuzz import mutations
    from tests.fuzz.checks import STATUSES, check_decoder, check_framings
    from tests.fuzz.seeds import CONVERSE, SEEDS, frame_parts

PREAMBLE = 6  # The bytes that choose the protocol, the mode, the status and three cuts.
AS_IT_IS, AS_CHOICES, AS_FRAMES = MODES = range(3)
# No fuzzer guesses a checksum, so frames are made from the bytes between these marks.
NEXT_FRAME, PAYLOAD = b"\x1e", b"\x1f"


def check(data):
    protocol, mode, status, *cuts = data[:PREAMBLE].ljust(PREAMBLE, b"\0")
    seeds, body = SEEDS[protocol % len(SEEDS)], data[PREAMBLE:]
    if mode % len(MODES) == AS_CHOICES:
        choose = atheris.FuzzedDataProvider(body).ConsumeIntInRange
        body = mutations.spoiled(seeds, lambda options: options[choose(0, len(options) - 1)])
    elif mode % len(MODES) == AS_FRAMES and seeds.protocol is CONVERSE:
        body = b"".join(frame(*each.partition(PAYLOAD)[::2]) for each in body.split(NEXT_FRAME))
    check_framings(body, cuts)
    status = STATUSES[status] if status < len(STATUSES) else 200
    check_decoder(seeds.protocol, body, cuts, status, seeds.headers_for(body))


def write_seeds(folder):
    for number, seeds in enumerate(SEEDS):
        inputs = [(AS_IT_IS, body) for body in seeds.bodies()] + [(AS_CHOICES, bytes(range(32)))]
        if seeds.protocol is CONVERSE:
            for events in (*seeds.streams, seeds.failing):
                inputs.append((AS_FRAMES, NEXT_FRAME.join(map(PAYLOAD.join, frame_parts(events)))))
        for count, (mode, body) in enumerate(inputs):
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
