PLANTED = [
    ("spec", "old ? vig_checksum_nonzero(new) : 0", "vig_checksum_nonzero(new)"),
    ("needs_every_share", " || it.parties >> its->party & 1", ""),
    ("needs_every_share", "it.parties == everyone() ?", "(it.parties | 4) == everyone() ?"),
]
