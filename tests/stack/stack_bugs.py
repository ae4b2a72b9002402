"""Bugs to plant in the stack. Each names the part whose proof must fail, and the reason."""

from dataclasses import dataclass
from pathlib import Path

from vigil.toolchain.image.stack import Shape, build_stack, source_text

EM, IXGBE = "dpdk/drivers/net/e1000/em_rxtx.c", "dpdk/drivers/net/ixgbe/ixgbe_rxtx.c"
LOOP, WRAP, MAIN = "runtime/loop.c", "runtime/wrap.c", "runtime/nfos/main.c"
COUNTERS = "runtime/nfos/counters.c"
# One NIC starts in half the time. The loop then has two ports, the second with nothing plugged in.
E1000, NODE = Shape("e1000", 1), Shape("ixgbe", 1, link=True, wrapped=True)


@dataclass(frozen=True)
class Bug:
    name: str
    shape: Shape
    part: str
    reason: str
    file: str
    old: str
    new: str
    after: str = ""  # it is planted at the first match after this text


def planted(shape, bugs):
    texts = {}
    for bug in bugs:
        text = texts.get(bug.file) or source_text(bug.file).decode()
        at = text.index(bug.old, text.index(bug.after))
        texts[bug.file] = text[:at] + bug.new + text[at + len(bug.old) :]
    return build_stack(shape, {Path(name): text.encode() for name, text in texts.items()})


# fmt: off
AT_START_UP = [
    Bug("a reserved bit", E1000, "start-up", "reserved", EM,
        "rctl |= E1000_RCTL_SECRC;", "rctl |= E1000_RCTL_SECRC | 1 << 14;"),
    Bug("an allocation that is too short", E1000, "start-up", "which has", "nfos/eal/memory.c",
        "rte_zmalloc(NULL, sizeof *made, 0)", "rte_zmalloc(NULL, sizeof *made - 8, 0)"),
    Bug("the CRC is kept", E1000, "start-up", "CRC", EM,
        "rctl |= E1000_RCTL_SECRC;", "rctl &= ~E1000_RCTL_SECRC;"),
    Bug("a wrong address for DMA", E1000, "start-up", "DMA", "nfos/eal/memory.c",
        "iova = (uintptr_t)memory;", "iova = (uint32_t)(uintptr_t)memory;"),
    Bug("a reserved bit of the 82599", NODE, "start-up", "reserved", IXGBE,
        "dmatxctl |= IXGBE_DMATXCTL_TE;", "dmatxctl |= IXGBE_DMATXCTL_TE | 1 << 12;"),
    Bug("a first tail that leaves the ring empty", E1000, "the invariant after start-up",
        "keeps receive", EM,
        "E1000_RDT(i), rxq->nb_rx_desc - 1", "E1000_RDT(i), 100"),
    Bug("jumbo frames are refused", E1000, "start-up", "drop frames of over", EM,
        "rctl |= E1000_RCTL_LPE;", "rctl &= ~E1000_RCTL_LPE;"),
    Bug("the first frames keep their CRC", E1000, "start-up", "may have come", EM,
        "\tE1000_WRITE_REG(hw, E1000_RCTL, rctl);",
        "E1000_WRITE_REG(hw, E1000_RCTL, rctl & ~E1000_RCTL_SECRC);"
        "E1000_WRITE_REG(hw, E1000_RCTL, rctl);", "/* Enable Receives. */"),
    Bug("a used ring is started again", E1000, "start-up", "starts again", EM,
        "\tE1000_WRITE_REG(hw, E1000_RCTL, rctl);",
        "E1000_WRITE_REG(hw, E1000_RCTL, rctl); E1000_WRITE_REG(hw, E1000_RCTL, 0);"
        "E1000_WRITE_REG(hw, E1000_RDH(0), 0); E1000_WRITE_REG(hw, E1000_RCTL, rctl);",
        "/* Enable Receives. */"),
    Bug("the NF is never set up", E1000, "start-up", "does not call vig_configure", MAIN,
        "  vig_configure(multiboot_info, &the_host.boot);\n", ""),
    Bug("the NF is set up twice", E1000, "start-up", "and once", MAIN,
        "  nfos_clock_start();", "  vig_configure(multiboot_info, &the_host.boot);"),
    Bug("a result of vig_configure that nothing checks", E1000, "start-up", "unset", MAIN,
        "  nfos_clock_start();",
        "  if (((char *)(&the_host.boot + 1))[-1])\n    nfos_halt();\n  nfos_clock_start();"),
]
IN_CONFIGURE = [
    Bug("a setting leaves its range", E1000, "CAPACITY=16777217", "CAPACITY=16777217",
        "runtime/settings.c", "> setting->most", "> 2 * setting->most"),
    Bug("a step before the loop", E1000, "", "before the loop has started",
        "runtime/nfos/configure.c", "  create_state(&given);",
        "  create_state(&given);\n  nf_process(NULL, 0);"),
    Bug("a NIC is started behind the driver's back", E1000, "", "PCI bus",
        "runtime/nfos/configure.c", "  create_state(&given);",
        "  int32_t nfos_pci_next(int32_t);\n  void nfos_pci_enable(int32_t);\n"
        "  if (nfos_pci_next(0) >= 0)\n    nfos_pci_enable(nfos_pci_next(0));\n"
        "  create_state(&given);"),
    Bug("printing changes a setting", E1000, "", "writes to", COUNTERS,
        "  VIG_FOR_EACH_NF", "  *(uint16_t *)vig_nf.settings[0].value = 2;\n  VIG_FOR_EACH_NF"),
    Bug("printing fails once time has passed", E1000, "", "may change", COUNTERS,
        "  VIG_FOR_EACH_NF", "  if (vig_step_time)\n    nfos_print(NULL);\n  VIG_FOR_EACH_NF"),
]
# C that would run in the image and not in the proof, and what the prover says of it.
UNSEEN = {
    "vig_time vig_step_time;": "defines vig_step_time",
    "void *memset(void *to, int byte, size_t size) { return to; }": "defines memset",
    "void (*const early)(void) __attribute__((used, section(\".init_array\"))) = nfos_halt;":
        "puts early in a section",
    "#pragma clang section data=\".init_array\"\n"
    "__attribute__((used)) void (*early)(void) = nfos_halt;": "in a section",
    "void br_sha1_init(void) __attribute__((weak));\n"
    "__attribute__((constructor)) void early(void) { if (br_sha1_init) nfos_halt(); }":
        "declares br_sha1_init weak",
}
OTHER_TYPES = Bug("the stack packs what it shares with the NF", E1000, "start-up", "lays out",
    "runtime/wrap.c", '#include "wrap.h"', '#pragma pack(2)\n#include "wrap.h"')
