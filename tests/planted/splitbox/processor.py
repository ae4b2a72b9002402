PLANTED = [
    ("spec", "projection ^= it.projection;", "projection |= it.projection;"),
    ("spec", "depth < MOST_MATCHES", "depth < MOST_MATCHES - 1"),
    ("spec", " && number < NODES", " && number && number < NODES"),
    ("spec", "(blinded & it.mask) ^ its->salt", "blinded & it.mask"),
    ("spec", "at < HASHES_AT_ONCE; at++", "at < HASHES_AT_ONCE - 1; at++"),
]
