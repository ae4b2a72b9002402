"""Compiles and runs tcpdump's filters, with libpcap."""

import ctypes
import ctypes.util
import struct

INSTRUCTION, ETHERNET = struct.Struct("<HBBI"), 1
pcap = ctypes.CDLL(ctypes.util.find_library("pcap"))
pcap.pcap_open_dead.restype = ctypes.c_void_p


class Program(ctypes.Structure):
    _fields_ = (("count", ctypes.c_uint), ("instructions", ctypes.c_void_p))


def compiled(text, optimise):
    handle, program = ctypes.c_void_p(pcap.pcap_open_dead(ETHERNET, 65535)), Program()
    assert pcap.pcap_compile(handle, ctypes.byref(program), text.encode(), optimise, 0) == 0, text
    rows = list(INSTRUCTION.iter_unpack(ctypes.string_at(program.instructions, 8 * program.count)))
    pcap.pcap_freecode(ctypes.byref(program))
    pcap.pcap_close(handle)
    return rows


def packed(rows):
    return b"".join(INSTRUCTION.pack(*row) for row in rows)


def libpcap(rows, frame):
    code, header = packed(rows), struct.pack("16xII", len(frame), len(frame))
    program = Program(len(rows), ctypes.cast(code, ctypes.c_void_p))
    return pcap.pcap_offline_filter(ctypes.byref(program), header, frame) % 2**32
