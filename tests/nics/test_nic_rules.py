"""Each model takes a driver that follows its datasheet, and rejects each way of spoiling it."""

import pytest
from nic_kit import BUFFER, BUFFERS, COUNT, DUAL_RATE_OPTICS, END, RX_RING, STEPS, TX_RING, Driver
from vigil.toolchain.nics.e1000 import Intel82540, Intel82574
from vigil.toolchain.nics.interface import RejectedError
from vigil.toolchain.nics.ixgbe import Intel82599
from vigil.toolchain.nics.phy import NEGOTIATION_MICROSECONDS

ALL, GIGABIT = tuple(STEPS), (Intel82540, Intel82574)
OLD, NEW, TEN = (Intel82540,), (Intel82574,), (Intel82599,)
every_model = pytest.mark.parametrize("model", ALL)
OWN_PHY = {Intel82540: "", Intel82574: "EXTCNF_CTRL.SW_OWNS=1 EXTCNF_CTRL.SW_OWNS?1"}
OWN_CAGE = "SWSM.SMBI?0 SWSM=3 SWSM?3 SW_FW_SYNC=2 SWSM=0"
OWN_EEPROM = "SWSM.SMBI?0 SWSM=3 SWSM?3 SW_FW_SYNC=1 SWSM=0"


def rejected(words):
    return pytest.raises(RejectedError, match=words)


def cases(*rows):
    return [(model, *rest) for models, *rest in rows for model in models]


@every_model
def test_a_driver_that_follows_the_datasheet_needs_no_exception(model):
    driver = Driver(model).start()
    running = driver.nic.running()
    assert (running.rx.address, running.rx.count, running.rx.head) == (RX_RING, COUNT, 0)
    assert (running.rx.tail, running.tx.address, running.tx.tail) == (COUNT - 1, TX_RING, 0)
    assert running.buffer_bytes == BUFFER and 1514 <= running.longest_frame <= 1518
    buffers = [(BUFFERS + BUFFER * index, BUFFER) for index in range(COUNT - 1)]
    descriptors = [(RX_RING + 16 * index, 16) for index in range(COUNT - 1)]
    assert sorted(driver.memory.lent) == descriptors + buffers


@every_model
def test_accesses_outside_the_table(model):
    nic = Driver(model).start().nic
    with rejected(rf"NIC 0 \({nic.name}\): the model knows no register at 0x7ffc"):
        nic.read(0x7FFC, 4, 10**6)
    with rejected("no register"):
        nic.write(0x7FFC, 4, 0, 10**6)
    for offset, size in ((0, 2), (0, 8), (2, 4)):
        with rejected("registers take 4"):
            nic.read(offset, size, 10**6)


@every_model
def test_every_bit_outside_a_field_that_may_change_is_rejected(model):
    driver, tried = Driver(model).start(), 0
    for register in driver.nic.bank.table:
        named = f"{register.writable} {register.read_only} {register.self_clearing}".split()
        free = register.mask(" ".join(word.partition(":")[0] for word in named))
        for bit in (1 << position for position in range(32) if not free >> position & 1):
            with rejected("reserved bits|outside the model|read-only|the driver"):
                driver.nic.write(register.offset, 4, (register.reset or 0) ^ bit, driver.now)
            tried += 1
    assert tried > 500


@every_model
def test_configuration_space(model):
    nic = Driver(model).nic
    assert (nic.read_config(0, 2), nic.read_config(2, 2)) == (0x8086, nic.device)
    assert nic.read_config(0xB, 1) == 2  # a network controller
    with rejected("COMMAND.MEMORY"):
        nic.read(8, 4, 0)
    nic.write_config(0x10, 4, 0xFFFF_FFFF)
    assert nic.read_config(0x10, 4) == (1 << 32) - nic.bar_bytes + 4 * nic.wide_bar
    nic.write_config(4, 2, 2)
    for access, words in (
        ((0x10, 4, 0), "in use"),
        ((0, 2, 0), "read-only"),
        ((4, 2, 1 << 15), "reserved"),
        ((0x50, 2, 1), "no configuration register"),
        ((5, 2, 0), "2-byte"),
    ):
        with rejected(words):
            nic.write_config(*access)


