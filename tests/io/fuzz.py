"""Feed damaged files to each parser, and report anything but a result or a clear error.

    python -m tests.io.fuzz [--seconds 300] [--seed 0] [PARSER ...]

It runs under caps on memory and on the time of one case, so it needs Linux or macOS. Each failing input is kept in the
folder that it prints; so is the current one, in case the interpreter itself dies.
"""

import argparse
import io
import random
import shutil
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

import numpy as np
import scipy.io
import soundfile

from ortolan.core.errors import OrtolanError
from ortolan.core.syllables import Annotation, State, Syllable
from ortolan.io.export.manifest import MANIFEST_NAME
from ortolan.io.export.writing import ExportItem, write_annotations
from ortolan.io.formats.registry import FORMATS
from tests.support.annotations import INFO, confirmed, export, proposed, read
from tests.support.audio import open_audio
from tests.support.corpus import SHARED
from tests.support.exports import losses

PARSERS = {
    "mat": ["notmat", "yarden"],
    "audio": ["audio", "evtaf"],
    "csv": ["csv", "simple-seq", "generic-seq", "das", "warbler"],
    "textgrid": ["textgrid"],
    "raven": ["raven", "raven-combined"],
    "elan": ["elan"],
    "sonic-visualiser": ["sonic-visualiser"],
    "detectors": ["detectors"],
    "audacity": ["audacity"],
    "htk": ["htk", "mlf"],
    "koumura": ["koumura"],
    "manifest": ["manifest"],
}
MEMORY_BYTES = 2 << 30
CASE_SECONDS = 5
REC = (
    b"File created: Fri, Mar 23, 2012, 08:21:17\nADFREQ = 32000\nChans = 2\nSamples = 100\n12.5 msec : FB : Templ = 0\n"
)
TOKENS = [
    *(bytes([byte]) for byte in b"\t\n\r,;\"'\\<>&-.0 \0\xff!#[]"),
    *(b"nan", b"inf", b"1e999", b"-1", b"9" * 30, b"1e308", b"///", b"\n.\n", b"null", b"[]", b"{}", b"\xff\xfe"),
    *(
        b"\xff\xff\xff\x7f",
        b"\xff\xff\xff\xff",
        b"\0\0\0\0",
        b"\x0e\0\0\0",
        b"\x01\0\0\0",
        b"../",
        b"1:2:3",
        b"\xc2\xb2",
    ),
]
SONG = [
    confirmed(0.1, 0.2, "a", band_hz=(500.0, 8000.0)),
    proposed(0.15, 0.4, 'é "b"'),
    Syllable(0.5, 0.6, pinned=True),
    confirmed(0.7, 0.7, "NA"),
    Syllable(0.8, 0.9, state=State.REJECTED),
]
SONGS = ExportItem(
    "x.wav", INFO, Annotation(tuple(SONG), ((0, 0.3),), tiers={"songs": Annotation((confirmed(0.1, 0.4, "S"),))})
)


def mat_bytes(variables):
    buffer = io.BytesIO()
    scipy.io.savemat(buffer, variables)
    return buffer.getvalue()


def generated(kind, folder):
    """(name, content) of sound files of one kind. The MATLAB ones are uncompressed, so that damage reaches inside."""
    if kind == "audio":
        for format, subtype in [("WAV", "PCM_24"), ("WAVEX", "FLOAT"), ("RF64", "PCM_16")]:
            buffer = io.BytesIO()
            soundfile.write(buffer, np.zeros((20, 2)), 32000, subtype, format=format)
            guano = b"GUANO|Version: 1.0\nTE: 10\nTimestamp: 2024-05-01T06:00:00\n "
            yield "x.wav", buffer.getvalue() + b"guan" + len(guano).to_bytes(4, "little") + guano
    elif kind == "evtaf":
        yield "x.rec", REC
    elif kind == "detectors":
        yield "x.json", b'{"onset": [0.2, 0.5], "offset": [0.3, 0.7], "cluster": ["a", 2], "sr": 8000}'
        yield "x.txt", b"0\t3.0\tT t, Wren\t0.66\n3.0\t6.0\tT t, Wren\t0.5\n"
        yield "x.csv", b"1;0,5;0,6;a;x.wav\n2;1,5;1,6;b;x.wav\n"
        yield "x.csv", b'"clip","onset_ms","duration","group"\n"x","1,250",50,1\n"x",900,50,NA\n'
        yield "id.csv", b"FOLDER,IN FILE,CHANNEL,OFFSET,DURATION,Fmin,Fmax,AUTO ID,MANUAL ID\na,x.wav,0,1,2,5,9,b,c\n"
    elif kind == "yarden":
        keys, elements = np.empty((1, 1), object), np.empty((1, 1), object)
        keys[0, 0] = "x.wav"
        elements[0, 0] = {"segFileStartTimes": [0.1, 0.3], "segFileEndTimes": [0.2, 0.4], "segType": [1, -1], "fs": 1e4}
        yield "bird.mat", mat_bytes({"keys": keys, "elements": elements})
    else:
        file, *_ = export("audacity" if kind == "manifest" else kind, [SONGS], folder / kind)
        file = file.with_name(MANIFEST_NAME) if kind == "manifest" else file
        yield file.name, file.read_bytes()
    if kind == "notmat":
        lab = {"pitch": [1.0, 2.0], "about": {"bird": "x", "days": np.array(["a", 1], object)}}
        yield "x.wav.not.mat", mat_bytes({"onsets": [1.0, 3.0], "offsets": [2.0, 4.0], "labels": "ab", **lab})


