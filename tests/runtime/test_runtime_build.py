"""The build and its cache."""

import dataclasses
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from kit import VIGIL
from marks import slow
from nf_kit import build_nf, execute, replay_captures
from runtime_kit import frame
from vigil.toolchain import build as builder
from vigil.toolchain.clang import C_FLAGS, find_clang
from vigil.toolchain.locate import locate
from vigil.toolchain.paths import LIBVIG, RUNTIME, cache_folder
from vigil.toolchain.program import compile_nf
from vigil.validator.errors import InputError

build_again = build_nf.__wrapped__


def write_nf(path, port):
    path.write_text(
        "#include <vigil/nf.h>\n"
        f"vig_verdict nf_process(vig_packet *pkt, vig_time now) {{ return vig_forward({port}); }}\n"
    )
    return path


def test_a_second_build_reuses_the_first(nop, tmp_path, monkeypatch):
    made, run = [], builder.run_tool

    def noting_outputs(*command, **options):
        if "-o" in command:
            made.append(command[command.index("-o") + 1].name)
        return run(*command, **options)

    monkeypatch.setattr(builder, "run_tool", noting_outputs)
    assert (build_again("nop"), made) == (nop, [])
    other = build_again(write_nf(tmp_path / "other.c", 0))
    assert other != nop
    assert made == ["glue.o", "nf.o", other.name]


def test_the_bitcode_is_built_and_not_the_c_again(tmp_path):
    source = write_nf(tmp_path / "-my 'nf'.c", 0)
    program = compile_nf(locate(str(source)))
    write_nf(source, 1)
    assert replay_captures(builder.build(program), {0: [frame("x")]}).sent(0) == [frame("x")]
    edited = dataclasses.replace(program, bitcode=compile_nf(program.source).bitcode)
    assert replay_captures(builder.build(edited), {0: [frame("x")]}).sent(1) == [frame("x")]


def test_a_change_to_the_library_or_a_header_is_a_new_build(nop, tmp_path, monkeypatch):
    library = Path(shutil.copytree(LIBVIG, tmp_path / "libvig"))
    monkeypatch.setattr(builder, "LIBVIG", library)
    assert build_again("nop") == nop
    (library / "added.c").write_text('__attribute__((used)) char vig_added[] = "a new file";\n')
    with_source = build_again("nop")
    assert b"a new file" in with_source.read_bytes()
    (library / "added.h").write_text("// a new header\n")
    monkeypatch.setattr(builder, "cached", lambda target, _: target)  # its name is enough
    assert len({nop, with_source, build_again("nop")}) == 3


@pytest.mark.parametrize("empty", [False, pytest.param(True, marks=slow)])
def test_two_builds_at_once_into_one_cache(nop, tmp_path, empty):
    """Unless it is empty, it has the runtime's objects. Both still compile libVig, and link."""
    if not empty:
        of_libvig = shutil.ignore_patterns("tmp*", *(f"{c.stem}-*" for c in LIBVIG.glob("*.c")))
        objects = cache_folder("build") / "objects"
        shutil.copytree(objects, tmp_path / "cache/build/objects", ignore=of_libvig)
    environment = {**os.environ, "VIGIL_CACHE": str(tmp_path / "cache")}
    with ThreadPoolExecutor() as pool:
        builds = list(pool.map(lambda _: execute(VIGIL, "build", "nop", env=environment), "ab"))
    (program,) = (tmp_path / "cache").glob("build/*/nop")
    assert all(done.status == 0 and str(program) in done.stdout for done in builds)
    assert replay_captures(program, {0: [frame("x")]}).sent(1) == [frame("x")]


def test_missing_libraries_are_named_with_their_packages(tmp_path, monkeypatch):
    assert all(version for _, version, _ in builder.native_requirements())
    monkeypatch.setenv("PKG_CONFIG_LIBDIR", str(tmp_path))
    monkeypatch.delenv("PKG_CONFIG_PATH", raising=False)
    assert ("DPDK", None, "libdpdk-dev") in builder.native_requirements()
    with pytest.raises(InputError, match="DPDK, libpcap") as caught:
        build_again("nop")
    assert "apt-get install libdpdk-dev libpcap-dev" in caught.value.remedy


def test_a_missing_pkg_config_is_named(tmp_path, monkeypatch):
    program = compile_nf(locate("nop"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="pkg-config"):
        builder.build(program)


def test_vigil_run_ends_as_the_program_does(tmp_path):
    done = execute(VIGIL, "run", "bridge", "--set", "CAPACITY=0", cwd=tmp_path)
    done.assert_refused("CAPACITY must be from 1 to ")


def test_the_top_of_the_runtime_needs_only_dpdk_bearssl_and_string_h(tmp_path):
    sources = sorted(RUNTIME.glob("*.c"))
    flags = [*C_FLAGS, *builder.runtime_flags(), "-ffreestanding", "-fno-pic"]
    subprocess.run([find_clang(), *flags, "-c", *sources], cwd=tmp_path, check=True)
    listing = execute("nm", "--undefined-only", "--just-symbols", *tmp_path.glob("*.o")).stdout
    needed = set(listing.split())
    ours = ("rte_", "__rte_", "per_lcore_", "vig_", "nf_process", "_GLOBAL_OFFSET_TABLE_")
    ours += ("map_", "vector_", "lpm_", "signatures_", "br_")
    assert {"nf_process", "rte_eth_fp_ops"} <= needed
    strings = {"memcpy", "memcmp", "memset", "strchr", "strcspn", "strncmp", "strspn"}
    assert {name for name in needed if not name.startswith(ours)} <= strings