@pytest.mark.parametrize(("model", "old", "new", "words"), cases(
    (OLD, "+5000", "+100", "before the reset is over"),
    (OLD, "CTRL.RST=1", "", "before any reset"),
    (OLD, "TIPG=0x602008", "", "never sets TIPG"),
    (NEW + TEN, "STATUS.MASTER_ENABLED?0", "+1000", "DMA is seen to have stopped"),
    (NEW, "EECD.AUTO_RD?1", "+50000", "AUTO_RD"),
    (NEW, "+1 ", "", "before the pause"),
    (NEW, "GCR2=1", "", "GCR2.INITIALISED"),
    (NEW, "GCR.INITIALISED=1", "", "GCR.INITIALISED"),
    (ALL, "MTA[*]=0", "MTA[0]=0", r"MTA\[1\] must be set"),
    (ALL, "RDBAH=1", "", "RDBAH must be set"),
    (ALL, "TDLEN=128", "TDLEN=0", "TDLEN is zero"),
    (ALL, "RDLEN=128", "RDLEN=144", "reserved bits"),
    (ALL, "RDT=7", "RDT=8", "RDT is 8 in a ring of 8"),
    (ALL, "RDT=7", "RDT=0", "no receive descriptor"),
    (GIGABIT, "RDH=0", "RDH=9", "RDH is 9"),
    (ALL, "RDBAH=1", "RDBAH=0", "ring at RDBAL: not the driver's"),
    (ALL, "TDLEN=128", "TDLEN=0x80000", "ring at TDBAL: not the driver's"),
    (ALL, "TDBAL=0x80", "TDBAL=0", "overlap"),
    (ALL, "COMMAND=6", "COMMAND=2", "bus mastering is off"),
    (GIGABIT, "RCTL=0x4008018", "RCTL=0x4018018", "1522 bytes would not fit a buffer of 1024"),
    (GIGABIT, "RCTL=0x4008018", "RCTL=0x6038018", "descriptor 7|overlap"),
    (GIGABIT, "RCTL=0x4008018", "RCTL=0x6008018", "BSIZE of 0 is reserved"),
    (GIGABIT, "CTRL.RST=1", "PBA=8 CTRL.RST=1 +5000 EECD.PRES?1 PBA=9", "changed since the reset"),
    (OLD, "CTRL.RST=1", "PBA=56 CTRL.RST=1", "too little memory"),
    (TEN, "+1000 ", "+10 ", "before the pause"),
    (TEN, "CTRL.RST?0", "", "before the reset is over"),
    (TEN, "+10000", "+2000", "before the reset is over"),
    (TEN, "RDRXCTL.DMAIDONE?1", "", "never checks"),
    (TEN, "RXDCTL[0].ENABLE?1", "+9000", "RDT is written before its queue is seen enabled"),
    (TEN, "TXDCTL[0].ENABLE?1", "+9000", "never seen enabled"),
    (TEN, "TDT=0", "RDT=7", "RDT moves before"),
    (TEN, "SECRXSTAT?1", "+9000", "seen halted"),
    (TEN, "RTTDCS.ARBDIS=1", "", "arbiter runs"),
    (TEN, "DMATXCTL.TE=1", "TXDCTL[0].ENABLE=1", "before DMATXCTL.TE"),
    (TEN, "SRRCTL=0x2000002", "SRRCTL=0x2000001", "would not fit"),
    (TEN, "SRRCTL=0x2000002", "SRRCTL=0x2000011", "1 to 16 KB"),
    (TEN, "SRRCTL=0x2000002", "SRRCTL=0x2", "another format"),
    (TEN, "FCTRL=0x700", "FCTRL=0x500", "unicast frames are filtered"),
    (TEN, "FCTRL=0x700", "FCTRL=0x600", "multicast frames are filtered"),
    (TEN, "FCTRL=0x700", "FCTRL=0x300", "broadcast frames"),
    (TEN, "FCTRL=0x700", "FCTRL=0x702", "damaged"),
    (TEN, "MTQC=0", "TXDCTL[0].WTHRESH=4", "unreported"),
    (TEN, "MTQC=0", "TXDCTL[0].HTHRESH=4", "wait for later"),
))  # fmt: skip
def test_a_spoilt_start_up(model, old, new, words):
    with rejected(words):
        Driver(model).start(old, new).nic.running()


