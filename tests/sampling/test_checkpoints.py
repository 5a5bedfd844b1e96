import json

import numpy as np
import pytest
from examples import QUICK, every_cell, in_new_process, planted

import arrayon
from arrayon.sampling import chain_file, checkpoint
from arrayon.sampling.checkpoint import Checkpoints
from arrayon.stacking.model import NAMED

_RESUME = """
import sys, numpy as np, arrayon
from examples import QUICK, every_cell, planted
from arrayon.sampling import workers

run_chain, begun = workers.run_chain, []
workers.run_chain = lambda *given: begun.append(given[1].iterations) or run_chain(*given)
data = planted()
posterior = arrayon.fit(data, sys.argv[1], checkpoint=sys.argv[2], **QUICK)
np.save(sys.argv[2] + "/resumed.npy", posterior.predict(every_cell(data)))
print(begun[0])
"""


@pytest.mark.parametrize("name", NAMED)
def test_a_broken_off_fit_resumes_in_a_new_process_to_the_same_result(name, tmp_path, monkeypatch):
    data = planted()
    write = Checkpoints.write

    def write_once_and_die(self, key, chain):
        write(self, key, chain)
        raise OSError("the machine is gone")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="gone"):
        patch.setattr(Checkpoints, "is_due", lambda self, key, chain: chain.iterations == 2)
        patch.setattr(Checkpoints, "write", write_once_and_die)
        arrayon.fit(data, name, checkpoint=tmp_path, **QUICK)
    unbroken = arrayon.fit(data, name, **QUICK).predict(every_cell(data))
    assert in_new_process(_RESUME, name, tmp_path).split() == ["2"]
    assert (np.load(tmp_path / "resumed.npy") == unbroken).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"data": planted(seed=1)}, "data"), ({"model": "mondrian"}, "model"), ({"seed": 1}, "seed")],
)
def test_a_checkpoint_refuses_another_fit(tmp_path, change, cause):
    options = {"data": planted(), "model": "cubic", "checkpoint": tmp_path, **QUICK}
    arrayon.fit(**options)
    with pytest.raises(arrayon.ArrayonError, match=f"differs in {cause}"):
        arrayon.fit(**options | change)


@pytest.mark.parametrize("record", [["subprocess", "Popen"], ["arrayon.sampling.chain_file", "Path"]])
def test_a_checkpoint_names_no_class_but_the_packages_own(tmp_path, record):
    nesting = json.dumps({"record": [*record, {}]}).encode()
    np.savez(tmp_path / "chain-0.npz", nesting=np.frombuffer(nesting, np.uint8))
    with pytest.raises(arrayon.ArrayonError, match="damaged"):
        chain_file.read(tmp_path / "chain-0.npz")


def test_a_folder_with_the_users_own_chain_file_is_refused_and_left_alone(tmp_path):
    np.savez(tmp_path / "chain-1.npz", mine=np.arange(3))
    with pytest.raises(arrayon.ArrayonError, match=r"chain-1\.npz: it exists and is not a chain"):
        arrayon.fit(planted(), "cubic", checkpoint=tmp_path, **QUICK)
    assert [path.name for path in tmp_path.iterdir()] == ["chain-1.npz"]
    assert np.load(tmp_path / "chain-1.npz")["mine"].tolist() == [0, 1, 2]


def test_removing_a_checkpoint_leaves_other_files(tmp_path):
    arrayon.fit(planted(), "cubic", checkpoint=tmp_path, **QUICK)
    (tmp_path / "notes.txt").write_text("mine")
    np.savez(tmp_path / "chain-9.npz", mine=np.arange(3))
    checkpoint.remove(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["chain-9.npz", "notes.txt"]
