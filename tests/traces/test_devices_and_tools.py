"""Each command stays with its device, and a file of another tool is not taken for a profiler's."""

import json

import pytest
from timelines import makespan, timeline

import clsim
from clsim.errors import InputError

NVPROF = "Start,Duration,Grid X,Grid Y,Grid Z,Block X,Block Y,Block Z,Device,Stream,ID,Parent ID,Name\nus,us\n"


def test_each_gpu_numbers_its_own_children(imported):
    rows = [f"{10 + n},20,1,1,1,64,1,1,GPU ({n}),7,{2 + n},,parent" for n in (0, 1)]
    rows += [f"{14 + n},40,1,1,1,64,1,1,GPU ({n}),0,-3,{2 + n},child" for n in (0, 1)]
    commands = clsim.simulate(imported(NVPROF + "\n".join(rows) + "\n", together=True)).commands
    assert commands["depth"][commands["kernel"] == "child"].tolist() == [1, 1]


def test_nvprofs_page_faults_are_no_part_of_a_kernel(imported):
    rows = "0,100,1,1,1,64,1,1,GPU,7,,,k\n10,60,,,,,,,GPU,,,,[Unified Memory GPU page faults]\n"
    rows += "20,30,,,,,,,GPU,,,,[Unified Memory Memcpy HtoD]\n"
    assert timeline(imported(NVPROF + rows)) == [("migration_during_k", 0, 60), ("k", 60, 100)]


@pytest.mark.parametrize("where", [{"dev-id": "0", "queue-id": "0"}, {}])
def test_rocprofs_copies_belong_to_their_gpu(imported, where):
    names = [
        {"ph": "M", "pid": n, "name": "process_name", "args": {"name": name}} for n, name in enumerate(["COPY", "GPU0"])
    ]
    events = [
        {"ph": "X", "name": name, "pid": pid, "args": {"BeginNs": start * 1000, "EndNs": end * 1000, **where}}
        for name, pid, start, end in [("CopyHostToDevice", 0, 1, 41), ("k", 1, 42, 44), ("async-copy", 0, 45, 101)]
    ]
    assert makespan(imported(json.dumps(names + events))) == 100


@pytest.mark.parametrize(("pid", "tid"), [("app", "main"), (1, "main"), (1, 0), ("7", "7"), (1, "parse")])
def test_another_tools_chrome_trace_is_refused(imported, pid, tid):
    with pytest.raises(InputError, match="no known profiler"):
        imported(json.dumps([{"ph": "X", "name": "parse", "pid": pid, "tid": tid, "ts": 1000, "dur": 50}]))


def test_a_copy_keeps_its_size_where_its_kind_of_memory_is_known(imported):
    header = "Start (ns),Duration (ns),GrdX,GrdY,GrdZ,Bytes (MB),SrcMemKd,DstMemKd,Strm,Name\n"
    rows = "1000,50000,,,,2.5,Pinned,Device,7,[CUDA memcpy Host-to-Device]\n60000,1000,1,1,1,,,,7,k\n"
    step = clsim.load(imported(header + rows)).document.plain()["host"][0]
    assert "2500000" in step["bytes"] and str(step["pinned"]).lower() == "true"
