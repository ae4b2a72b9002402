"""For merging.py: Algorithm 1 on X, and that the parties' shares add up to it at each depth."""

import wire

LEAF, PARTIES = 0xFFFFFFFF, range(1, 9)


def is_start(parties):
    return plain[0] == (0, X, 0) and all(sums[0, party] == (0, 0) for party in parties)


def is_match(depth):
    return X & tree[plain[depth].node].mask == tree[plain[depth].node].match


def is_step(depth, parties):
    """With is_start, it defines `plain`, `sums` and DEPTH."""
    at, block, rewritten = plain[depth]
    if at == LEAF or depth == DEPTH:
        return at == LEAF and depth == DEPTH
    it = tree[at]
    if not is_match(depth):
        same = all(sums[depth + 1, party] == sums[depth, party] for party in parties)
        return plain[depth + 1] == (it.no, block, rewritten) and same
    block = block & ~it.projection | it.value & it.projection
    added = [
        sums[depth + 1, party] == [x ^ y for x, y in zip(sums[depth, party], dealt[at, party])]
        for party in parties
    ]
    return plain[depth + 1] == (it.yes, block, rewritten | it.projection) and all(added)


def combined(shares):
    """Of the eight that there could be, the XOR of those that there are."""
    total = 0
    for party, share in zip(PARTIES, shares):
        if party <= PROCESSORS:
            total ^= share
    return total


def bit(block):
    return block >> BIT & 1


def merged(table, key):
    return [combined([bit(table[key, party][half]) for party in PARTIES]) for half in (0, 1)]


def is_dealt(depth):
    """Algorithm 5, and 5.1: an action rewrites only fields that no earlier one on its path has."""
    at, _, rewritten = plain[depth]
    it = tree[at]
    is_split = merged(dealt, at) == [bit(it.value) & bit(it.projection), bit(it.projection)]
    is_writable = BIT >= 32 or BIT == 7 or not bit(it.projection)  # addresses, ports and FORWARD
    return (
        is_split and is_writable and not (is_match(depth) and bit(it.projection) & bit(rewritten))
    )


def adds_up(depth):
    it = plain[depth]
    is_kept = BIT >= 32 or BIT == 7 if bit(it.rewritten) else bit(it.block) == bit(X)
    return is_kept and merged(sums, depth) == [bit(it.block) & bit(it.rewritten), bit(it.rewritten)]


def is_bit_step(depth):
    """is_step, as far as BIT goes."""
    at, hit = plain[depth].node, is_match(depth)
    return all(
        bit(sums[depth + 1, party][half])
        == bit(sums[depth, party][half]) ^ (bit(dealt[at, party][half]) & hit)
        for party in PARTIES
        for half in (0, 1)
    )


# Each of these three lemmas is small, where the solver would stall on all of them at once.
def has_bit_step(depth):
    return depth == DEPTH or not is_step(depth, PARTIES) or is_bit_step(depth)


def is_block_step(depth):
    old, new, it = plain[depth], plain[depth + 1], tree[plain[depth].node]
    changed = bit(it.projection) & is_match(depth)
    is_right = bit(new.block) == bit(it.value if changed else old.block)
    return is_right and bit(new.rewritten) == bit(old.rewritten) | changed


def has_block_step(depth):
    return depth == DEPTH or not is_step(depth, []) or is_block_step(depth)


def still_adds_up(depth):
    is_given = adds_up(depth) and is_bit_step(depth) and is_block_step(depth) and is_dealt(depth)
    return not is_given or adds_up(depth + 1)


invariant(all(adds_up(depth) for depth in walked))


def walk_on(depth):
    """An induction over the depth. It changes no node, so it can come before all else."""
    assume(is_start(PARTIES))  # docs/trust.md: bundles
    walked[0] = 1
    if depth in walked and depth < DEPTH:
        assume(is_step(depth, PARTIES) and is_dealt(depth))  # docs/trust.md: bundles
        lemma(has_bit_step, depth)
        lemma(has_block_step, depth)
        lemma(still_adds_up, depth)
        walked[depth + 1] = 1