def seeds(parser, folder):
    found = [seed for kind in PARSERS[parser] for seed in generated(kind, folder)]
    suffixes = {Path(name).suffix for name, _ in found}
    samples = [
        ("x.wav.not.mat" if path.name.endswith(".not.mat") else "x" + path.suffix, path.read_bytes())
        for kind in PARSERS[parser]
        for path in sorted((SHARED / "formats" / kind).rglob("*"))
        if path.suffix in suffixes and path.stat().st_size < 20_000
    ]
    return found * max(1, len(samples) // len(found)) + samples


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        at = rng.randrange(min(len(data), rng.choice([100, 1000, 1 << 30])) + 1)
        size, token = rng.choice([1, 2, 4, 8, 40]), rng.choice(TOKENS)
        match rng.randrange(12):
            case 0:
                del data[at:]
            case 1 | 2:
                del data[at : at + size]
            case 3 | 4:
                data[at:at] = token
            case 5 | 6 | 7:
                data[at : at + len(token)] = token
            case 8:
                data[at:at] = data[at : at + size] * rng.choice([1, 1, 3, 50, 3000])
            case _:
                data[at : at + 1] = bytes([rng.choice([rng.randrange(20), rng.randrange(256)])])
    return bytes(data)


def attempt(path, rng):
    """Use the file as the product would. What was read must also be fit to export."""
    if path.suffix in (".wav", ".rec"):
        open_audio(path.with_suffix(".cbin") if path.suffix == ".rec" else path).read()
        return
    target = path.with_name("x.txt") if path.name == MANIFEST_NAME else path
    reading = read(target, rng.choice([("x.wav",), ("x.wav",), ()]))
    if reading and FORMATS[reading.format].writable and rng.random() < 0.1:
        items = [
            ExportItem("x.wav", INFO, found)
            for found in [*reading.annotations.values(), *reading.unpaired.values()][:1]
        ]
        losses(reading.format, items)
        write_annotations(reading.format, items, path.parent.parent / "out", overwrite=True)


def fuzz(parser, folder, rng, go_on):
    """Run cases while `go_on(count)`. Returns how many ran and were refused, and each distinct failure."""
    inputs, work = seeds(parser, folder / "seeds"), folder / parser
    work.mkdir()
    (work / "x.cbin").write_bytes(bytes(400))
    if parser == "manifest":
        shutil.copy(folder / "seeds" / "manifest" / "x.txt", work)
    count, refused, failures = 0, 0, {}
    while go_on(count):
        name, data = rng.choice(inputs)
        (work / name).write_bytes(damaged(data, rng))
        count += 1
        try:
            attempt(work / name, rng)
        except OrtolanError:
            refused += 1
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            key = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
            if key not in failures:
                failures[key] = shutil.copy(work / name, folder / f"{parser}-{count}-{name}"), traceback.format_exc(-4)
    return count, refused, failures


def main():
    import resource

    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("parsers", nargs="*", default=list(PARSERS), help=", ".join(PARSERS))
    options.add_argument("--seconds", type=float, default=300)
    options.add_argument("--seed", type=int, default=0)
    args = options.parse_args()
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))

    def too_slow(*_):
        raise RuntimeError(f"one case took over {CASE_SECONDS} s")

    signal.signal(signal.SIGPROF, too_slow)
    folder, failed = Path(tempfile.mkdtemp(prefix="ortolan-fuzz-")), False
    print(f"Inputs are kept in {folder}", flush=True)
    for parser in args.parsers:
        deadline, start_s = time.monotonic() + args.seconds, time.process_time()

        def go_on(count, deadline=deadline):
            signal.setitimer(signal.ITIMER_PROF, CASE_SECONDS)
            return time.monotonic() < deadline

        count, refused, failures = fuzz(parser, folder, random.Random(args.seed), go_on)
        cpu_s = time.process_time() - start_s
        print(
            f"{parser}: {count} cases in {cpu_s:.0f} s of CPU, {refused} refused, {len(failures)} failures", flush=True
        )
        for key, (kept, trace) in failures.items():
            print(f"  {key}, on {kept}\n{trace}", flush=True)
        failed |= bool(failures)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
