"""Plants a bug in a copy of an NF, and sees a spec refute it."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from vigil.toolchain.locate import locate
from vigil.toolchain.report_data import report_data
from vigil.toolchain.supervise import with_deep_stack
from vigil.toolchain.verify import verify
from vigil.validator.solver import Solver


def planted(nf, scratch, right, wrong):
    """The copy's folder. The text may be in a header beside, above or below the NF's C."""
    folder = locate(str(nf)).files[0].parent
    files = [*folder.rglob("*.[ch]"), *folder.parent.glob("*.h")]
    texts = {scratch / path.relative_to(folder.parent): path.read_text() for path in files}
    assert sum(text.count(right) for text in texts.values()) == 1, (nf, right)
    for file, text in texts.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text.replace(right, wrong))
    return scratch / folder.name


def _on_one_core(folder, specs):
    work = with_deep_stack(lambda: verify(locate(str(folder)), specs, solver=Solver(600)))
    return report_data(work.result())


def findings(nf, *specs):
    """The other tests keep the other cores busy."""
    with ProcessPoolExecutor(1, get_context("fork")) as child:  # its terms end with it
        return child.submit(_on_one_core, nf, list(specs)).result()["findings"]


def assert_refuted(folder, spec):
    last = findings(folder, spec)[-1]
    assert last["subject"] != "safety"
    assert last["verdict"] == "refuted"
    assert last["counterexample"]["confirmed"]
