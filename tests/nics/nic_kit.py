"""Small drivers that follow the datasheets, as lists of steps that a test can spoil."""

from vigil.toolchain.nics.e1000 import Intel82540, Intel82574
from vigil.toolchain.nics.interface import RejectedError
from vigil.toolchain.nics.ixgbe import Intel82599
from vigil.validator.terms import TRUE, const

COUNT, BUFFER = 8, 2048
RX_RING, TX_RING, BUFFERS = 0x1_0000_0000, 0x1_0000_0080, 0x1_0000_1000
END = BUFFERS + COUNT * BUFFER
DUAL_RATE_OPTICS = {0: 0x03, 3: 0x10, 6: 0x01, 38: 0x1B, 39: 0x21}  # a ROM for 10G SR and 1G SX
RS = 1 << 27  # in a descriptor to send: report its status


def holds(condition, *words):
    return condition(*map(const, words)) is TRUE


class Memory:
    def __init__(self):
        self.content = bytearray(END - RX_RING)
        self.lent = []
        for index in range(COUNT):
            self.put(RX_RING + 16 * index, BUFFERS + BUFFER * index)

    def put(self, address, word):
        self.content[address - RX_RING : address - RX_RING + 8] = word.to_bytes(8, "little")

    def read(self, address, size):
        if not RX_RING <= address <= END - size:
            raise RejectedError("not the driver's memory")
        return int.from_bytes(self.content[address - RX_RING :][:size], "little")

    def lend(self, address, size):
        self.read(address, size)
        self.lent.append((address, size))


class Driver:
    """It names registers as the model does. DPDK's runs are what check the offsets."""

    def __init__(self, model, **options):
        self.memory, self.now = Memory(), 0
        self.nic = model(0, self.memory, **options)
        self.nic.allowed = frozenset()
        self.places = {}
        for register in self.nic.bank.table:
            for step in range(register.count):
                index = f"[{register.first + step}]" if register.count > 1 else ""
                self.places[register.name + index] = (
                    register,
                    register.offset + step * register.stride,
                )
        self.steps = STEPS[model]

    def read(self, path):
        name, _, field = path.partition(".")
        register, offset = self.places[name]
        value = self.nic.read(offset, 4, self.now)
        return register.extract(field, value) if field else value

    def write(self, path, value):
        name, _, field = path.partition(".")
        register, offset = self.places[name]
        if field:
            mask = register.fields[field]
            value = self.read(name) & ~mask | value * (mask & -mask)
        self.nic.write(offset, 4, value, self.now)

    def do(self, script):
        """Runs words such as `RCTL.EN=1`, `MTA[*]=0`, `EERD.DONE?1` (poll) and `+50` (sleep)."""
        for word in script.split():
            if word.startswith("+"):
                self.now += int(word)
            elif "?" in word:
                self.poll(*word.split("?"))
            else:
                path, value = word.split("=")
                if path == "COMMAND":
                    self.nic.write_config(4, 2, int(value, 0))
                elif path.endswith("[*]"):
                    for name in self.places:
                        if name.startswith(path[:-2]):
                            self.write(name, int(value, 0))
                else:
                    self.write(path, int(value, 0))
        return self

    def poll(self, path, wanted):
        for _ in range(2000):
            if self.read(path) == int(wanted, 0):
                return
            self.now += 10
        raise AssertionError(f"{path} never became {wanted}")

    def start(self, old="", new=""):
        """Starts the NIC, with `new` in place of the steps `old`."""
        assert not old or self.steps.count(old) == 1, old
        return self.do(self.steps.replace(old, new) if old else self.steps)

    def phy(self, number, value=None):
        operation = 2 << 26 if value is None else 1 << 26 | value
        self.write("MDIC", operation | 1 << 21 | number << 16)
        return self.do("MDIC.R?1").read("MDIC.DATA")


_RINGS = "RDBAL=0 RDBAH=1 RDLEN=128 TDBAL=0x80 TDBAH=1 TDLEN=128 TDH=0 TDT=0"
_GIGABIT = (
    f"IMC=0xffffffff CTRL.SLU=1 MTA[*]=0 {_RINGS} RDH=0 RXDCTL=0x1010000 TXDCTL=0x1010000 RDT=7"
    " RCTL=0x4008018 RCTL.EN=1 TIPG=0x602008 TCTL.PSP=1 TCTL.EN=1"
)
STEPS = {
    Intel82540: f"COMMAND=6 CTRL.RST=1 +5000 {_GIGABIT}",
    Intel82574: (
        "COMMAND=6 CTRL.MASTER_DISABLE=1 STATUS.MASTER_ENABLED?0 CTRL.RST=1 +1 EECD.AUTO_RD?1"
        f" GCR.INITIALISED=1 GCR2=1 {_GIGABIT}"
    ),
    Intel82599: (
        "COMMAND=6 CTRL.MASTER_DISABLE=1 STATUS.MASTER_ENABLED?0 CTRL.RST=1 +1000 CTRL.RST?0"
        " +10000 EIMC=0x7fffffff EEC.AUTO_RD?1 RDRXCTL.DMAIDONE?1"
        " MTA[*]=0 VFTA[*]=0 PFUTA[*]=0 PFVLVF[*]=0 FCTRL=0x700 RDRXCTL=0x6008802"
        f" {_RINGS} SRRCTL=0x2000002 RXDCTL[0].ENABLE=1 RXDCTL[0].ENABLE?1 RDT=7"
        " SECRXCTRL.RX_DIS=1 SECRXSTAT?1 RXCTRL=1 SECRXCTRL.RX_DIS=0"
        " CTRL_EXT.NS_DIS=1 DCA_RXCTRL[0].NO_SNOOP=0 DCA_TXCTRL[0].RELAXED_DONE=0"
        " RTTDCS.ARBDIS=1 MTQC=0 RTTDCS.ARBDIS=0 DMATXCTL.TE=1 TXDCTL[0].ENABLE?1"
    ),
}

# The exceptions that DPDK's drivers need.
_BOTH = {"address-order", "fine-thresholds", "phy-reset-unpolled"}
DEPARTURES = {
    Intel82540: _BOTH | {"absent-rfctl", "driver-loaded", "unset-gap"},
    Intel82574: _BOTH | {"arbiter-bit", "early-after-reset", "phy-tuning"},
    Intel82599: {
        "coalescing-bits", "early-after-reset", "head-rewritten", "link-settings-wiped",
        "live-filter", "load-unpolled", "management-semaphore", "mask-all", "no-snoop-bit",
        "old-pause-bits", "receive-flush",
    },
}  # fmt: skip
