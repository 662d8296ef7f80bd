"""Trains the change map's network. Only the second step needs PyTorch.

    python -m tools.training.change_map windows FOLDER --strokes strokes_background_small1.zip --seed 0
    python -m tools.training.change_map train FOLDER

The strokes are Omniglot's. `materials.py` names the Debian packages of typefaces and pictures that it needs.
"""

import argparse
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from spotter.imaging.resolution import INK_DPI
from spotter.verification.network import CELL, LAYERS, MODEL, WINDOW, Label

_EACH_PAGE = 24
_SHARD = 12_000
_STEPS = 32  # Of a stored input to each unit, which keeps it in a byte.


def make_windows(folder: Path, strokes: Path, seed: int, shards: int) -> None:
    from tools.training.materials import real_page, typeset_page
    from tools.training.windows import make_window

    cv2.setNumThreads(1)
    folder.mkdir(parents=True, exist_ok=True)
    for shard in range(shards):
        rng = np.random.default_rng([seed, shard])
        windows = np.empty((_SHARD, *WINDOW, 2), np.int8)
        labels = np.empty((_SHARD, WINDOW[0] // CELL, WINDOW[1] // CELL), np.uint8)
        page = typeset_page(rng, 2 * INK_DPI)
        for start in range(0, _SHARD, _EACH_PAGE):
            # The map is made at half size for coarse views, and slides and headings have large print.
            scale = rng.choice(
                [rng.uniform(0.8, 1.25), rng.uniform(0.45, 0.8), rng.uniform(1.25, 4.5)], p=[0.6, 0.17, 0.23]
            )
            make = real_page if scale < 1.25 and rng.random() < 0.6 else typeset_page
            other, page = page, make(rng, 2 * INK_DPI * scale)
            for n in range(start, start + _EACH_PAGE):
                window, labels[n] = make_window(page, other, scale, strokes, rng)
                windows[n] = np.rint(window * _STEPS).clip(-127, 127)
        np.savez(folder / f"{seed}-{shard}.npz", windows=windows, labels=labels)


def train(folder: Path, steps: int, threads: int, resume: bool) -> None:
    import torch
    from torch import nn

    class Network(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.layers, depth = nn.ModuleList(), 2
            for channels, side, stride, dilation in LAYERS:
                padding = tuple((each * (side - 1) + 1 - stride) // 2 for each in dilation)
                convolution = nn.Conv2d(depth, channels, side, stride, padding, dilation, bias=False)
                self.layers.append(
                    nn.Sequential(convolution, nn.BatchNorm2d(channels), nn.ReLU(inplace=True))
                )
                depth = channels
            self.context, self.head = nn.Linear(depth, depth, bias=False), nn.Conv2d(depth, len(Label), 1)

        def forward(self, x: torch.Tensor) -> torch.Tensor:
            for n, layer in enumerate(self.layers):
                x = layer(x) if LAYERS[n].stride > 1 else x + layer(x)
                if LAYERS[n].stride == 1 and LAYERS[n - 1].stride > 1:
                    x = x + self.context(x.mean((2, 3)))[:, :, None, None]
            return self.head(x)

    torch.manual_seed(0)
    torch.set_num_threads(threads)
    shards = [dict(np.load(path)) for path in sorted(folder.glob("*.npz"))]
    network, checkpoint, rng = (
        Network().to(memory_format=torch.channels_last),
        folder / "network.pt",
        np.random.default_rng(steps),
    )
    if resume:
        network.load_state_dict(torch.load(checkpoint))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 3e-3 if resume else 6e-3, total_steps=steps, pct_start=0.08
    )
    losses, weights = [], torch.ones(len(Label))
    weights[Label.SAME] = 0.5  # Most cells are the same, and the decision has its own prior.
    for step in range(steps):
        shard, rows = shards[rng.integers(len(shards))], rng.integers(_SHARD, size=48)
        windows = torch.from_numpy(shard["windows"][rows]).permute(0, 3, 1, 2) / _STEPS
        with torch.autocast("cpu", torch.bfloat16):
            scores = network(windows)
        loss = nn.functional.cross_entropy(
            scores.float(), torch.from_numpy(shard["labels"][rows]).long(), weights, ignore_index=255
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 500 == 499:
            print(f"step {step + 1}: loss {np.mean(losses[-500:]):.4f}", flush=True)
    torch.save(network.state_dict(), checkpoint)
    arrays = {
        "context": network.context.weight.T,
        "head": network.head.weight[..., 0, 0].T,
        "head_bias": network.head.bias,
    }
    for n, (convolution, norm, _) in enumerate(network.eval().layers):
        folded = nn.utils.fuse_conv_bn_eval(convolution, norm)
        arrays |= {f"weight{n}": folded.weight.permute(2, 3, 1, 0).flatten(0, 2), f"bias{n}": folded.bias}
    halves: dict[str, Any] = {
        name: np.ascontiguousarray(a.detach().numpy(), np.float16) for name, a in arrays.items()
    }
    np.savez_compressed(MODEL, **halves)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=("windows", "train"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--strokes", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--shards", type=int, default=16, help=f"of {_SHARD} windows each")
    parser.add_argument("--steps", type=int, default=40_000)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--resume", action="store_true", help="start from the folder's last weights")
    args = parser.parse_args()
    if args.step == "windows":
        make_windows(args.folder, args.strokes, args.seed, args.shards)
    else:
        train(args.folder, args.steps, args.threads, args.resume)


if __name__ == "__main__":
    main()
