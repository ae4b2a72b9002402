"""Each SYN that reaches an IPv4 host costs it 1 ms, and it may owe at most 1 s.

So at most 1000 + 1000 t of them reach it in any t seconds, unless it found the table full.
"""

from state import syn_hosts

INTERVAL, MOST_OWED = 10**6, 10**9

assume(port == 1 and pkt.ip and pkt.ip.tcp and pkt.ip.tcp.enclosed)
assume(pkt.data[pkt.ip.tcp.offset + 13] & 0x12 == 0x02)
host = pkt.ip.dst
syn_hosts.expireOlder(now - MOST_OWED)
due = max(now, syn_hosts[host]) if host in syn_hosts else now
assert out.dropped == (due + INTERVAL > now + MOST_OWED)
if not out.dropped:
    syn_hosts[host] = due + INTERVAL, now
