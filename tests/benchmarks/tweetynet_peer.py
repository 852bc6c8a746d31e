"""TweetyNet from the vak package, as whole commands. It runs in vak's own environment, without Ortolan.

    tweetynet_peer.py train FOLDER MODEL HOP       songs to train on, and two more in FOLDER/validation
    tweetynet_peer.py label FOLDER MODEL OUT HOP

A plain loop spares it vak's dataset step: FFT 512, windows of 88 frames, hidden size 256, batches of 8, Adam
at 0.001, validation every 50 steps with a patience of 4, a majority vote, and segments of at least 20 ms.
"""

import csv
import sys
from pathlib import Path

import numpy as np
import soundfile
import torch
from vak.nets import TweetyNet

HOP, WINDOW = int(sys.argv[-1]), 88


def spectrogram(path):
    samples, rate_hz = soundfile.read(path, dtype="float32")
    spectra = torch.stft(torch.from_numpy(samples), 512, HOP, window=torch.hann_window(512), return_complex=True)
    return torch.log10(spectra.abs() + 1e-6), HOP / rate_hz


def audio_in(folder):
    return [path for path in folder.glob("[!.]*") if path.suffix in (".wav", ".flac")]


def songs(folder):
    for path in sorted(audio_in(folder)):
        with Path(f"{path}.csv").open() as file:
            yield *spectrogram(path), list(csv.DictReader(file))


def targets(frames, step_s, rows, types):
    classes = torch.zeros(frames.shape[1], dtype=torch.long)
    for row in rows:
        if row["label"] in types:
            start, stop = (round(float(row[edge]) / step_s) for edge in ("onset_s", "offset_s"))
            classes[start:stop] = types.index(row["label"]) + 1
    return classes


def classify(net, frames, mean, spread):
    padded = torch.nn.functional.pad((frames - mean) / spread, (0, -frames.shape[1] % WINDOW))
    windows = padded.unfold(1, WINDOW, WINDOW).permute(1, 0, 2)[:, None]
    with torch.inference_mode():
        return torch.cat([net.eval()(part).argmax(1).ravel() for part in windows.split(16)])[: frames.shape[1]]


def train(folder, model):
    torch.manual_seed(0)
    taught, held = list(songs(folder)), list(songs(folder / "validation"))
    types = sorted({row["label"] for *_, rows in taught for row in rows})
    frames, classes = torch.cat([song[0] for song in taught], 1), torch.cat([targets(*song, types) for song in taught])
    mean, spread = frames.mean(1, keepdim=True), frames.std(1, keepdim=True)
    net, scaled = TweetyNet(len(types) + 1, num_freqbins=257, hidden_size=256), (frames - mean) / spread
    optimiser, best, patience = torch.optim.Adam(net.parameters(), 1e-3), 0.0, 4
    while patience:
        for _ in range(50):
            picks = torch.randint(len(classes) - WINDOW, (8, 1)) + torch.arange(WINDOW)
            loss = torch.nn.functional.cross_entropy(
                net.train()(scaled[:, picks].permute(1, 0, 2)[:, None]), classes[picks]
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        score = (
            torch.cat([classify(net, song[0], mean, spread) == targets(*song, types) for song in held]).float().mean()
        )
        best, patience = (score, 4) if score > best else (best, patience - 1)
        if patience == 4:
            torch.save((net.state_dict(), mean, spread, types), model)


def label(folder, model, out):
    weights, mean, spread, types = torch.load(model)
    net = TweetyNet(len(types) + 1, num_freqbins=257, hidden_size=256)
    net.load_state_dict(weights)
    out.mkdir()
    for path in audio_in(folder):
        frames, step_s = spectrogram(path)
        classes = classify(net, frames, mean, spread).numpy()
        runs = np.flatnonzero(np.diff(classes > 0, prepend=False, append=False)).reshape(-1, 2)
        rows = [
            (start * step_s, stop * step_s, types[np.bincount(classes[start:stop]).argmax() - 1])
            for start, stop in runs
            if (stop - start) * step_s >= 0.02
        ]
        with (out / f"{path.name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("onset_s", "offset_s", "label"), *rows])


if __name__ == "__main__":
    {"train": train, "label": label}[sys.argv[1]](*map(Path, sys.argv[2:-1]))
