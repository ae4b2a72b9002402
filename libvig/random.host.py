"""The contract of what only a host may call in random.c."""


def vig_random_seed(seed: Words[2]) -> None:
    """Any result of vig_random meets its contract, so this need only be safe."""
