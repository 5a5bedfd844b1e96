"""CPU seconds and peak memory of every model and every call, in Python and through the command.

The inputs are planted graphs with 1, 10 and 100 times as many cells. The calls are put to a default fit.
A command's time includes its start-up. `waits`, in wall seconds, has what else users wait for.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import gigabytes, measured, parser, show, stopwatch, warm_up
from sparse_tasks import planted_graph

import arrayon
from arrayon.models.catalogue import NAMED

NODES = (30, 95, 300)
COMMANDS = {
    "read": "inspect graph.csv --undirected",
    "predict_frame": "predict fit.nc cells.csv",
    "impute": "impute fit.nc",
    "suggest": "suggest fit.nc",
    "surprises": "surprises fit.nc",
    "blocks": "blocks fit.nc",
    "clusters": "clusters fit.nc",
    "diagnostics": "diagnostics fit.nc",
    "report": "report fit.nc --out page.html",
    "compare": "compare graph.csv --undirected --model irm --folds 2",
    "simulate": "simulate cubic --shape {nodes},{nodes}",
}


# A process is charged with the memory of the one that starts it, so a small one does that, and reports.
LAUNCHER = """
import json, resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(json.dumps(resource.getrusage(resource.RUSAGE_CHILDREN)))
"""


def command(line: str, **environment: str) -> dict[str, float]:
    """Its `wall` and `cpu` seconds, and its peak memory in `gb`."""
    arguments = [sys.executable, "-S", "-c", LAUNCHER, sys.executable, "-m", "arrayon", *line.split()]
    with stopwatch() as spent:
        done = subprocess.run(arguments, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    usage = resource.struct_rusage(json.loads(done.stdout))
    return {"wall": spent["wall"], "cpu": usage.ru_utime + usage.ru_stime, "gb": gigabytes(usage)}


def through_the_command(line: str) -> dict[str, float]:
    spent = command(line)
    return {"command": spent["cpu"], "GB": spent["gb"]}


def graph_in_new_folder(folder: str, nodes: int, seed: int) -> arrayon.RelationalArray:
    os.chdir(folder)
    edges = planted_graph(nodes, nodes**2 // 15, groups=5, seed=seed).graph.cells
    pd.DataFrame(edges, columns=["node1", "node2"]).to_csv("graph.csv", index=False)
    return arrayon.read("graph.csv", undirected=True)


def fits(model: str, nodes: int, seed: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        data = graph_in_new_folder(folder, nodes, seed)
        warm_up(data, model)
        with stopwatch() as spent:
            arrayon.fit(data, model, seed=seed)
        line = f"fit graph.csv --undirected --model {model} --out fit.nc"
        return {"Python": spent["cpu"], **through_the_command(line)}


def calls(nodes: int, seed: int) -> dict[str, dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        data = graph_in_new_folder(folder, nodes, seed)
        post, cells = arrayon.fit(data, seed=seed), data.labels[0].to_numpy()[data.observed_cells()]
        pd.DataFrame(cells, columns=data.axes).to_csv("cells.csv", index=False)
        asks = {
            "read": lambda: arrayon.read("graph.csv", undirected=True),
            "save": lambda: post.save("fit.nc"),
            "load": lambda: arrayon.load("fit.nc"),
            "predict": lambda: post.predict(cells),
            "predict_frame": lambda: post.predict_frame(cells),
            "log_predictive": lambda: post.log_predictive(cells, np.zeros(len(cells))),
            "extend": lambda: post.extend([("new", label) for label in data.labels[0][:3]]),
            "clusters": lambda: post.clusters(0),
            "plot": lambda: post.plot().savefig("plot.png"),
            "report": lambda: post.report("page.html"),
            "compare": lambda: arrayon.compare(data, ["irm"], folds=2),
            "simulate": lambda: arrayon.simulate("cubic", (nodes, nodes), seed=0),
        }
        plain = ("impute", "suggest", "surprises", "blocks", "diagnostics", "to_datatree")
        rows = {}
        for name, ask in (asks | {name: getattr(post, name) for name in plain}).items():
            if nodes == NODES[0]:
                ask()  # which leaves its code compiled for the larger sizes too
            with stopwatch() as spent:
                ask()
            rows[name] = {"Python": spent["cpu"]}
            if name in COMMANDS:
                rows[name] |= through_the_command(COMMANDS[name].format(nodes=nodes))
    return {"rows": rows}


def waits(seed: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        graph_in_new_folder(folder, NODES[0], seed)
        rows, fresh = {"--help": command("--help")["wall"]}, {"NUMBA_CACHE_DIR": f"{folder}/cache"}
        rows["demo, compiling"], rows["demo, again"] = (command("demo", **fresh)["wall"] for _ in range(2))
        default = "fit graph.csv --undirected --out fit.nc"
        rows["then a default fit of a graph, compiling the rest"] = command(default, **fresh)["wall"]
        rows["fit dataset:kinship --holdout 0.2"] = command("fit dataset:kinship --holdout 0.2", **fresh)[
            "wall"
        ]
        post = arrayon.fit(arrayon.datasets.load("kinship"), seed=seed)
        cells = np.random.default_rng(seed).integers(post.data.shape, size=(10**6, 3))
        post.save("fit.nc")
        with stopwatch() as spent:
            post.predict(cells)
        rows["a million Kinship predictions"] = spent["wall"]
        np.savetxt(Path("cells.csv"), cells[:10], "%d", ",", header=",".join(post.data.axes), comments="")
        rows["predict, on ten Kinship cells"] = min(
            command("predict fit.nc cells.csv")["wall"] for _ in range(2)
        )
    return rows


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", choices=["fits", "calls", "waits"])
    given = options.parse_args()
    parts, tables = given.parts or ["fits", "calls", "waits"], {}
    for nodes in NODES:
        rows = {f"fit {name}": measured(given, fits, name, nodes) for name in NAMED if "fits" in parts}
        rows |= measured(given, calls, nodes)["rows"] if "calls" in parts else {}
        tables[f"{nodes} nodes"] = pd.DataFrame(rows).T.filter(["Python", "command", "GB"])
    if parts != ["waits"]:
        show(pd.concat(tables, axis=1))
    if "waits" in parts:
        show(pd.Series(measured(given, waits), name="seconds").drop("gb").to_frame())


if __name__ == "__main__":
    main()