@pytest.mark.parametrize(("model", "script", "words"), cases(
    (ALL, "STATUS=0", "STATUS is read-only"),
    (GIGABIT, "IMC?0", "IMC cannot be read"),
    (ALL, "RDBAL=0x100", "RDBAL is written while its queue runs"),
    (ALL, "TDLEN=256", "TDLEN is written while its queue runs"),
    (GIGABIT, "RDH=0", "RDH is written while its queue runs"),
    (TEN, "RDH=0", "the NIC's to move"),
    (TEN, "TDH=0", "TDH after its queue is enabled"),
    (ALL, "RDT=0", "past the head"),
    (ALL, "RDT=6", "backwards"),
    (ALL, "TDT=1", "start-up sends a frame"),
    (ALL, "EERD=1 +100 EERD=1", "before its last read is done"),
    (OLD, "EERD.ADDR=64", "past the EEPROM's end"),
    (OLD, "CTRL.RST=1", "receiver or the transmitter is on"),
    (OLD, "RCTL=0 TCTL=0 EERD=1 CTRL.RST=1", "in the middle"),
    (GIGABIT, "RCTL.BSIZE=1", "size changes"),
    (GIGABIT, "RAL[0]=5", "changes RAL while"),
    (GIGABIT, "PBA=64", "no memory for sending"),
    (GIGABIT, "MANC=1", "outside the model"),
    (OLD, "EECD.CS=1", "without a grant"),
    (OLD, "EECD.REQ=1 +100 EECD=0x152", "without a grant"),
    (OLD, "EECD.REQ=1 EECD.GNT?1 EECD.CS=1 EECD.SK=1 EECD.SK=0", "too fast"),
    (OLD, "EECD.REQ=1 EECD.GNT?1 EECD.CS=1 EECD=0x157", "changes with the clock"),
    (OLD, "EECD.REQ=1 EECD.GNT?1 EECD.CS=1 EECD.REQ=0", "still selected"),
    (OLD, "EECD.REQ=1 EECD.GNT?1 EECD=0x156" + " +1 EECD.SK=1 +1 EECD.SK=0" * 9, "other than READ"),
    (OLD, "MDIC=0x8200000 +1000 MDIC=0x8200000", "before its last use is done"),
    (OLD, "MDIC=0x8400000", "no PHY 2"),
    (OLD, "MDIC=0x0200000", "neither read nor write"),
    (OLD, "MDIC=0x18200000", "must clear"),
    (OLD, "MDIC=0x83f0000", "no PHY register at 0x1f"),
    (OLD, "MDIC=0x4201141", "reserved bits 0x1 of CONTROL"),
    (OLD, "MDIC=0x4209140 MDIC.R?1 MDIC=0x8210000", "after a PHY reset"),
    (NEW, "MDIC=0x8200000", "without its semaphore"),
    (NEW, "EXTCNF_CTRL=0x28 MDIC=0x8200000", "without its semaphore"),
    (NEW, "EXTCNF_CTRL=0x28 EXTCNF_CTRL?0x28 MDIC=0x8200000 EXTCNF_CTRL=8", "in mid-use"),
    (NEW, "RCTL.DTYP=1", "outside the model"),
    (TEN, "TDWBAL=1", "HEAD_WRITE_BACK is a feature outside"),
    (TEN, "MRQC=1", "outside the model"),
    (TEN, "RXDCTL[70].ENABLE=1", "second receive queue"),
    (TEN, "TXDCTL[1].ENABLE=1", "second transmit queue"),
    (TEN, "TXDCTL[0].PTHRESH=8", "threshold changes"),
    (TEN, "SRRCTL=0x2000004", "while its queue runs"),
    (TEN, "FCTRL.UPE=0", "while the receiver is on"),
    (TEN, "EEC.REQ=1", "without the EEPROM semaphore"),
    (TEN, OWN_EEPROM + " EEC.REQ=1 EEC.SK=1", "without a grant"),
    (TEN, OWN_EEPROM + " EEC.REQ=1 EEC.GNT?1" + " +1 EEC.SK=1 +1 EEC.SK=0" * 8, "other than READ"),
    (TEN, "SWSM=2", "before a read has taken SMBI"),
    (TEN, "SWSM.SMBI?0 SWSM=3 SW_FW_SYNC=2", "without SWSM.SWESMBI"),
    (TEN, "I2CCTL=0", "without the PHY0 semaphore"),
    (TEN, "MSCA=0x40000000", "without the PHY0 semaphore"),
    (TEN, "CORECTL=1", "without the MAC semaphore"),
    (TEN, OWN_CAGE + " MSCA=0x4c000000 +100 MSRWD?0", "before MSCA shows"),
    (TEN, OWN_CAGE + " MSCA=0x40000000 +100 MSCA=0x4c000000", "before its last use"),
    (TEN, OWN_CAGE + " I2CCTL=8 +3 I2CCTL=10", "too fast"),
    (TEN, OWN_CAGE + " I2CCTL=0", "changes with its clock"),
))  # fmt: skip
def test_a_wrong_step_after_start_up(model, script, words):
    driver = Driver(model).start()
    with rejected(words):
        driver.do(script)


