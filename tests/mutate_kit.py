"""Runs `vigil mutate`, and tells which of its survivors are listed as equivalent."""

from equivalents import identity, identity_of
from forked import vigil
from kit import report_of
from vigil.toolchain.locate import locate
from vigil.toolchain.mutate.mutants import mutants_of


def mutate(*args, **options):
    return report_of(vigil("mutate", "--json", *args, **options))


def found_in(folder):
    return mutants_of(locate(str(folder)), {})


def ids_by_identity(nf):
    return {
        identity(m.change.function, m.occurrence, m.source, m.change.description): m.id
        for m in found_in(nf)
    }


def unexcused(nf, data, entries):
    """The mutants that are neither refuted nor have the code of one that is listed."""
    left = [m for m in data["mutants"] if m["outcome"] != "refuted"]
    left = [m for m in left if m["outcome"] != "survived" or identity_of(m) not in entries]
    codes = set()
    if left and entries:
        ids = ids_by_identity(nf)
        known = mutate(nf, "--list", "--only", ",".join(ids[entry] for entry in entries))
        codes = {mutant["code"] for mutant in known["mutants"]}
    return [m for m in left if m["outcome"] != "survived" or m["code"] not in codes]
