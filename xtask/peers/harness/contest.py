"""Runs the peers of one workload and judges their answers."""

import math
import sys
import tempfile
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from . import fastest, files, measure, runners
from .model import Data, Peer, Size
from .workloads import WORKLOADS

EFFORT = {"large": measure.Effort(seconds=0.4, slow=1.0), "small": measure.Effort(seconds=0.1, slow=1.0)}


def entrants(name: str, size: Size) -> list[Peer]:
    peers: list[Peer] = import_module(f".roster.{WORKLOADS[name].roster}", __package__).PEERS[name]
    return [peer for peer in peers if peer.only in (None, size)]


def shortfall_allowed(name: str, data: Data, best: float) -> float:
    if WORKLOADS[name].goal == "draws":
        return 5 * math.sqrt(data["count"].item())  # One draw's log-density has a deviation below 1.
    return max(1e-3, 1e-9 * abs(best))


def contest(env: Path, name: str, size: Size, seed: int, fastest_only: bool) -> list[dict[str, Any]]:
    """One report for each peer. A peer that fails reports an `error`."""
    workload, leaders, rscript = WORKLOADS[name], fastest.known(name, size), env / "r/bin/Rscript"
    data = workload.data(size, seed)
    best = workload.reference(data)
    peers = entrants(name, size)
    if not rscript.exists() and (absent := [peer.name for peer in peers if peer.prepare is None]):
        print(f"peers: no R in {env}, so {name} runs without {'; '.join(absent)}", file=sys.stderr)
        peers = [peer for peer in peers if peer.name not in absent]
    if fastest_only:
        peers = [peer for peer in peers if peer.name in leaders] or peers

    def accepted() -> tuple[float, float | None]:
        allowed = shortfall_allowed(name, data, best)
        return best - allowed, None if workload.goal == "maximum" else best + allowed

    def reached(log_likelihood: float) -> bool:
        lowest, highest = accepted()
        return lowest <= log_likelihood and (highest is None or log_likelihood <= highest)

    def result(peer: Peer, folder: Path) -> dict[str, Any]:
        with ExitStack() as stack:
            if peer.prepare is None:
                runs, version = stack.enter_context(runners.r_runner(rscript, name, peer, size, folder))
            else:
                runs, version = runners.python_runner(peer, size, data, folder)
            effort = EFFORT[size].times(3 if peer.name in leaders else 1)
            trial = measure.tune(runs[0], peer.tolerance, partial(workload.referee, data), reached, effort)
            trial = measure.timed(runs, trial, effort)
        return {
            "version": version,
            "seconds": trial.seconds,
            "samples": trial.samples,
            "tolerance": trial.tolerance and float(f"{trial.tolerance:.3g}"),
            "log_likelihood": trial.log_likelihood if math.isfinite(trial.log_likelihood) else None,
        }

    reports: list[dict[str, Any]] = []
    with tempfile.TemporaryDirectory() as folder:
        if any(peer.prepare is None or peer.process for peer in peers):
            files.write(name, data, Path(folder))
        for peer in peers:
            try:
                outcome = result(peer, Path(folder))
            except Exception as error:  # One peer's failure is a finding, and must not stop the rest.
                outcome = {"seconds": None, "log_likelihood": None, "error": f"{type(error).__name__}: {error}"}
            traits = {"std_errors": peer.std_errors, "hand_written": peer.hand_written}
            reports.append({"workload": name, "size": size, "peer": peer.name} | outcome | traits)

    if workload.goal == "maximum":
        best = max([best, *(r["log_likelihood"] for r in reports if r["log_likelihood"] is not None)])
    for report in reports:
        report["best_log_likelihood"] = best
        report["accepted"] = accepted()
        report["reached"] = report["log_likelihood"] is not None and bool(reached(report["log_likelihood"]))
    return reports