@pytest.mark.parametrize(("model", "script", "words"), cases(
    (GIGABIT, "CTRL.VME=1", "tags are stripped"),
    (GIGABIT, "CTRL.SLU=0", "ignores the link"),
    (GIGABIT, "CTRL.FRCSPD=1", "speed"),
    (GIGABIT, "CTRL.FRCDPLX=1", "duplex"),
    (GIGABIT, "CTRL.RFCE=1", "taken for PAUSE"),
    (GIGABIT, "RCTL.SECRC=0", "keeps its CRC"),
    (GIGABIT, "RCTL.UPE=0", "unicast"),
    (GIGABIT, "RCTL.MPE=0", "multicast"),
    (GIGABIT, "RCTL.BAM=0", "broadcast"),
    (GIGABIT, "RCTL.VFE=1", "VLANs are filtered"),
    (GIGABIT, "RCTL.CFIEN=1", "tagged frames"),
    (GIGABIT, "RCTL.SBP=1", "damaged"),
    (GIGABIT, "RCTL.LBM=1", "looped back"),
    (GIGABIT, "RCTL.LPE=1", "16384 bytes would not fit"),
    (GIGABIT, "RCTL.EN=0", "receiver is off"),
    (GIGABIT, "TCTL.EN=0", "transmitter is off"),
    (GIGABIT, "TCTL.PSP=0", "not padded"),
    (GIGABIT, "RXDCTL.WTHRESH=4", "wait for later"),
    (GIGABIT, "RXDCTL.GRAN=0", "cache lines"),
    (GIGABIT, "TXDCTL.WTHRESH=4", "unreported"),
    (GIGABIT, "IMS=4", "unmasked"),
    (OLD, "EECD.REQ=1", "never given back"),
    (OLD, "MDIC=0x4205140 MDIC.R?1", "sends frames back"),
    (OLD, "MDIC=0x4201940 MDIC.R?1", "PHY is off"),
    (OLD, "MDIC=0x4201540 MDIC.R?1", "cut off"),
    (OLD, "MDIC=0x4240001 MDIC.R?1 MDIC=0x4290c00 MDIC.R?1", "no speed"),
    (NEW, "RFCTL.EXSTEN=1", "another format"),
    (NEW, "EXTCNF_CTRL.SW_OWNS=1", "never given back"),
    (NEW + TEN, "CTRL.MASTER_DISABLE=1", "cannot reach"),
    (TEN, "RXDCTL[0].VME=1", "tags are stripped"),
    (TEN, "RXDCTL[0]=0", "queue is off"),
    (TEN, "TXDCTL[0]=0", "not enabled"),
    (TEN, "RXCTRL=0", "receiver is off"),
    (TEN, "DMATXCTL.TE=0", "transmitter is off"),
    (TEN, "DMATXCTL.GDV=1", "outer VLAN"),
    (TEN, "CTRL_EXT.EXTENDED_VLAN=1", "outer VLAN"),
    (TEN, "CTRL_EXT.NS_DIS=0", "caches"),
    (TEN, "VLNCTRL.VFE=1", "VLANs are filtered"),
    (TEN, "HLREG0.RXCRCSTRP=0", "keeps its CRC"),
    (TEN, "RDRXCTL.CRCSTRIP=0", "disagrees"),
    (TEN, "HLREG0.TXCRCEN=0", "without a CRC"),
    (TEN, "HLREG0.TXPADEN=0", "not padded"),
    (TEN, "HLREG0.RXPADSTRIPEN=1", "padding is stripped"),
    (TEN, "HLREG0.LPBK=1", "looped back"),
    (TEN, "HLREG0.JUMBOEN=1 MAXFRS.MFS=2044", "2052 bytes would not fit"),
    (TEN, "HLREG0.JUMBOEN=1 MAXFRS.MFS=1000", "normal size"),
    (TEN, "SECRXCTRL.RX_DIS=1", "halted"),
    (TEN, "RTTDCS.ARBDIS=1", "halted"),
    (TEN, "ESDP.LASER_OFF=1", "does not transmit"),
    (TEN, "AUTOC.LMS=7", "mode"),
    (TEN, "EIMS=1", "unmasked"),
    (TEN, OWN_CAGE, "never given back"),
))  # fmt: skip
def test_a_setting_that_would_not_pass_frames_as_they_are(model, script, words):
    driver = Driver(model).start().do(script)
    with rejected(words):
        driver.nic.running()


