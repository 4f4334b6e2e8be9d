"""Where training runs: devices, threads and the processes that prepare batches."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import torch
from lightning.fabric import Fabric
from torch.utils.data import DataLoader

from iriskit.errors import IriskitError
from iriskit.parallel.threads import usable_cores
from iriskit.training.batches import Batch, Batches

_MOST_WORKERS = 16  # processes for each device, as each one holds its own copy of torch
_PREFETCH = 4  # batches that a worker keeps ready, to even out slow images


@dataclass(frozen=True)
class Hardware:
    device: str = "cpu"  # or "cuda"
    devices: int = 1  # GPUs, or processes on the CPU; each takes a whole batch
    workers: int | None = None  # processes that prepare batches, for each device

    @property
    def _cores(self) -> int:
        return max(1, usable_cores() // self.devices)

    @property
    def _workers(self) -> int:
        if self.workers is not None:
            return self.workers
        spare_cores = self._cores - 1
        # A GPU outruns all the cores. On a CPU, one core prepares batches for about three.
        wanted = spare_cores if self.device == "cuda" else math.ceil(spare_cores / 3)
        return min(wanted, _MOST_WORKERS)

    def launch(self) -> Fabric:
        """Start Lightning, which runs this program again for each further device."""
        has_bfloat16 = False
        if self.device == "cuda":
            gpus = torch.cuda.device_count()
            if gpus < self.devices:
                raise IriskitError(
                    f"{self.devices} CUDA device(s) were asked for, and torch sees {gpus}."
                )
            has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
        fabric = Fabric(
            accelerator=self.device,
            devices=self.devices,
            strategy="ddp" if self.devices > 1 else "auto",
            precision="bf16-mixed" if has_bfloat16 else "32-true",
        )
        fabric.launch()
        # Threads that must share a core wait on each other; OMP_NUM_THREADS can lower this further.
        threads = min(torch.get_num_threads(), self._cores - self._workers)
        torch.set_num_threads(max(1, threads))
        return fabric

    def load(self, stream: Batches, numbers: Iterable[int]) -> Iterator[Batch]:
        """The stream's batches with these numbers, prepared ahead."""
        workers = self._workers
        yield from DataLoader(
            stream,
            batch_size=None,
            sampler=numbers,
            num_workers=workers,
            pin_memory=self.device == "cuda",
            prefetch_factor=_PREFETCH if workers else None,
            worker_init_fn=_single_threaded,
            # Forking a threaded process can hang.
            multiprocessing_context="spawn" if workers else None,
        )


def _single_threaded(worker: int) -> None:
    cv2.setNumThreads(1)
