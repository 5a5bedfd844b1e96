"""A model that tells a file of each iteration, from whichever process runs it."""

import os
from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import threadpool_info

import arrayon


@dataclass(frozen=True)
class Watched(arrayon.CubicPartition):
    log: str = ""
    dies_at: int | None = None
    """After this many iterations in all, one process is killed."""

    def schedule(self, data):
        return super().schedule(data)._replace(thin=1)

    def iterations(self):
        """How many BLAS threads each had."""
        return Path(self.log).read_text().split() if Path(self.log).exists() else []

    def bind(self, data):
        sampler = super().bind(data)
        advance, died = sampler.advance, Path(f"{self.log}.died")

        def watched(*arguments):
            if self.dies_at and len(self.iterations()) >= self.dies_at and not died.exists():
                died.touch()
                os._exit(1)
            with Path(self.log).open("a") as log:
                print(max(pool["num_threads"] for pool in threadpool_info()), file=log)
            return advance(*arguments)

        sampler.advance = watched
        return sampler
