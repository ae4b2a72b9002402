PLANTED = [
    ("transparent", "return port < PORTS ?", "return port < PORTS - 1 ?"),
]
