"""Trains the change map's networks: `windows`, then `patches`, and `occlusion`. Only `train` needs PyTorch.

    python -m tools.training.change_map examples windows FOLDER --strokes strokes_background_small1.zip
    python -m tools.training.change_map train windows FOLDER

The strokes are Omniglot's. `materials.py` names the Debian packages of typefaces and pictures that it needs.
"""

import argparse
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from spotter.core.arrays import Singles
from spotter.imaging.resolution import INK_DPI
from spotter.verification.network import PATCH_MIDDLE, PATCH_NETWORK, WINDOW_NETWORK, Label
from spotter.verification.occlusion import OCCLUSION_NETWORK

_NETWORKS = {
    "windows": (WINDOW_NETWORK, len(Label)),
    "patches": (PATCH_NETWORK, Label.MISSING + 1),
    "occlusion": (OCCLUSION_NETWORK, 32),
}
"""Each with the number of its outputs for a cell."""
_EACH_PAGE = 32
_SHARD = 10_000
_STEPS = 32  # Of a stored input to each unit, which keeps it in a byte.
_BATCH = 64


def _examples(patches: bool, strokes: Path, rng: Generator) -> Iterator[tuple[Singles, Any]]:
    from tools.training.materials import real_page, typeset_page
    from tools.training.patches import mine
    from tools.training.windows import make_example

    page = typeset_page(rng, 2 * INK_DPI)
    while True:
        # The map is made at half size for coarse views, and slides and headings have large print.
        scale = rng.choice(
            [rng.uniform(0.8, 1.25), rng.uniform(0.45, 0.8), rng.uniform(1.25, 4.5)], p=[0.7, 0.15, 0.15]
        )
        make = real_page if scale < 1.25 and rng.random() < 0.55 else typeset_page
        other, page = page, make(rng, 2 * INK_DPI * scale)
        for _ in range(_EACH_PAGE):
            plain = patches and rng.random() < 0.6
            example = make_example(page, other, scale, strokes, rng, plain)
            yield from mine(example, plain, rng) if patches else [(example.window(), example.labels)]


def make_examples(name: str, folder: Path, strokes: Path, seed: int, shards: int) -> None:
    from tools.training import occlusion

    cv2.setNumThreads(1)
    folder.mkdir(parents=True, exist_ok=True)
    for shard in range(shards):
        rng = np.random.default_rng([seed, shard])
        made = occlusion.examples(rng) if name == "occlusion" else _examples(name == "patches", strokes, rng)
        examples = islice(made, _SHARD)
        stored = [(np.rint(x * _STEPS).clip(-127, 127).astype(np.int8), labels) for x, labels in examples]
        inputs, labels = zip(*stored, strict=True)
        np.savez(folder / f"{seed}-{shard}.npz", inputs=np.array(inputs), labels=np.array(labels, np.uint8))


def _loss(name: str, scores: Any, labels: Any) -> Any:
    import torch
    from torch.nn import functional

    if name == "patches":
        return functional.cross_entropy(scores[..., *PATCH_MIDDLE].mean((2, 3)), labels.long())
    if name == "windows":
        weights = torch.ones(len(Label))
        weights[Label.SAME] = 0.5  # Most cells are the same, and the decision has its own prior.
        return functional.cross_entropy(scores, labels.long(), weights, ignore_index=255)
    wanted = labels / 255
    weights = 1 + 10 * wanted[:, 1:] + 2 * (wanted[:, :1] * (1 - wanted[:, :1]) > 0.01)  # Tips and outlines.
    weights = weights * torch.tensor([1, 3])[:, None, None]
    return functional.binary_cross_entropy_with_logits(functional.pixel_shuffle(scores, 4), wanted, weights)


def train(name: str, folder: Path, steps: int, threads: int, resume: bool) -> None:
    import torch
    from torch import nn

    shipped, classes = _NETWORKS[name]

    class Network(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.layers, depth = nn.ModuleList(), shards[0]["inputs"].shape[-1]
            for channels, side, stride, dilation, _ in shipped.layers:
                padding = tuple((each * (side - 1) + 1 - stride) // 2 for each in dilation)
                convolution = nn.Conv2d(depth, channels, side, stride, padding, dilation, bias=False)
                self.layers.append(
                    nn.Sequential(convolution, nn.BatchNorm2d(channels), nn.ReLU(inplace=True))
                )
                depth = channels
            self.context, self.head = nn.Linear(depth, depth, bias=False), nn.Conv2d(depth, classes, 1)

        def forward(self, x: torch.Tensor) -> torch.Tensor:
            for layer, module in zip(shipped.layers, self.layers, strict=True):
                x = module(x) if layer.stride > 1 else x + module(x)
                if layer.context:
                    x = x + self.context(x.mean((2, 3)))[:, :, None, None]
            return self.head(x)

    torch.manual_seed(0)
    torch.set_num_threads(threads)
    shards = [dict(np.load(path)) for path in sorted(folder.glob("*.npz"))]
    network, checkpoint = Network().to(memory_format=torch.channels_last), folder / "network.pt"
    if resume:
        network.load_state_dict(torch.load(checkpoint))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 2e-3 if resume else 4e-3, total_steps=steps, pct_start=0.08
    )
    losses, rng = [], np.random.default_rng(steps)
    for step in range(steps):
        shard = shards[rng.integers(len(shards))]
        rows = rng.integers(len(shard["labels"]), size=_BATCH // 2 if name == "occlusion" else _BATCH)
        inputs = torch.from_numpy(shard["inputs"][rows]).permute(0, 3, 1, 2) / _STEPS
        labels = torch.from_numpy(shard["labels"][rows])
        if name == "occlusion" and (axes := [axis for axis in (2, 3) if rng.random() < 0.5]):
            inputs, labels = inputs.flip(axes), labels.flip(axes)
        with torch.autocast("cpu", torch.bfloat16):
            scores = network(inputs)
        loss = _loss(name, scores.float(), labels)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 500 == 499:
            print(f"step {step + 1}: loss {np.mean(losses[-500:]):.4f}", flush=True)
    torch.save(network.state_dict(), checkpoint)
    arrays = {"head": network.head.weight[..., 0, 0].T, "head_bias": network.head.bias}
    if any(layer.context for layer in shipped.layers):
        arrays["context"] = network.context.weight.T
    for n, (convolution, norm, _) in enumerate(network.eval().layers):
        folded = nn.utils.fuse_conv_bn_eval(convolution, norm)
        arrays |= {f"weight{n}": folded.weight.permute(2, 3, 1, 0).flatten(0, 2), f"bias{n}": folded.bias}
    halves: dict[str, Any] = {
        key: np.ascontiguousarray(a.detach().numpy(), np.float16) for key, a in arrays.items()
    }
    np.savez_compressed(shipped.path, **halves)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=("examples", "train"))
    parser.add_argument("network", choices=_NETWORKS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--strokes", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--shards", type=int, default=50, help=f"of {_SHARD} examples each")
    parser.add_argument("--steps", type=int, default=60_000)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--resume", action="store_true", help="start from the folder's last weights")
    args = parser.parse_args()
    if args.step == "examples":
        make_examples(args.network, args.folder, args.strokes, args.seed, args.shards)
    else:
        train(args.network, args.folder, args.steps, args.threads, args.resume)


if __name__ == "__main__":
    main()
