"""What tests of the command share."""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CAPTURES = ROOT.parent / "shared" / "captures"  # public ones, which a checkout may lack
VIGIL = Path(sys.executable).with_name("vigil")
PASS_THROUGH = "return vig_forward(pkt->port == 0 ? 1 : 0);"
COMPLETE = "COMPLETE = True\nreturn (1 if port == 0 else 0), pkt\n"  # its spec


def vigil(*args, command=VIGIL, **options):
    run = subprocess.run(
        [command, *args], capture_output=True, text=True, timeout=700, errors="replace", **options
    )
    assert "Traceback" not in run.stdout + run.stderr
    assert "fault in Vigil" not in run.stdout + run.stderr
    return run


def report_of(run):
    data = json.loads(run.stdout)
    assert data["exit_code"] == run.returncode
    return data


def verify(*args, **options):
    return report_of(vigil("verify", "--json", *args, **options))


def write_nf(folder, body=PASS_THROUGH, before="", spec=None):
    folder.mkdir(exist_ok=True)
    (folder / "nf.c").write_text(
        f"#include <string.h>\n#include <vigil/nf.h>\n{before}\n"
        f"vig_verdict nf_process(vig_packet *pkt, vig_time now) {{\n{body}\n}}\n"
    )
    if spec is not None:
        (folder / "spec.py").write_text(spec)
    return folder


def counterexample(data):
    assert data["verdict"] == "refuted", data
    return next(f["counterexample"] for f in data["findings"] if f["counterexample"])


def put_bytes(machine, place, data):
    """Into the memory of the stack's interpreter."""
    for at, byte in enumerate(data):
        machine.store(place.plus(at), 1, byte)