IN_THE_LOOP = [
    Bug("a receive tail off by one at the wrap", E1000, "eth_em_recv_pkts", "past the end", EM,
        "(rxq->nb_rx_desc - 1) : (rx_id - 1)", "(rxq->nb_rx_desc) : (rx_id - 1)"),
    Bug("the same, the other way", NODE, "ixgbe_recv_pkts", "tail in the wrong place", IXGBE,
        "(rxq->nb_rx_desc - 1) : (rx_id - 1)", "(rxq->nb_rx_desc - 2) : (rx_id - 1)",
        "\nixgbe_recv_pkts("),
    Bug("a wrong length from the driver", E1000, "eth_em_recv_pkts", "not at its length", EM,
        "rxm->data_len = pkt_len;", "rxm->data_len = pkt_len & 0x1fff;"),
    Bug("a descriptor that still looks done", E1000, "eth_em_recv_pkts", "not ready", EM,
        "rxdp->status = 0;", ""),
    Bug("the NIC keeps the old buffer", NODE, "ixgbe_recv_pkts", "own mbuf's buffer", IXGBE,
        "rte_mbuf_data_iova_default(nmb)", "rte_mbuf_data_iova_default(rxm)", "\nixgbe_recv_pkts("),
    Bug("one mbuf in the ring and the burst", NODE, "ixgbe_recv_pkts", "two owners", IXGBE,
        "rx_pkts[nb_rx++] = rxm;", "rx_pkts[nb_rx++] = nmb;", "\nixgbe_recv_pkts("),
    Bug("a sent mbuf is never freed", E1000, "eth_em_xmit_pkts", "leaks an mbuf", EM,
        "rte_pktmbuf_free_seg(txe->mbuf);\n\t\t\ttxe->mbuf = m_seg;",
        ";\n\t\t\ttxe->mbuf = m_seg;"),
    Bug("a transmit tail off by one at the wrap", E1000, "eth_em_xmit_pkts", "tail", EM,
        "(txq->tdt_reg_addr, tx_id)", "(txq->tdt_reg_addr, tx_id ? tx_id : 511)"),
    Bug("no barrier before the tail", E1000, "eth_em_xmit_pkts", "no barrier", EM,
        "end_of_tx:\n\trte_wmb();", "end_of_tx:"),
    Bug("a wrong length to the NIC", NODE, "ixgbe_xmit_pkts", "wrong length", IXGBE,
        "slen = m_seg->data_len;", "slen = m_seg->data_len | 1;"),
    Bug("a reserved bit in a descriptor", NODE, "ixgbe_xmit_pkts", "wrong length or command", IXGBE,
        "olinfo_status = 0;", "olinfo_status = 1 << 11;", "\nixgbe_xmit_pkts("),
    Bug("descriptors are taken back early", E1000, "em_xmit_cleanup", "that the NIC has", EM,
        "if (! (txr[desc_to_clean_to].upper.fields.status & E1000_TXD_STAT_DD))", "if (0)"),
    Bug("descriptors are never taken back", E1000, "em_xmit_cleanup", "may be done", EM,
        "if (! (txr[desc_to_clean_to].upper.fields.status & E1000_TXD_STAT_DD))", "if (1)"),
    Bug("a full ring is never cleaned", E1000, "eth_em_xmit_pkts", "may be done", EM,
        "if (em_xmit_cleanup(txq) != 0) {", "if (1) {"),
    Bug("the ring is full until its newest frames are sent", E1000, "eth_em_xmit_pkts",
        "may be done", EM, "if (em_xmit_cleanup(txq) != 0) {",
        "if (!(txr[(txq->last_desc_cleaned + 32) % 512].upper.fields.status & 1) &&\n"
        "    txq->nb_tx_free == 0 || em_xmit_cleanup(txq) != 0) {"),
    Bug("mbufs are hoarded", E1000, "vig_loop_tick", "pool may run empty", LOOP,
        "  flush(loop);\n",
        "  struct rte_mbuf *a = rte_pktmbuf_alloc(loop->pool), *b = rte_pktmbuf_alloc(loop->pool);"
        "flush(loop), rte_pktmbuf_free(a), rte_pktmbuf_free(b);\n", "void vig_loop_tick"),
    Bug("the room for records is taken to be 0", E1000, "vig_loop_tick", "leaves frames waiting",
        LOOP, "  flush(loop);\n", "  if (!vig_step_log_room)\n    flush(loop);\n",
        "void vig_loop_tick"),
    Bug("a verdict is read as 64 bits", E1000, "process", "another type", LOOP,
        "= nf_process(&packet,", "= ((long (*)(vig_packet *, vig_time))nf_process)(&packet,"),
    Bug("a message lies in the outbox", NODE, "vig_loop_control", "does not own", LOOP,
        "{data, (uint16_t)length};", "{length > 1 ? data : vig_sent.records[0].data, length};"),
    Bug("the link writes to a buffer that a NIC has", NODE, "vig_link_port_tick", "may be a NIC's",
        "runtime/link_port.c", "  vig_link_tick(&port->link);",
        "  struct rte_mbuf *old = **((struct rte_mbuf ***)*rte_eth_fp_ops[1].txq.data + 2);\n"
        "  if (old)\n    vig_link_next_frame(&port->link, (uint8_t *)old->buf_addr + 128);"),
    Bug("nf_init is tried twice", E1000, "vig_loop_init", "where none may run", LOOP,
        "!vig_nf.init(loop->ledger.now))",
        "!vig_nf.init(loop->ledger.now) &&\n(vig_sent.frame_count = vig_sent.record_count = 0,"
        "!vig_nf.init(loop->ledger.now)))"),
    Bug("a refusing NF's frames are sent", E1000, "vig_loop_init", "does not pass on", LOOP,
        "    return refused;", "    return drain_outbox(loop), flush(loop), refused;"),
    Bug("the inner NF is cut off", NODE, "vig_wrap_process", "turns frames back", WRAP,
        "  pass_outer_emits(wrap);\n  if (verdict",
        "  wrap->inner_started = false;\n  pass_outer_emits(wrap);\n"
        "  wrap->inner_started = true;\n  if (verdict"),
    Bug("a leak on a full ring", E1000, "flush_port", "leaks an mbuf", LOOP,
        "uint16_t i = sent; i < port->waiting", "uint16_t i = sent; i + 1 < port->waiting"),
    Bug("a sent mbuf is freed too", E1000, "flush_port", "`batch`", LOOP,
        "uint16_t i = sent; i <", "uint16_t i = 0; i <"),
    Bug("drops are not counted", E1000, "flush_port", "miscounts", LOOP,
        "port->unsent += port->waiting - sent;", ""),
    Bug("a batch overflows", E1000, "send_frame", "writes to `the_host`", LOOP,
        "if (port->waiting)", "if (port->waiting > VIG_BURST)"),
    Bug("a short frame leaks old bytes", E1000, "send_frame", "not at its length", LOOP,
        "0, length - frame->data_len);", "0, 1);"),
    Bug("a port is never flushed", E1000, "send_frame", "forgets", LOOP,
        "(uint64_t)1 << to;", "1;"),
    Bug("a wrong length in a copy", E1000, "send_copy", "wrong place or length", LOOP,
        "copy->data_len = length;", "copy->data_len = length + (length == 1500);"),
    Bug("a copy is cut short", E1000, "send_copy", "wrong place or length", LOOP,
        "data, length);\n  copy", "data, length < 4096 ? length : 4096);\n  copy"),
    Bug("the last emit is lost", E1000, "drain_outbox", "more or fewer", LOOP,
        "i < VIG_MAX_EMITS; i++", "i < VIG_MAX_EMITS - 1; i++"),
    Bug("a double free", E1000, "process", "two owners", LOOP,
        "    discard(loop, frame, verdict ==",
        "    rte_pktmbuf_free(frame), discard(loop, frame, verdict =="),
    Bug("a resize is ignored", E1000, "process", "wrong place or length", LOOP,
        " || packet.host_offset != given.host_offset", ""),
    Bug("a broadcast goes back", E1000, "process", "did not ask for", LOOP,
        "broadcast(loop, from, frame);", "broadcast(loop, 1, frame);"),
    Bug("a byte is changed before the NF", E1000, "process", "gives", LOOP,
        "  vig_verdict verdict = nf_process",
        "  packet.data[13] = 0;\n  vig_verdict verdict = nf_process"),
    Bug("the longest frames are dropped", E1000, "vig_loop_poll", "each frame that came", LOOP,
        "pkt_len > VIG_MAX_FRAME", "pkt_len >= VIG_MAX_FRAME"),
    Bug("a runt reaches the NF", E1000, "vig_loop_poll", "too short or too long", LOOP,
        "pkt_len < VIG_MIN_FRAME", "pkt_len < VIG_MIN_FRAME - 1"),
    Bug("nf_prefetch sees a runt", E1000, "vig_loop_poll", "shows nf_prefetch", LOOP,
        "packet.len >= VIG_MIN_FRAME &&", ""),
    Bug("a burst is handled backwards", E1000, "vig_loop_poll", "the NF", LOOP,
        "*frame = burst[i];", "*frame = burst[count - 1 - i];"),
    Bug("a tick's frames stay behind", E1000, "vig_loop_tick", "leaves frames waiting", LOOP,
        "  flush(loop);\n", "", "void vig_loop_tick"),
    Bug("a refusal to start is ignored", E1000, "vig_run", "reads `the_host`", MAIN,
        "  if (refused) {", "  if (0) {"),
    Bug("the link is never polled", NODE, "vig_forward_forever", "does not poll NIC 1", MAIN,
        "  if (host->link)\n    vig_link_port_poll",
        "  if (host->link && due)\n    vig_link_port_poll"),
    Bug("a port that has no NIC is polled", E1000, "vig_forward_forever", "`from`", MAIN,
        "port < vig_image_shape.ports; port++)\n    busy",
        "port < host->loop.port_count; port++)\n    busy"),
    Bug("the console reads past its names", NODE, "vig_forward_forever", "`events`", COUNTERS,
        "event < VIG_EVENT_COUNT", "event <= VIG_EVENT_COUNT"),
    Bug("the console waits for ever", E1000, "send_byte", "no further", "nfos/console.c",
        "polls < PATIENCE; polls++", "polls < PATIENCE; polls += 0"),
    Bug("the clock divides by zero", E1000, "nfos_now", "divides by zero", "nfos/clock.c",
        "return timebase.epoch +", "return timebase.epoch / low +"),
    Bug("the inner NF's frame skips the outer", NODE, "go_inward", "not the next", WRAP,
        "return go_outward(wrap, pkt, (uint16_t)verdict);", "return true;"),
    Bug("a frame that was turned back leaves", NODE, "go_outward", "did not ask for", WRAP,
        "frame->port == OUTSIDE", "frame->port <= 1"),
    Bug("a wrong port for the inner NF", NODE, "go_inward", "wrong port", WRAP,
        "VIG_INNER, pkt, to - 1", "VIG_INNER, pkt, to"),
    Bug("a broadcast is not copied", NODE, "broadcast_outward", "changes a packet", WRAP,
        "go_outward(wrap, &copy, port), &copy", "go_outward(wrap, pkt, port), pkt"),
    Bug("a message overruns its buffer", NODE, "assemble", "`assembled`", "runtime/link.c",
        "    link->assembled = 0;\n", "", "static void assemble"),
    Bug("a body's length is trusted", NODE, "take", "`length`", "runtime/link.c",
        "least(VIG_GET(body->length), sizeof body->data)", "VIG_GET(body->length)"),
    Bug("a short frame is opened", NODE, "vig_link_open", "past its end", "runtime/link_session.c",
        "length != sizeof *in ||", "length < 60 ||"),
    Bug("the link leaks on a full ring", NODE, "hand_over", "leaks an mbuf", "runtime/link_port.c",
        "    rte_pktmbuf_free(burst[0]);\n", ""),
]
# fmt: on