@pytest.mark.parametrize("script", ["IMS=4 IMC=4", "IMS=4 COMMAND=0x406"])
def test_an_interrupt_that_cannot_be_raised_does_no_harm(script):
    assert Driver(Intel82540).start().do(script).nic.running().rx.count == COUNT


@every_model
@pytest.mark.parametrize(
    ("offset", "word", "words"),
    [
        (0, END - BUFFER + 1, "buffer of receive descriptor 3: not the driver's"),
        (0, 0, "descriptor 3 is handed over unprepared"),
        (8, 1 << 32 | 1, "descriptor 3 is handed over unprepared"),
        (0, BUFFERS + 4 * BUFFER - 1, "overlap"),
        (0, TX_RING, "overlap"),
    ],
)
def test_a_bad_receive_descriptor(model, offset, word, words):
    driver = Driver(model)
    driver.memory.put(RX_RING + 3 * 16 + offset, word)
    with rejected(words):
        driver.start().nic.running()


@every_model
def test_an_eeprom_word_takes_time_and_the_words_add_up(model):
    driver, total = Driver(model).start(), 0
    for address in range(64):
        driver.do(f"EERD.ADDR={address} EERD.START=1")
        assert not driver.read("EERD.DONE")
        total += driver.do("EERD.DONE?1").read("EERD.DATA")
    assert total & 0xFFFF == 0xBABA


@pytest.mark.parametrize("model", GIGABIT)
@pytest.mark.parametrize("cable", [True, False])
def test_a_copper_link_takes_time_and_its_loss_is_latched(model, cable):
    driver = Driver(model, cable=cable).start().do(OWN_PHY[model])
    driver.phy(0, 0x1340)
    assert not driver.read("STATUS.LU")
    driver.now += NEGOTIATION_MICROSECONDS
    assert [driver.phy(1) >> 2 & 1 for _ in range(2)] == [0, cable]
    assert driver.read("STATUS.LU") == cable


@pytest.mark.parametrize(
    ("options", "up"),
    [({}, 1), ({"module": DUAL_RATE_OPTICS}, 1), ({"cable": False}, 0), ({"module": None}, 0)],
)
def test_a_fibre_link_takes_time_and_needs_a_module_and_a_cable(options, up):
    driver = Driver(Intel82599, **options).start().do("AUTOC.RESTART_AN=1")
    assert not driver.read("LINKS.UP")
    assert driver.do("+100000").read("LINKS.UP") == up


def test_the_spi_wires_give_the_word_that_eerd_gives():
    driver = Driver(Intel82599).start().do("EERD.ADDR=0x3f EERD.START=1 EERD.DONE?1")
    driver.do(f"{OWN_EEPROM} EEC.REQ=1 EEC.GNT?1")
    answer = 0
    for bit in f"{0x03:08b}{2 * 0x3F:016b}" + "0" * 16:
        answer = answer << 1 | driver.do(f"EEC.DI={bit} +1 EEC.SK=1").read("EEC.DO")
        driver.do("+1 EEC.SK=0")
    assert (answer & 0xFFFF).to_bytes(2) == driver.read("EERD.DATA").to_bytes(2, "little")


def test_the_i2c_wires_give_the_modules_rom():
    driver = Driver(Intel82599, module={8: 0xC4}).start().do(OWN_CAGE)

    def clock(bits):
        heard = ""
        for bit in bits:
            driver.do(f"I2CCTL.DATA_OUT={bit} +5 I2CCTL.CLK_OUT=1")
            heard += str(driver.read("I2CCTL.DATA_IN"))
            driver.do("+5 I2CCTL.CLK_OUT=0")
        return heard

    def acknowledges(byte):
        driver.do("I2CCTL.DATA_OUT=1 +5 I2CCTL.CLK_OUT=1 I2CCTL.DATA_OUT=0 +5 I2CCTL.CLK_OUT=0")
        return clock(f"{byte:08b}1")[-1] == "0"

    assert not acknowledges(0xA2)
    assert acknowledges(0xA0) and clock(f"{8:08b}1")[-1] == "0"
    assert acknowledges(0xA1) and clock("1" * 9) == f"{0xC4:08b}1"
    assert acknowledges(0xA0)
    with rejected("writes to the module's ROM"):
        clock(f"{8:08b}1{0:08b}")
